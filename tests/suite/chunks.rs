//! Chunks as users meet them: their guards, their digests, and what happens when the rules change.

use ruminate::{Agent, EventKind, Fact, Program};

use crate::support::{Folder, Ran};

const FEE: &str = "param rate = 5
facts { parcel { kg: 2 } }
fn fee(?k) = ?k * $rate
rule want { when ?p = parcel  not ?p { fee: ?_ } then suggest price { of: ?p } }
rule work { when within price { of: ?p }  ?p { kg: ?k } then set ?p { fee: fee(?k) } }
rule heavy priority 1 { when within price { of: ?p }  ?p { kg: > 30 } then set ?p { fee: 500 } }
rule tell { when parcel { fee: ?f } then print ?f }
";

/// As release 0.1 wrote it, with no digest and no guard.
const OLD_CHUNK: &str = "rule work-3f9a from work { when doing price { of: ?p } then set ?p { fee: 1 } }\n";

fn ran(source: &str) -> Agent {
    let mut agent = Program::from_text(source).unwrap_or_else(|error| panic!("{error}")).agent(0);
    agent.run();
    agent
}

fn chunks(agent: &Agent) -> String {
    agent.learned().into_iter().map(|rule| rule.source + "\n").collect()
}

/// The output and the impasses of a run with these chunks loaded, and whether a note says that they are set aside.
fn with_chunks(source: &str, chunks: &str) -> (String, u64, bool) {
    let program = Program::builder().text("model.rules", source).text("chunks.rules", chunks).build().unwrap();
    let mut agent = program.agent(0);
    agent.run();
    let is_noted = program.warnings().iter().any(|note| note.message().contains("set aside"));
    (agent.output().join(" "), agent.counts().impasses, is_noted)
}

#[test]
fn a_chunk_that_spells_out_a_choice_of_values_is_not_learned_again() {
    // With a host's function there is no rehearsal, so the subgoal opens again.
    let source = "input fn weigh()
        facts { parcel { kg: 2 }  rate { kg: 5 } }
        rule want { when not done  parcel { kg: ?k } then suggest price { kg: ?k } }
        rule apply { when doing price  ready then add done }
        rule work { when within price { kg: ?k }  parcel { kg: ?k } then add ready }
        rule odd { when within price { kg: in [?r, 3] }  rate { kg: ?r } then add local note }";
    let learned = chunks(&ran(source));
    assert!(learned.contains("if ?k == ?r or ?k == 3"), "{learned}");
    assert_eq!(chunks(&ran(&format!("{source}\n{learned}"))), "");
}

#[test]
fn a_chunk_is_set_aside_by_just_the_edits_that_could_change_its_subgoal() {
    let learned = chunks(&ran(FEE));
    let after = |old: &str, new: &str| with_chunks(&FEE.replace(old, new), &learned);
    assert_eq!(after("kg: 2", "kg: 3"), ("15".into(), 0, false));
    assert_eq!(after("rate = 5", "rate = 6"), ("12".into(), 0, false));
    assert_eq!(after("print ?f", "print -?f"), ("-10".into(), 0, false));
    assert_eq!(after("?k * $rate", "?k + $rate"), ("7".into(), 1, true));
    assert_eq!(with_chunks(&FEE.replace("fee(", "cost("), &learned), ("10".into(), 1, true));
    assert_eq!(after("> 30", "> 1"), ("500".into(), 1, true));
    assert_eq!(
        after("rule tell", "rule log priority 2 { when within price then print hm } rule tell"),
        ("hm 10".into(), 1, true)
    );
}

