//! What lasts between runs, and how it meets a program that has changed.

use std::path::Path;
use std::process::Output;

use rusqlite::Connection;

use super::{Home, PITCHER, TICKER, frames};
use crate::support::Ran;

/// Takes a risk if something speaks for it, and finds that it goes badly.
const GAMBLER: &str = "
    learn from episodes
    facts { a }
    rule options { when not done then suggest risk  suggest wait }
    rule by-default { when within tie then prefer wait }
    rule risk { when doing risk then add done  print risk  outcome -1 }
    rule wait { when doing wait then add done  print wait }";
const LUCKY_ONCE: &str = "episode once { facts { a } did risk outcome 1 }";

fn json(output: &Output) -> serde_json::Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_pitchers_second_run_has_no_impasse_and_duplicates_nothing() {
    let home = Home::new();
    for impasses in [1, 0, 0] {
        let result = json(&home.command("pitcher.rules", PITCHER).arg("--json").output().unwrap());
        assert_eq!((&result["impasses"], &result["output"][0]), (&impasses.into(), &"Curveball to Parra.".into()));
        assert_eq!(["episodes", "frames", "rules"].map(|table| home.count(table)), [1, 1, 1]);
    }
    assert_eq!(home.files().len(), 2, "only the program and the memory are left");
}

#[test]
fn lists_last_in_frames_and_in_learned_rules() {
    let program = r#"frame route { stops: list() }
        rule extend { when known route { stops: ?stops }  not done
          then add done  print ?stops  remember route { stops: append(?stops, list("stop {length(?stops)}", 1.0)) }
            learn rule "after-{length(?stops)}" priority -1 { when done then for ?stop in ?stops { print item(?stop, 0) } } }"#;
    let home = Home::new();
    assert_eq!(home.run(program).output(), ["list()"]);
    home.run(program);
    let stops = r#"list(list("stop 0", 1.0), list("stop 1", 1.0))"#;
    assert_eq!(home.run(program).output(), [stops, "stop 0", "stop 0", "stop 1"]);
}

#[test]
fn each_run_adds_its_own_outcomes() {
    let home = Home::new();
    let (first, second) = (home.run(TICKER), home.run(TICKER));
    assert!(second.episodes().take(10).eq(first.episodes()));
    assert_eq!(home.ticks(), 20);
}

#[test]
fn every_kind_of_value_comes_back() {
    let source = r#"
        frame 7 is base { text: "007", quoted: "a \"b\"\n", big: 9223372036854775807, float: 0.1, set: [a, 2.0], in: { x: { y: é } } }
        episode "odd one" { facts { ?a = a { next: ?b } ?b = b { next: ?a, n: -1e300 } c } did go { to: ?a } outcome -0.5 "why" }"#;
    let home = Home::new();
    let (first, second) = (home.run(source), home.run(""));
    assert_eq!(frames(&first), frames(&second));
    assert!(first.episodes().eq(second.episodes()));
    let before = home.files();
    home.run(source);
    assert!(before == home.files(), "a run that changes nothing writes nothing");
}

#[test]
fn a_remembered_slot_lasts_until_the_program_edits_that_slot() {
    let home = Home::new();
    let learn = "rule r { then remember it { a: 10, b: 20, new: 30 } }";
    home.run(&format!("frame it {{ a: 1, b: 2, c: {{ x: 3 }}, d: 4 }} {learn}"));
    let unchanged = home.run("frame it { a: 1, b: 2, c: { x: 3 }, d: 4 }");
    assert_eq!(frames(&unchanged), ["frame it { d: 4, a: 10, b: 20, new: 30, c: { x: 3 } }"]);
    for _ in 0..2 {
        let edited = home.run("frame it is thing { a: 1, b: 5, c: { x: 6 } }").frames();
        let slots = ["a", "b", "c", "d", "new"].map(|name| edited[0].slots.get(name).map(ToString::to_string));
        assert_eq!(slots.map(Option::unwrap_or_default), ["10", "5", "{ x: 6 }", "", "30"]);
    }
    let heir = home.run("frame thing { e: 7 } rule r { when known it { e: ?e, a: ?a } then print ?e + ?a }");
    assert_eq!(heir.output(), ["17"]);
}

#[test]
fn an_edited_episode_replaces_the_old_one_and_the_rules_learned_from_it() {
    let home = Home::new();
    home.run(PITCHER);
    for impasses in [1, 0] {
        let agent = home.run(&PITCHER.replace("outcome -1", "outcome 1"));
        assert_eq!((agent.output(), agent.counts().impasses), (&["Fastball to Parra.".to_owned()][..], impasses));
        assert_eq!(["episodes", "rules"].map(|table| home.count(table)), [1, 1]);
    }
}

#[test]
fn a_declared_episode_cannot_overwrite_one_that_was_lived() {
    let home = Home::new();
    home.run(TICKER);
    let fault = home.open("episode episode-3 { facts { a } did b outcome 1 }").unwrap_err();
    assert!(fault.to_string().contains("another episode called `episode-3`"), "{fault}");
    assert_eq!(home.ticks(), 10);
}

