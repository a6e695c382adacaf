//! A property test of chunking: on random programs and worlds, learned rules change nothing that a run concludes.

use std::collections::BTreeSet;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use ruminate::{Agent, Program, Stop};

struct Dice {
    random: Xoshiro256PlusPlus,
    variables: usize,
}

impl Dice {
    fn new(seed: u64) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), variables: 0 }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.random_range(0..bound as u32) as usize
    }

    fn one_of(&mut self, options: &[String]) -> String {
        options[self.below(options.len())].clone()
    }

    fn expression(&mut self, known: &[String]) -> String {
        match self.below(5) {
            0 => self.below(4).to_string(),
            1 => format!("{} + {}", self.one_of(known), self.one_of(known)),
            2 => format!("({} * 2) % 3", self.one_of(known)),
            _ => self.one_of(known),
        }
    }

    fn value(&mut self, known: &mut Vec<String>) -> String {
        if self.below(2) == 0 {
            return self.expression(known);
        }
        self.variables += 1;
        known.push(format!("?v{}", self.variables));
        format!("?v{}", self.variables)
    }

    fn outer(&mut self, known: &mut Vec<String>) -> String {
        format!("{} {{ x: {}, y: {} }}", ["a", "b"][self.below(2)], self.value(known), self.value(known))
    }

    /// `stages` is how many kinds of local fact the rule may look at.
    fn conditions(&mut self, stages: usize, known: &mut Vec<String>) -> String {
        let local = |dice: &mut Self, known: &mut Vec<String>| {
            format!("local s{} {{ v: {} }}", dice.below(stages), dice.value(known))
        };
        let mut text = if stages > 0 { local(self, known) } else { String::new() };
        for _ in 0..self.below(3) {
            let condition = match self.below(if stages > 0 { 10 } else { 7 }) {
                0..=2 => self.outer(known),
                3 => format!(
                    "if {} {} {}",
                    self.expression(known),
                    ["<", ">=", "!="][self.below(3)],
                    self.expression(known)
                ),
                4 => format!("not {}", self.outer(&mut known.clone())),
                5 => format!("exists {}", self.outer(&mut known.clone())),
                6 => format!("let ?n{} = count {{ {} }}", known.len(), self.outer(&mut known.clone())),
                7 => format!("{} {}", ["not", "exists"][self.below(2)], local(self, &mut known.clone())),
                _ => local(self, known),
            };
            known.extend(condition.strip_prefix("let ").and_then(|rest| rest.split(' ').next()).map(str::to_owned));
            text += &format!("  {condition}");
        }
        text
    }

    /// Rules that work in stages inside a subgoal, and then conclude.
    fn subgoal(&mut self, within: &str, verbs: &[&str], conclude: impl Fn(String) -> String) -> String {
        let (stages, mut text) = (self.below(3), String::new());
        for stage in 0..=stages {
            let verb = verbs[self.below(verbs.len())];
            for copy in 0..=self.below(2) {
                let mut known = vec!["?n".to_owned()];
                let conditions = self.conditions(stage, &mut known);
                let value = self.expression(&known);
                let action =
                    if stage == stages { conclude(value) } else { format!("{verb} local s{stage} {{ v: {value} }}") };
                text += &format!(
                    "rule r{stage}-{copy} priority {} {{ when {within}  {conditions} then {action} }}\n",
                    9 - stage
                );
            }
        }
        text
    }

    fn world(&mut self) -> String {
        let fact = |dice: &mut Self| {
            format!(" {} {{ x: {}, y: {} }}", ["a", "b"][dice.below(2)], dice.below(4), dice.below(4))
        };
        format!(
            "facts {{ job {{ n: 0 }} job {{ n: 1 }} job {{ n: 3 }} {} }}",
            (0..6).map(|_| fact(self)).collect::<String>()
        )
    }
}

/// The last rule prints, so the subgoal always opens and gets to add whatever the learned rules have not.
fn solver(dice: &mut Dice) -> String {
    dice.subgoal("within solve { n: ?n }", &["add", "derive"], |value| {
        format!("add answer {{ job: ?n, value: {value} }}")
    }) + r#"rule want priority ?n { when job { n: ?n } then suggest solve { n: ?n } }
             rule finish priority -1 { when within solve { n: ?n }  ?job = job { n: ?n } then remove ?job  print ?n }"#
}