#[test]
fn a_specific_chunk_is_set_aside_by_a_parameter() {
    let source = FEE.replace("set ?p { fee: fee(?k) } }", "add local part { is: ?k } }")
        + "rule mean { when within price { of: ?p }  let ?m = mean ?x of { local part { is: ?x } } then set ?p { fee: fee(?m) } }";
    let learned = chunks(&ran(&source));
    assert!(learned.contains("same-situation"), "{learned}");
    assert_eq!(with_chunks(&source, &learned), ("10.0".into(), 0, false));
    assert_eq!(with_chunks(&source.replace("kg: 2", "kg: 3"), &learned), ("15.0".into(), 1, false));
    assert_eq!(with_chunks(&source.replace("rate = 5", "rate = 6"), &learned), ("12.0".into(), 1, true));
}

#[test]
fn a_function_that_hides_a_built_in_one_sets_aside_the_chunks_that_call_it() {
    let source = "facts { offer { at: 5 }  offer { at: 3 } }
        rule want { when not done then suggest pick }
        rule list { when within pick  offer { at: ?p } then derive local bid { is: ?p } }
        rule best { when within pick  let ?m = max ?p of { local bid { is: ?p } } then add done  print ?m }\n";
    let learned = chunks(&ran(source));
    assert!(learned.contains("max("), "{learned}");
    assert_eq!(with_chunks(&(source.to_owned() + "fn max(?a, ?b) = 99"), &learned), ("5".into(), 1, true));
}

#[test]
fn nothing_is_learned_from_a_subgoal_in_which_a_parameter_changes() {
    let source = "param p = 1
        rule want { when not done then suggest work }
        rule note { when within work then add local seen { is: $p } }
        rule end { when within work  local seen { is: ?p } then add done  print ?p }";
    let mut agent = Program::from_text(source).unwrap().agent(0);
    (0..3).for_each(|_| assert!(agent.step().is_none()));
    agent.load_text("edit", "param p = 2").unwrap();
    agent.run();
    assert_eq!((agent.output().join(" "), agent.learned().len()), ("1".into(), 0));
}

#[test]
fn a_rule_that_the_program_writes_sets_chunks_aside_in_the_trace() {
    let source = FEE.to_owned()
        + "rule reform priority -1 { when parcel { kg: 2, fee: ?_ } then
             learn rule free priority 9 { when within price { of: ?q } then set ?q { fee: 0 } }  add parcel { kg: 3 } }";
    let mut agent = Program::from_text(source).unwrap().agent(0);
    agent.keep_events(true);
    agent.run();
    assert_eq!(agent.output(), ["10", "0"]);
    assert_eq!(agent.take_events().iter().filter(|event| matches!(event.kind, EventKind::SetAside { .. })).count(), 1);
}

#[test]
fn a_memory_file_keeps_a_chunk_that_is_set_aside_until_its_rules_return() {
    let folder = Folder::with(&[("m.rules", FEE)]);
    let run = |source: &str| {
        folder.write("m.rules", source);
        let ran = folder.run(&["run", "m.rules", "--memory", "m.db", "--json"]);
        let run: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
        (run["output"][0].to_string(), run["impasses"].to_string(), ran.stderr.contains("set aside"))
    };
    let edited = FEE.replace("?k * $rate", "?k * 50");
    let expected = [("10", 1, false), ("100", 1, true), ("100", 0, true), ("10", 0, true)];
    let runs = [run(FEE), run(&edited), run(&edited), run(FEE)];
    assert_eq!(runs, expected.map(|(fee, impasses, is_noted)| (format!("{fee:?}"), impasses.to_string(), is_noted)));
}

#[test]
fn a_chunk_without_a_digest_is_set_aside_only_beside_its_rule() {
    assert_eq!(with_chunks(FEE, OLD_CHUNK), ("10".into(), 1, true));
    assert_eq!(with_chunks(OLD_CHUNK, FEE), ("10".into(), 1, true));
    assert_eq!(with_chunks(FEE, &OLD_CHUNK.replace("work", "policy")), ("1".into(), 0, false));
    let mut agent = Program::from_text(FEE).unwrap().agent(0);
    assert!(agent.load_text("old.rules", OLD_CHUNK).unwrap()[0].message().contains("`work-3f9a` is out of date"));
    agent.run();
    assert_eq!(agent.output(), ["10"]);
}

