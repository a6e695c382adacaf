//! A restored agent goes on exactly as the original would have, and a bad file gets a clear error.

mod files;
mod format;
mod programs;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};

use proptest::prelude::{any, proptest};
use ruminate::{Agent, Event, Fact, FactId, Program, SavedAgent, Stop};

use crate::learning::generate::scenario;
use crate::matching::generate::{Dice, KINDS};
use crate::matching::{seeded, talkative_program};
use crate::support::in_repository;

/// An agent with a host that listens to it.
struct Run {
    agent: Agent,
    events: Receiver<Event>,
    added: Vec<FactId>,
}

impl Run {
    fn of(mut agent: Agent) -> Self {
        let (sender, events) = channel();
        agent.subscribe(move |event| sender.send(event.clone()).unwrap());
        Self { agent, events, added: Vec::new() }
    }

    fn save_and_restore(&mut self, context: &str) {
        let saved = self.agent.to_saved().unwrap();
        let restored = SavedAgent::from_reader(saved.as_bytes()).unwrap().restore();
        let restored = restored.unwrap_or_else(|error| panic!("{error}\n{context}"));
        *self = Self { added: std::mem::take(&mut self.added), ..Self::of(restored) };
    }

    /// Runs a cycle. Returns whether it stopped, and all that a host can see afterwards.
    fn step(&mut self) -> (bool, Vec<String>) {
        // A question stays open for one step, so that the agent may be saved with it.
        if self.agent.question().is_some() {
            _ = self.agent.answer(&(self.agent.counts().firings % 3).to_string());
        }
        let (stop, agent) = (self.agent.step(), &self.agent);
        let mut seen: Vec<_> = self.events.try_iter().map(|event| format!("{event:?}")).collect();
        seen.extend(stop.as_ref().map(Stop::to_string));
        seen.extend(agent.facts().iter().map(Fact::to_string));
        seen.extend(agent.operators().iter().map(|operator| format!("{operator:?}")));
        seen.push(format!("{:?} {:?} {:?} {:?}", agent.counts(), agent.selected(), agent.output(), agent.reports()));
        seen.push(format!("{:?} {}", agent.weights(), agent.now()));
        (stop.is_some() && agent.question().is_none(), seen)
    }

    /// What a host might do between two cycles.
    fn meddle(&mut self, dice: &mut Dice) {
        match dice.below(16) {
            0 | 1 => {
                let fact = Fact::new(KINDS[dice.below(KINDS.len())]).with("x", dice.value()).with("y", dice.value());
                self.added.push(self.agent.add_fact(&fact).unwrap());
            }
            2 => _ = self.added.pop().map(|fact| self.agent.remove_fact(fact)),
            3 => _ = self.agent.remove_rule(&format!("r{}", dice.below(12))),
            4 => _ = self.agent.take_output(),
            _ => {}
        }
    }
}

/// How two runs of one agent are compared. One is never saved.
#[derive(Clone, Copy)]
struct Relay {
    cycles: usize,
    /// The other is saved and restored before one cycle in this many, at random.
    one_in: usize,
    meddles: bool,
}

impl Relay {
    /// Goes on past the first stops, errors too. Returns the run that was saved.
    fn check(self, agent: Agent, seed: u64, context: &str) -> Agent {
        let mut runs = [Run::of(agent.clone()), Run::of(agent)];
        let (mut dice, mut stops) = (Dice::new(seed), 0);
        for cycle in 0..self.cycles {
            let context = format!("at step {cycle} with seed {seed} of {context}");
            if self.meddles {
                let meddling = dice.below(1 << 20) as u64;
                runs.iter_mut().for_each(|run| run.meddle(&mut Dice::new(meddling)));
            }
            if dice.below(self.one_in) == 0 {
                runs[1].save_and_restore(&context);
            }
            let [(has_stopped, original), (_, restored)] = runs.each_mut().map(Run::step);
            let difference = original.iter().zip(&restored).find(|(original, restored)| original != restored);
            assert_eq!((difference, restored.len()), (None, original.len()), "{context}");
            stops += usize::from(has_stopped);
            if stops > if self.meddles { 8 } else { 2 } {
                break;
            }
        }
        let [original, restored] = runs.map(|run| run.agent);
        let memories = |agent: &Agent| (agent.learned(), agent.frames(), agent.episodes().collect::<Vec<_>>());
        assert_eq!(memories(&original), memories(&restored), "{context}");
        restored
    }