/// The subgoal's verdicts are facts, which the operator that is then drawn writes down.
fn judge(dice: &mut Dice) -> String {
    dice.subgoal("within tie  candidate pick { n: ?n }", &["derive"], |value| {
        format!("derive verdict {{ value: {value} }}")
    }) + r#"rule want { when job { n: ?n }  not picked then suggest pick { n: ?n } }
             rule any-will-do { when within tie  ?o = candidate pick then either ?o  print "" }
             rule note { when doing pick  verdict { value: ?v } then add answer { value: ?v } }
             rule finish { when doing pick then add picked }"#
}

/// Steps that take one match of several: by a guard, by using up a local fact, or through an operator of the subgoal.
fn picker(dice: &mut Dice) -> String {
    let mut known = vec!["?n".to_owned()];
    let (outer, value) = (dice.outer(&mut known), dice.expression(&known));
    let (key, priority) = (dice.one_of(&known), dice.one_of(&known));
    let within = "within solve { n: ?n }";
    let mut text = String::new();
    let conditions = if dice.below(3) == 0 {
        text += &format!("rule see {{ when {within}  {outer} then derive local seen {{ v: {value}, k: {key} }} }}\n");
        "local seen { v: ?v, k: ?k }".to_owned()
    } else {
        format!("{outer}  let ?v = {value}  let ?k = {key}")
    };
    let priority = if conditions.starts_with("local") { "?v" } else { &priority };
    let (guard, closing) = match dice.below(3) {
        0 => ("not local taken", "add local taken"),
        1 => ("not local taken { k: ?k }", "add local taken { k: ?k }"),
        _ => {
            text += &format!("rule begin priority 20 {{ when {within} then add local turn {{ is: open }} }}\n");
            ("?turn = local turn { is: open }", ["set ?turn { is: over }", "remove ?turn"][dice.below(2)])
        }
    };
    let (purse, result) = match dice.below(3) {
        0 => ("?purse = answer { coins: ?coins }", "set ?purse { coins: ?coins + ?v + 1 }"),
        // Where each key has a turn, a chunk may take the turns in another order.
        1 if !guard.contains("?k") => ("?job = job { n: ?n }", "add answer { job: ?n, value: ?v }  remove ?job"),
        _ => ("", "add answer { job: ?n, value: ?v }"),
    };
    let pick = format!("rule pick priority {priority} {{ when {within}  {conditions}  {guard}");
    text += &match dice.below(3) {
        0 => format!("{pick}  {purse} then {closing}  {result} }}"),
        1 => format!(
            "{pick} then {closing}  add local got {{ v: ?v }} }}
             rule tell priority 10 {{ when {within}  ?got = local got {{ v: ?v }}  {purse} then remove ?got  {result} }}"
        ),
        _ => {
            let turn = if guard.starts_with('?') { "?turn = local turn" } else { "" };
            let judge = match dice.below(5) {
                0 => "?p = suggested take { v: < ?v } then prefer ?o over ?p".to_owned(),
                1 => "then print \"\"".to_owned(),
                verb => format!("{} then {} ?o", dice.outer(&mut vec!["?v".into()]), ["prefer", "avoid", "dismiss"][verb - 2]),
            };
            format!(
                "{pick} then suggest take {{ n: ?n, v: ?v, k: ?k }} }}
                 rule judge {{ when {within}  ?o = suggested take {{ v: ?v }}  {judge} }}
                 rule tell {{ when doing take {{ n: ?n, v: ?v, k: ?k }}  {turn} then {closing}  add local got {{ v: ?v }} }}
                 rule note priority 10 {{ when {within}  ?got = local got {{ v: ?v }}  {purse} then remove ?got  {result} }}"
            )
        }
    };
    text + r#"
        facts { answer { coins: 0 } }
        break ties by priority, recency
        rule want priority ?n { when job { n: ?n } then suggest solve { n: ?n } }
        rule tire priority -1 { when within solve { n: ?n } then suggest end { n: ?n }  avoid end }
        rule finish { when doing end { n: ?n }  ?job = job { n: ?n } then remove ?job  print ?n }"#
}

