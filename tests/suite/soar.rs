//! Soar agents: what they do, how their mistakes are reported, and what is written back.

use std::fs;

use proptest::prelude::*;
use ruminate::{Agent, Program, Stop};
use serde_json::{Value, json};

use crate::support::{Folder, Ran, in_repository, ruminate};

fn agent(source: &str, seed: u64) -> Agent {
    let mut agent = Program::builder().text("agent.soar", source).build().unwrap().agent(seed);
    agent.limits_mut().decisions = 100;
    agent
}

fn refusal(source: &str) -> String {
    Program::builder().text("agent.soar", source).build().unwrap_err().to_string()
}

fn sources(folder: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(in_repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let agents = paths.filter(|path| path.extension().is_some_and(|extension| extension == "soar"));
    let named =
        agents.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), fs::read_to_string(path).unwrap()));
    let mut sources: Vec<_> = named.collect();
    sources.sort();
    sources
}

/// tests/soar/compare.py records expected.json from Soar itself.
#[test]
fn agents_do_what_soar_did() {
    let expected: Value =
        serde_json::from_str(&fs::read_to_string(in_repository("tests/soar/expected.json")).unwrap()).unwrap();
    let agents = sources("tests/soar");
    assert_eq!(agents.len(), expected.as_object().unwrap().len());
    for (name, source) in agents {
        let mut agent = agent(&source, 1);
        agent.run();
        let mut output = agent.take_output();
        output.sort();
        let (counts, chunks) = (agent.counts(), agent.learned().len());
        let actual =
            json!({ "decisions": counts.decisions, "firings": counts.firings, "chunks": chunks, "output": output });
        assert_eq!(actual, expected[&name], "{name}");
    }
}

#[test]
fn saved_chunks_spare_a_second_run_its_subgoals() {
    let folder = Folder::with(&[("parcels.soar", include_str!("../soar/chunk-constraints.soar"))]);
    let run = |more: &[&str]| -> Value {
        serde_json::from_str(&folder.run(&[&["run", "--json", "parcels.soar"], more].concat()).stdout).unwrap()
    };
    let (first, second) = (run(&["--save-learned", "chunks.soar"]), run(&["chunks.soar"]));
    assert_eq!((&first["decisions"], &second["decisions"], &second["learned"]), (&json!(6), &json!(4), &json!([])));
    insta::assert_snapshot!(folder.read("chunks.soar"));
}

#[test]
fn awkward_constants_survive_being_saved() {
    const VALUES: &str = r"|two words| |a\|b| |back\\slash| |x1| X1 |12| |<x>| |+| || |é| 1.0e-7 1.0e300 -0.5 -3";
    let check = format!("sp {{check (state <s> ^value {VALUES}) --> (succeeded)}}");
    let give = format!("sp {{give (state <s> ^superstate <top>) (<top> ^superstate nil) --> (<top> ^value {VALUES})}}");
    let mut learner = agent(&format!("chunk always\n{give}\n{check}"), 1);
    learner.run();
    let mut heir = agent(&format!("{}\n{check}", learner.learned()[0].source), 1);
    assert!(matches!(heir.run(), Stop::Halted));
    assert_eq!(heir.counts().decisions, 0);
}

#[test]
fn mistakes_are_pointed_at() {
    for (name, _) in sources("tests/fixtures/soar") {
        let ran = Ran::of(
            ruminate().current_dir(in_repository("tests/fixtures/soar")).args(["check", &format!("{name}.soar")]),
        );
        insta::assert_snapshot!(name, ran.stderr);
    }
}

#[test]
fn files_are_found_from_the_file_that_names_them() {
    let folder = Folder::with(&[
        ("agent/main.soar", "pushd parts; source first.soar\npopd\nload file \"last one.soar\" ;# the end"),
        ("agent/parts/first.soar", "cd deep\nsource second.soar"),
        ("agent/parts/deep/second.soar", "sp {start (state <s> ^superstate nil) --> (<s> ^found yes)}"),
        ("agent/last one.soar", "sp \"end (state <s> ^found <f>) --> (write |found | <f>) (halt)\""),
        ("ring.soar", "source ring.soar"),
    ]);
    assert_eq!(folder.run(&["run", "agent/main.soar"]).stdout, "found yes\n");
    assert!(folder.run(&["run", "ring.soar"]).stderr.contains("`ring.soar` sources itself"));
}