#[test]
fn chunks_of_two_runs_may_share_a_name() {
    let edited = FEE.replace("fee: 500", "fee: 501");
    let (one, other) = (chunks(&ran(FEE)), chunks(&ran(&edited)));
    assert_eq!(one.split(' ').nth(1), other.split(' ').nth(1));
    assert_eq!(with_chunks(&edited, &(one + &other)), ("10".into(), 0, true));
}

#[test]
fn why_says_which_rule_a_guard_keeps_out_and_what_is_set_aside() {
    let learner = ran(FEE);
    let subject = format!("rule {}", learner.learned()[0].name);
    let reloaded = ran(&(FEE.to_owned() + &chunks(&learner)));
    for agent in [&learner, &reloaded] {
        let answer = agent.why(&subject).unwrap()[0].to_string();
        assert!(answer.contains("guard: `if ?k <= 30` keeps out rule heavy"), "{answer}");
    }
    let edited = ran(&(FEE.replace("> 30", "> 40") + &chunks(&learner)));
    assert!(edited.why_not(&subject).unwrap()[0].to_string().contains("set aside"));
}

#[test]
fn an_error_in_a_chunk_is_left_for_its_subgoal_to_make() {
    let mut agent = ran(FEE);
    agent.add_fact(&Fact::new("parcel").with("kg", "some")).unwrap();
    assert!(agent.run().to_string().contains("in rule `work`"));
}

#[test]
fn rules_that_differ_only_in_how_their_variables_join_are_both_learned() {
    let teach = |one: &str, other: &str| {
        let rule = |name, edges: &str| {
            let pattern = |edge: &str| format!("edge {{ a: ?{}, b: ?{} }}", &edge[..1], &edge[1..]);
            format!(
                "learn rule {name} {{ when {} then halt }}",
                edges.split(' ').map(pattern).collect::<Vec<_>>().join(" ")
            )
        };
        ran(&format!("input edge {{ a, b }}  rule teach {{ then {} {} }}", rule("one", one), rule("other", other)))
            .learned()
            .len()
    };
    assert_eq!(teach("pp qq", "pq qp"), 2);
    assert_eq!(teach("pq qr rp st tu us", "pq qr rs st tu up"), 2);
    assert_eq!(teach("pq qr rs st tu up", "ts qu rp ur pt sq"), 1);
}

#[test]
fn test_fails_a_model_whose_chunks_change_its_results_even_with_accept() {
    let forged = chunks(&ran(FEE)).replace("fee(?k)", "0");
    let folder = Folder::with(&[("m.rules", &(FEE.to_owned() + &forged))]);
    let ran = folder.run(&["test", "m.rules", "--accept"]);
    assert_eq!(ran.status, 1, "{}", ran.stdout);
    assert!(ran.stdout.contains("-printed: 10\n") && ran.stdout.contains("+printed: 0\n"), "{}", ran.stdout);
    assert!(!folder.path("m.snapshot").exists());
}