/// A loop whose step has no test of its own. Its exits go first by priority, by specificity, or as it is an operator.
fn looper(dice: &mut Dice) -> String {
    let (within, stride) = ("within solve { n: ?n }", 1 + dice.below(2));
    let (counter, start, reset) = match dice.below(2) {
        0 => ("local counter", format!("rule start {{ when {within} then add local counter {{ i: 0 }} }}"), ""),
        _ => ("counter", "facts { counter { i: 0 } }".to_owned(), "set ?c { i: 0 }"),
    };
    let step = format!("rule step {{ when {within}  ?c = {counter} {{ i: ?i }} then");
    let mut text = match dice.below(2) {
        0 => format!("{start} {step} set ?c {{ i: ?i + {stride} }} }}"),
        _ => format!(
            "{start} {step} suggest raise {{ to: ?i + {stride} }} }}
             rule raise {{ when doing raise {{ to: ?to }}  ?c = {counter} then set ?c {{ i: ?to }} }}"
        ),
    };
    let early = format!("exists {}", dice.outer(&mut vec!["?n".into(), "?i".into()]));
    for (exit, test) in ["if ?i > ?n + 1", &early].into_iter().enumerate() {
        text += &format!(
            "\nrule exit-{exit} priority {} {{ when {within}  ?c = {counter} {{ i: ?i }}  ?job = job {{ n: ?n }}  {test}
               then add answer {{ job: ?n, value: ?i, exit: {exit} }}  remove ?job  {reset}  {} }}",
            dice.below(2),
            ["", "", "print ?i"][dice.below(3)]
        );
    }
    text + "\nrule want priority ?n { when job { n: ?n } then suggest solve { n: ?n } }"
}

fn run(sources: &[&str], learns: bool) -> Agent {
    let text = sources.join("\n");
    let mut agent = Program::from_text(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).agent(0);
    agent.set_learning(learns);
    let stop = agent.run();
    assert!(matches!(stop, Stop::Quiet), "{stop}\n{text}");
    agent
}

fn answers(agent: &Agent) -> Vec<String> {
    let mut answers: Vec<String> = agent.facts_of("answer").iter().map(ToString::to_string).collect();
    answers.sort();
    answers
}

fn learned(agent: &Agent) -> String {
    agent.learned().iter().map(|rule| format!("{}\n", rule.source)).collect()
}

fn check(programs: u64, generate: fn(&mut Dice) -> String) {
    let mut programs_that_learned = 0;
    for seed in 0..programs {
        let mut dice = Dice::new(seed);
        let (rules, mut saved) = (generate(&mut dice), String::new());
        for _ in 0..3 {
            let world = dice.world();
            let expected = answers(&run(&[&rules, &world], false));
            let (frozen, learning) = (run(&[&rules, &world, &saved], false), run(&[&rules, &world, &saved], true));
            let context = format!("seed {seed}\n{rules}\n{world}\n{saved}");
            assert_eq!(answers(&frozen), expected, "with saved rules: {context}");
            assert_eq!(answers(&learning), expected, "while learning: {context}\n{}", learned(&learning));

            let before: BTreeSet<String> = learning.learned().into_iter().map(|rule| rule.name).collect();
            saved += &learned(&learning);
            let again = run(&[&rules, &world, &saved], true);
            assert_eq!(answers(&again), expected, "reloaded: {context}\n{}", learned(&learning));
            let stem =
                |name: &String| name.rsplit_once('-').map(|(stem, digits)| (stem.to_owned(), digits[..4].to_owned()));
            let is_relearned = |name| before.iter().any(|old| stem(old) == stem(&name));
            assert!(
                !again.learned().into_iter().map(|rule| rule.name).any(is_relearned),
                "learned twice: {context}\n{saved}\n{}",
                learned(&again)
            );
        }
        programs_that_learned += u64::from(!saved.is_empty());
    }
    assert!(programs_that_learned > programs / 3, "only {programs_that_learned} programs learned anything");
}

#[test]
fn rules_learned_from_lasting_results_conclude_what_their_subgoals_would() {
    check(80, solver);
}

#[test]
fn rules_learned_from_held_results_conclude_what_their_subgoals_would() {
    check(80, judge);
}

#[test]
fn rules_learned_through_a_choice_take_only_the_matches_that_their_subgoals_would() {
    check(150, picker);
}

#[test]
fn rules_learned_from_a_loop_stop_where_their_subgoals_would() {
    check(80, looper);
}