#[test]
fn smem_is_refused_once_a_rule_uses_it() {
    let enable = "smem --set learning on\n";
    let idle = Program::builder().text("agent.soar", enable).build().unwrap();
    assert_eq!(idle.warnings()[0].message(), "`smem` is not supported");
    let query = "sp {ask (state <s> ^smem.command <c>) --> (<c> ^query <q>)}";
    assert!(refusal(&format!("{enable}{query}")).contains("error: `smem` is not supported"));
}

#[test]
fn failed_and_errors_stop_the_run() {
    let stop = |action: &str| agent(&format!("sp {{end (state <s> ^superstate nil) --> {action}}}"), 1).run().name();
    assert_eq!(stop("(failed)"), "failed");
    for value in ["(/ 1 0)", "(+ a 1)", "(* 9223372036854775807 2)", "(sqrt -1)", "(div 1.5 2)", "(deep-copy a)"] {
        assert_eq!(stop(&format!("(<s> ^value {value})")), "error", "{value}");
    }
}

#[test]
fn each_policy_draws_with_its_own_chances() {
    const RULES: &str = "
        sp {propose (state <s> ^superstate nil) --> (<s> ^operator low + = 1 high + = 1.0 high = 2)}
        sp {end (state <s> ^operator <o>) --> (write <o>) (halt)}";
    let boltzmann = 1.0 / (1.0 + (-1.0_f64).exp());
    for (setting, chance) in [
        ("indifferent-selection --softmax", 0.75),
        ("numeric-indifferent-mode --avg", 0.6),
        ("indifferent-selection --epsilon-greedy --epsilon 0.2", 0.9),
        ("indifferent-selection --boltzmann --temperature 2", boltzmann),
        ("indifferent-selection --first", 0.0),
        ("indifferent-selection --last", 1.0),
    ] {
        let program = Program::builder().text("agent.soar", format!("{setting}\n{RULES}")).build().unwrap();
        let takes_high = |&seed: &u64| {
            let mut agent = program.agent(seed);
            agent.run();
            agent.output() == ["high"]
        };
        let share = (0..1000).filter(takes_high).count() as f64 / 1000.0;
        assert!((share - chance).abs() < 0.05, "{setting}: {share}");
    }
}

#[test]
fn input_that_stands_for_too_much_is_refused() {
    let deep = format!("sp {{deep (state <s> ^a b) --> (<s> ^c {}1{})}}", "(+ ".repeat(50_000), ")".repeat(50_000));
    assert!(refusal(&deep).contains("nesting limit"));
    assert!(
        refusal(&format!("gp {{many (state <s> ^a {}) --> (halt)}}", "[1 2] ".repeat(80))).contains("more than 20000")
    );
}

/// Cuts, copies and adds pieces of the agents and of the files of mistakes.
fn mangled() -> impl Strategy<Value = String> {
    const SIGNS: &[&str] = &[
        "{", "}", "(", ")", "|", "\"", "\\", "[", "]", "^", ".", "-", "#", ";", "é", "<<", "<s>", " + ", "\ngp {",
        "\nsp \"", "\n",
    ];
    let texts: Vec<_> =
        sources("tests/soar").into_iter().chain(sources("tests/fixtures/soar")).map(|source| source.1).collect();
    let edit = (any::<prop::sample::Index>(), 0..12_usize, prop::option::of(prop::sample::select(SIGNS)));
    (prop::sample::select(texts), prop::collection::vec(edit, 1..4)).prop_map(|(mut text, edits)| {
        for (place, length, sign) in edits {
            let start = text.floor_char_boundary(place.index(text.len() + 1));
            text.replace_range(start..text.floor_char_boundary(start + length), sign.unwrap_or_default());
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mangled_agent_is_refused_at_a_place_or_runs(source in mangled()) {
        match Program::builder().text("agent.soar", source.as_str()).build() {
            Err(error) => prop_assert!(error.to_string().contains("agent.soar:"), "{error}"),
            Ok(program) => {
                let mut agent = program.agent(1);
                (agent.limits_mut().decisions, agent.limits_mut().facts) = (8, 5000);
                agent.run();
                for chunk in agent.learned() {
                    prop_assert!(Program::builder().text("chunk.soar", chunk.source.as_str()).build().is_ok(), "{}", chunk.source);
                }
            }
        }
    }
}