#[test]
fn chunks_that_never_serve_are_made_ever_more_rarely() {
    let agent = ran("facts { job { n: 0, tag: [a, b] } }
        rule want { when ?j = job { n: < 2000 } then suggest step { job: ?j } }
        rule work { when within step { job: ?j }  ?j { n: ?n, tag: ?_ } then set ?j { n: ?n + 1 } }");
    assert_eq!(agent.counts().impasses, 2000);
    assert!((300..1000).contains(&agent.learned().len()), "{}", agent.learned().len());
}

#[test]
#[ignore = "needs RUMINATE_DATA"]
fn the_reference_programs_keep_their_results_and_lose_their_impasses() {
    let data = std::path::PathBuf::from(std::env::var_os("RUMINATE_DATA").unwrap());
    let mut check = std::process::Command::new("python3");
    let ran = Ran::of(check.arg(data.join("learning/check")).arg(env!("CARGO_BIN_EXE_ruminate")));
    assert_eq!(ran.status, 0, "{}", ran.stdout);
}

/// Each sum is counted out in a subgoal, and written down in a step of its own.
const PRACTICE: &str = "param pen = 0.2
decision takes 0.05
facts { turn { n: 1 }  problem { n: 1, start: 4 }  problem { n: 2, start: 7 } }
rule pose { when turn { n: ?n }  ?p = problem { n: ?n }  not ?p { sum: ?_ } then suggest add-three { to: ?p } }
rule start { when within add-three { to: ?p }  ?p { start: ?x }  not local tally then add local tally { at: ?x, steps: 0 } }
rule step takes 0.3 { when within add-three  ?t = local tally { at: ?x, steps: ?s < 3 } then set ?t { at: ?x + 1, steps: ?s + 1 } }
rule answer takes $pen { when within add-three { to: ?p }  local tally { at: ?x, steps: 3 } then set ?p { sum: ?x } }
rule say { when ?t = turn { n: ?n }  problem { n: ?n, sum: ?x } then print \"{?x}@{now()}\"  set ?t { n: ?n + 1 } }
";

#[test]
fn a_chunk_takes_the_time_of_its_outward_steps() {
    let learned = chunks(&ran(PRACTICE));
    assert_eq!(with_chunks(PRACTICE, ""), ("7@1.2 10@1.45".into(), 1, false));
    assert_eq!(with_chunks(PRACTICE, &learned), ("7@0.25 10@0.5".into(), 0, false));
    assert_eq!(with_chunks(&PRACTICE.replace("= 0.2", "= 1"), &learned), ("7@2.0 10@3.05".into(), 1, true));
    assert_eq!(with_chunks(&PRACTICE.replace("takes $pen", "takes ?x"), ""), ("7@8.0 10@19.0".into(), 2, false));
}

#[test]
fn gradual_chunking_learns_parts_first_and_only_by_chance() {
    let nested = |settings: &str| {
        format!(
            "chunking {{ {settings} }} facts {{ turn {{ n: 0 }} }}
             rule offer {{ when turn {{ n: < 40 }}  not done then suggest whole }}
             rule split {{ when within whole  not local half then suggest part }}
             rule part {{ when within part then add outer half }}
             rule finish {{ when within whole  local half then add done }}
             rule next {{ when ?t = turn {{ n: ?n }}  ?d = done then remove ?d  set ?t {{ n: ?n + 1 }}  print random() }}"
        )
    };
    let runs = ["chance: 1", "bottom-up: true", "chance: 0", "bottom-up: true, chance: 0.2"]
        .map(|settings| ran(&nested(settings)));
    let impasses = runs.each_ref().map(|agent| agent.counts().impasses);
    assert_eq!(impasses[..3], [2, 3, 80]);
    assert!((4..80).contains(&impasses[3]), "{impasses:?}");
    assert!(runs.iter().all(|agent| agent.output() == runs[0].output()));
}

#[test]
fn a_recursion_that_hands_its_results_up_is_learned() {
    let source = "facts { turn { n: 1 } }
        rule pose { when turn { n: < 3 }  not sum then suggest total { to: 3 } }
        rule base { when within total { to: 0 } then add outer sum { is: 0 } }
        rule less { when within total { to: ?n > 0 }  not local sum then suggest total { to: ?n - 1 } }
        rule more { when within total { to: ?n }  local sum { is: ?s }  if ?s + ?n > 0 then add outer sum { is: ?s + ?n } }
        rule say { when ?t = turn { n: ?n }  ?sum = sum { is: ?s } then print ?s  remove ?sum  set ?t { n: ?n + 1 } }";
    assert_eq!(with_chunks(source, ""), ("6 6".into(), 4, false));
}