#[test]
fn retired_rules_stay_retired_even_if_the_program_still_has_them() {
    let declared = "rule bold from once { when candidate risk  a then prefer risk }";
    for origin in [LUCKY_ONCE, declared] {
        let (home, source) = (Home::new(), format!("{GAMBLER} {origin}"));
        assert_eq!(home.run(&source).output(), ["risk"]);
        for _ in 0..2 {
            assert_eq!(home.run(&source).output(), ["wait"]);
            assert_eq!(home.count("rules WHERE retired"), 1);
        }
        assert_eq!(home.count("rules WHERE NOT retired AND source LIKE '%prefer risk%'"), 0);
    }
}

#[test]
fn a_learned_rule_uses_the_functions_and_parameters_of_the_program_that_it_comes_back_to() {
    let home = Home::new();
    home.run(
        "param scale = 2  fn grow(?n) = ?n + 1
         rule teach { then
           learn rule \"show\" { when item { n: ?n } then print grow(?n) * $scale }
           learn rule \"greet\" { when item then print hello } }",
    );
    let (mut agent, mut memory) = home.open("facts { item { n: 1 } }").unwrap();
    agent.run();
    memory.save(&agent).unwrap();
    assert_eq!(agent.output(), ["hello"]);
    let warnings: Vec<_> = memory.warnings().iter().map(|warning| warning.message().to_owned()).collect();
    assert!(matches!(&*warnings, [only] if only.contains("`show` is not used")), "{warnings:?}");
    drop(memory);
    let agent =
        home.run("param other = 0  param scale = 10  fn id(?n) = ?n  fn grow(?n) = ?n + 2  facts { item { n: 1 } }");
    assert!(agent.output().contains(&"30".to_owned()), "{:?}", agent.output());
}

#[test]
fn a_subgoals_chunk_lasts() {
    let source = "
        facts { job { pages: 2 } job { pages: 9 } }
        rule options { when job { pages: ?p }  not done then suggest run { pages: ?p } }
        rule run { when doing run then add done }
        rule shorter {
          when within tie  ?a = candidate run { pages: ?m }  ?b = candidate run { pages: ?n }  if ?m < ?n
          then prefer ?a over ?b
        }";
    let home = Home::new();
    assert_eq!([(); 2].map(|()| home.run(source).counts().impasses), [1, 0]);
}

#[test]
fn a_soar_agents_chunks_last_and_a_program_in_the_other_language_leaves_them() {
    let source = "
        chunk always
        sp {answer (state <s> ^superstate <top>) (<top> ^superstate nil) --> (<top> ^answer 42)}
        sp {finish (state <s> ^answer 42) --> (halt)}";
    let home = Home::new();
    let run = || json(&home.command("agent.soar", source).arg("--json").output().unwrap())["impasses"].clone();
    assert_eq!(run(), 1);
    let other = home.command("pitcher.rules", PITCHER).output().unwrap();
    assert!(String::from_utf8_lossy(&other.stderr).contains("another language"));
    assert_eq!((run(), home.count("rules WHERE language = 'soar'")), (0.into(), 1));
}

#[test]
fn saving_after_every_cycle_leaves_what_one_save_would() {
    let retiring = format!("{GAMBLER} {LUCKY_ONCE}");
    for source in [TICKER, PITCHER, &retiring, include_str!("../../fixtures/cases/15-learn-from-subgoal.rules")] {
        let (often, once) = (Home::new(), Home::new());
        let (mut agent, mut memory) = often.open(source).unwrap();
        while agent.step().is_none() {
            memory.save(&agent).unwrap();
        }
        memory.save(&agent).unwrap();
        drop(memory);
        let undisturbed = once.run(source);
        assert_eq!((agent.counts(), agent.output()), (undisturbed.counts(), undisturbed.output()));
        assert_eq!(often.rows(), once.rows());
    }
}

fn schema(path: &Path) -> Vec<String> {
    let connection = Connection::open(path).unwrap();
    let mut statement = connection.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name").unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn format_1_is_read_whole_and_becomes_format_2() {
    let (old, new) = (Home::new(), Home::new());
    old.sql(include_str!("../../fixtures/release-0.1/pitcher-memory.sql"));
    let agent = old.run(PITCHER);
    assert_eq!((agent.counts().impasses, agent.episodes().len()), (0, 2));
    assert_eq!(frames(&agent), ["frame Parra { strength: strong, hand: both, club: { city: Phoenix } }"]);
    new.run(PITCHER);
    assert_eq!(schema(&old.path), schema(&new.path));
}

#[test]
fn a_slot_that_only_the_file_supplies_draws_no_warning() {
    let home = Home::new();
    home.run("frame it { size: 3 }");
    let ran = Ran::of(&mut home.command("ask.rules", "rule r { when known it { size: ?n } then print ?n }"));
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("3\n", ""));
}

#[test]
fn a_remembered_rule_must_keep_to_the_rule_size_limit() {
    let home = Home::new();
    home.run("");
    let source = format!("rule long {{ then {} }}", "print 1 ".repeat(20));
    home.sql(&format!("INSERT INTO rules VALUES (NULL, 'long', 'rules', '{source}', 0)"));
    let ran = Ran::of(home.command("empty.rules", "").args(["--limit", "rule-size=10"]));
    assert!(ran.status == 0 && ran.stdout.is_empty() && ran.stderr.contains("rule-size limit"), "{ran:?}");
    assert_eq!(home.run("").output().len(), 20);
}
