//! Generates a scenario from a seed.
//!
//! A program of wholly random rules would do nothing. So each has a frame that makes it get somewhere: tasks come one
//! after another (`world`), each leads to an impasse (`impasses`), and the subgoal has a rule that ends it (`subgoals`).
//! Around that frame, rules (`work`) are made of random `conditions`, `actions` and `expressions`.

mod actions;
mod conditions;
mod declared;
mod dice;
mod draft;
mod expressions;
mod impasses;
mod subgoals;
mod vocabulary;
mod work;
mod world;

use super::scenario::{Edit, Rule, Scenario};
use dice::Dice;
use impasses::Aim;
use vocabulary::{A, B, Entry, Kind, Level, Mix, NOTE, VIEW};
use world::Turns;

struct Generator {
    dice: Dice,
    mix: Mix,
    turns: Turns,
    /// The shared kinds that random conditions may read.
    shared: Vec<Kind>,
    /// The shared kinds that some rule makes so far.
    made: Vec<Kind>,
    /// The names of the operators so far, on all levels.
    operators: Vec<String>,
    /// The subgoals so far.
    levels: Vec<Level>,
    rules: Vec<Rule>,
}

pub fn scenario(seed: u64) -> Scenario {
    let mut dice = Dice::new(seed);
    let mut mix = Mix::new(&mut dice);
    // Features that are rare one by one would hardly ever meet.
    let is_crowded = seed % 8 == 7;
    let has = |dice: &mut Dice, percent| dice.percent(if is_crowded { 60 } else { percent });
    if is_crowded {
        (mix.lists, mix.list_values) = (dice.percent(60), true);
    }
    let turns = dice.pick(&[Turns::Fresh, Turns::Fresh, Turns::Reused, Turns::Numbered, Turns::Lowest]);
    let mut generator = Generator {
        dice,
        mix,
        turns,
        shared: vec![A, A, B],
        made: vec![],
        operators: vec![],
        levels: vec![],
        rules: vec![],
    };
    generator.write_rules();

    let mut rules = generator.rules.clone();
    // The order in the file is the last thing that orders lasting rules.
    let first = generator.dice.below(rules.len());
    rules.rotate_left(first);
    if generator.dice.percent(50) {
        rules.reverse();
    }
    let world = world::facts(&mut generator);
    let other_world = generator.world_like(&world);
    let edit = generator.dice.percent(35).then(|| generator.edit());
    let mut scenario = Scenario { seed, declarations: generator.declarations(), rules, world, other_world, edit };
    if has(&mut generator.dice, 25) {
        declared::add_modules(&mut scenario, &mut generator.dice);
    }
    if has(&mut generator.dice, 20) {
        declared::add_types(&mut scenario, &mut generator.dice);
    }
    if has(&mut generator.dice, 10) {
        declared::add_foresight(&mut scenario, &generator.operators, &mut generator.dice);
    }
    if generator.dice.percent(5) {
        scenario.declarations.push("decision takes 0.05  chunking { bottom-up: true, chance: 0.8 }".into());
    }
    if has(&mut generator.dice, 12) {
        declared::add_weights(&mut scenario, &generator.operators, &mut generator.dice);
    }
    if has(&mut generator.dice, 12) {
        declared::add_requests(&mut scenario, &mut generator.dice);
    }
    if has(&mut generator.dice, 5) {
        declared::add_questions(&mut scenario, &mut generator.dice);
    }
    scenario
}

impl Generator {
    fn write_rules(&mut self) {
        let mut top = Level::new(Entry::Top);
        world::take_turns(self);
        if self.dice.percent(25) {
            work::produce(self, &mut top, VIEW);
        }
        if self.dice.percent(25) {
            self.shared.push(NOTE);
        }
        impasses::pose(self, &mut top, Aim::Answer);
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2, 3]) {
            work::react(self);
        }
        if self.made.contains(&NOTE) && self.dice.percent(50) {
            world::tidy_up(self);
        }
        if self.dice.percent(35) {
            world::change_midway(self);
        }
    }

    fn declarations(&mut self) -> Vec<String> {
        let dice = &mut self.dice;
        let mut lines = vec![
            format!("param k = {}", dice.number()),
            "fn mix(?a, ?b) = (?a + ?b + $k) % 4".to_owned(),
            "fn steps(?n) = if ?n < 1 or ?n > 9 { 0 } else { 1 + steps(?n - 2) }".to_owned(),
            format!("frame base {{ x: {}, y: {} }}", dice.number(), dice.number()),
            format!("frame item is base {{ x: {} }}", dice.number()),
        ];
        if dice.percent(15) {
            let mut breakers = vec!["priority, specificity", "priority, recency", "specificity, priority", "recency"];
            if self.mix.draws {
                breakers.extend(["priority, random"; 3]);
            }
            lines.push(format!("break ties by {}", dice.pick(&breakers)));
        }
        if self.mix.episodes {
            lines.push(format!("likeness {}", dice.pick(&["0.2", "0.5", "0.9"])));
            lines.push(dice.pick(&["irrelevant case", "irrelevant now { n }"]).to_owned());
            if let Some(name) = dice.pick_if_any(&self.operators) {
                let (x, choice, outcome) = (dice.number(), dice.number(), dice.pick(&[-1, 1]));
                lines.push(format!(
                    "episode episode-old {{ facts {{ task {{ x: {x} }} }} did {name} {{ x: {choice} }} outcome {outcome} }}"
                ));
            }
        }
        lines
    }

    /// A world that keeps some facts of the first, so that chunks nearly fit it.
    fn world_like(&mut self, world: &[String]) -> Vec<String> {
        let is_task = |fact: &&String| !fact.starts_with("a ") && !fact.starts_with("b ");
        let fresh = world::facts(self);
        let tasks = self.dice.pick(&[world, &fresh]);
        let mut facts: Vec<String> = tasks.iter().filter(is_task).cloned().collect();
        for (source, chance) in [(world, 80), (&fresh[..], 30)] {
            for fact in source.iter().filter(|fact| !is_task(fact)) {
                if self.dice.percent(chance) {
                    facts.insert(self.dice.below(facts.len() + 1), fact.clone());
                }
            }
        }
        facts
    }

    fn edit(&mut self) -> Edit {
        let has_within = |rule: &&Rule| rule.conditions.iter().any(|condition| condition.starts_with("within"));
        let in_subgoals: Vec<&Rule> = self.rules.iter().filter(has_within).collect();
        let mut rule = match self.dice.pick_if_any(&in_subgoals) {
            Some(rule) if self.dice.percent(80) => rule.clone(),
            _ => self.dice.pick(&self.rules),
        };
        match self.dice.below(10) {
            0 => return Edit::Redefine(format!("param k = {}", self.dice.number())),
            1 => return Edit::Redefine("fn mix(?a, ?b) = ?a".into()),
            2..=3 => return Edit::Remove(rule.name),
            4 => rule.priority = Some(self.dice.pick(&["-3", "7"]).into()),
            5 => rule.conditions.push(format!("not b {{ x: {} }}", self.dice.number())),
            6 => rule.actions.push("print \"edited\"".into()),
            sort => {
                if sort == 7 {
                    work::react(self);
                } else {
                    let mut level = self.dice.pick(&self.levels);
                    work::produce(self, &mut level, NOTE);
                }
                rule = self.rules.pop().expect("a rule was just written");
            }
        }
        Edit::Write(rule)
    }
}
