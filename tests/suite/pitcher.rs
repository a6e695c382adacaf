//! The pitcher of `rules/`, and the three other ways to settle his tie.

use ruminate::{Agent, Program};

use crate::support::{Ran, ruminate};

const PITCHER: &str = include_str!("../../rules/pitcher.rules");

fn run(program: &Program, seed: u64) -> Agent {
    let mut agent = program.agent(seed);
    assert_eq!(agent.run().name(), "quiet");
    agent
}

fn learned(source: &str, seed: u64) -> String {
    let agent = run(&Program::from_text(source).unwrap(), seed);
    assert_eq!((agent.counts().impasses, agent.learned().len()), (1, 1));
    agent.learned().remove(0).source
}

#[test]
fn the_trace_tells_the_story() {
    let ran = Ran::of(ruminate().args(["run", "rules/pitcher.rules", "--trace"]));
    assert_eq!(ran.stdout, "Curveball to Parra.\n");
    insta::assert_snapshot!(ran.stderr);
}

#[test]
fn one_rule_is_learned_whatever_the_seed() {
    let rule = learned(PITCHER, 0);
    assert!(rule.contains("Parra") && !rule.contains("weather") && !rule.contains("inning"));
    assert!((1..5).all(|seed| learned(PITCHER, seed) == rule));
    insta::assert_snapshot!(rule);
}

#[test]
fn a_fresh_agent_with_that_rule_has_no_impasse() {
    let program = Program::builder().text("pitcher", PITCHER).text("learned", learned(PITCHER, 0)).build().unwrap();
    let agent = run(&program, 0);
    assert_eq!(agent.output(), ["Curveball to Parra."]);
    assert_eq!((agent.counts().impasses, agent.learned().len()), (0, 0));
}

#[test]
fn without_learning_the_tie_stands() {
    let mut agent = Program::from_text(PITCHER).unwrap().agent(0);
    agent.set_learning(false);
    assert_eq!(agent.run().name(), "impasse");
}

#[test]
fn the_variants_settle_the_tie_without_an_impasse() {
    for (means, play) in
        [("meta-rule", "Walk Parra."), ("priority", "Fastball to Parra."), ("specificity", "Walk Parra.")]
    {
        let program = Program::from_file(format!("rules/pitcher-{means}.rules")).unwrap();
        let agent = run(&program, 0);
        assert_eq!(agent.output(), [play], "{means}");
        assert_eq!((agent.counts().impasses, agent.learned().len(), program.warnings().len()), (0, 0, 0), "{means}");
    }
}

#[test]
fn a_doctor_learns_as_the_pitcher_does() {
    let names = "last-meeting last-visit, throw-fastball give-penicillin, throw-curveball give-macrolide, \
        walk-batter refer-onward, batter patient, Parra Okafor, name surname, game ward, inning hour, outs beds, \
        score staffing, tied short, weather shift, calm day, windy night, runners symptoms, second cough, third fever, \
        first rash, strength condition, strong frail, hand diet, left vegan";
    let rename = |text: &str| {
        let pairs = names.split(", ").filter_map(|pair| pair.split_once(' '));
        pairs
            .fold(text.replace("{ on:", "{ has:").replace(", on:", ", has:"), |text, (old, new)| text.replace(old, new))
    };
    let rule = learned(&rename(PITCHER), 0);
    assert!(rule.contains("patient { surname: Okafor }"), "{rule}");
    assert_eq!(rule, rename(&learned(PITCHER, 0)));
}