    /// Checks each program in a folder that loads by itself, and says how many rules they learned.
    fn check_folder(self, folder: &str, extension: &str) -> usize {
        let entries = std::fs::read_dir(in_repository(folder)).unwrap().map(|entry| entry.unwrap().path());
        let paths: Vec<PathBuf> = entries.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
        let learned = |path: &PathBuf| {
            let agent = Program::from_file(path).ok()?.into_agent(3);
            Some(self.check(agent, 1, &path.display().to_string()).learned().len())
        };
        paths.iter().filter_map(learned).sum()
    }
}

const EVERY_CYCLE: Relay = Relay { cycles: 25, one_in: 1, meddles: false };

#[test]
fn the_cases_can_be_saved_at_every_cycle() {
    assert!(EVERY_CYCLE.check_folder("tests/fixtures/cases", "rules") >= 5);
}

#[test]
fn soar_agents_can_be_saved_at_every_decision() {
    assert!(Relay { cycles: 12, ..EVERY_CYCLE }.check_folder("tests/soar", "soar") >= 5);
}

#[test]
fn the_models_can_be_saved_at_random_cycles() {
    assert!(Relay { cycles: 100, one_in: 12, meddles: false }.check_folder("rules", "rules") >= 2);
}

#[test]
fn a_run_that_stopped_in_the_middle_of_matching_goes_on() {
    let text = r#"
        facts { n { is: 0 } }
        rule next { when n { is: ?n }  if ?n < 30 then derive n { is: ?n + 1 }  print "after {?n}" }
        rule risky { when n { is: 2 } then derive ratio { is: 1 / (random-int(3, 3) - 3) } }"#;
    let mut run = Run::of(Program::from_text(text).unwrap().agent(0));
    run.agent.limits_mut().facts = 40;
    assert_eq!(run.agent.run().name(), "limit");
    run.agent.limits_mut().facts = 1000;
    let mut agent = run.agent.to_saved().unwrap().restore().unwrap();
    assert!(agent.run().to_string().contains("1 / (random-int(3, 3) - 3)"));
    assert_eq!(agent.output()[..2], ["after 0", "after 1"]);
    EVERY_CYCLE.check(run.agent, 0, text);
}

#[test]
fn a_failed_priority_is_not_reported_again() {
    let text = "facts { job { size: 0 }  job { size: 2 } }
        rule work priority 1 / ?size { when job { size: ?size } then print ?size }";
    assert_eq!(EVERY_CYCLE.check(Program::from_text(text).unwrap().agent(0), 0, text).output(), ["2"]);
}

/// `RUMINATE_SAVES` asks for more cases.
fn cases() -> u32 {
    std::env::var("RUMINATE_SAVES").map_or(12, |cases| cases.parse().unwrap())
}

fn check_random(name: &str, text: &str, seed: u64) {
    let program = Program::builder().text(name, text).build().unwrap_or_else(|error| panic!("{error}"));
    let relay = Relay { cycles: 30, one_in: 1 + (seed % 6) as usize, meddles: seed % 5 < 3 };
    relay.check(program.into_agent(seed), seed, text);
}

proptest! {
    #![proptest_config(seeded(cases()))]

    #[test]
    fn random_rules_go_on_exactly(seed in any::<u64>()) {
        check_random("random.rules", &talkative_program(&mut Dice::new(seed), None), seed);
    }

    #[test]
    fn random_subgoals_go_on_exactly(seed in any::<u64>()) {
        check_random("random.rules", &programs::deliberating(&mut Dice::new(seed)), seed);
    }

    #[test]
    fn programs_with_many_features_go_on_exactly(seed in any::<u64>()) {
        let scenario = scenario(seed | 7);
        let text = scenario.source(&scenario.world);
        if let Ok(program) = Program::from_text(&text) {
            let mut agent = program.into_agent(seed);
            (agent.limits_mut().facts, agent.limits_mut().goal_depth) = (600, 6);
            Relay { cycles: 40, one_in: 5, meddles: false }.check(agent, seed, &text);
        }
    }

    #[test]
    fn random_soar_agents_go_on_exactly(seed in any::<u64>()) {
        check_random("random.soar", &programs::in_soar(&mut Dice::new(seed)), seed);
    }
}
