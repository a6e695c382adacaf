//! `ask`, and all who can answer it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ruminate::{Agent, Program, Stop};

use crate::support::Folder;

const TWO: &str = r#"
    rule first priority 1 { then print intro  let ?a = ask("Starts?", yes, no)  add car { starts: ?a } }
    rule second { when car { starts: ?a } then print "{?a} {ask("Age?") + 1}" }"#;

/// The questions and the output, in order.
fn converse(agent: &mut Agent, answers: &[&str]) -> String {
    let mut answers = answers.iter();
    agent.echo_answers(true);
    while let Stop::Question(_) = agent.run().into_result().unwrap_or_else(Stop::Question) {
        agent.answer(answers.next().expect("no more questions")).unwrap();
    }
    assert_eq!(answers.next(), None);
    agent.output().join("|")
}

fn agent(rules: &str) -> Agent {
    Program::from_text(rules).unwrap().agent(0)
}

#[test]
fn standard_input_and_a_file_answer_alike() {
    let folder = Folder::with(&[("a.rules", TWO), ("answers", "\u{feff}maybe\r\n YES \r\n41")]);
    for ran in [folder.run_on("run a.rules", "maybe\rYES\r41\r"), folder.run_on("run a.rules --answers answers", "")] {
        assert_eq!((ran.status, &*ran.stdout), (0, "intro\nyes 42\n"));
        assert!(ran.stderr.contains("one of yes, no") && ran.stderr.contains("Age? 41"), "{}", ran.stderr);
    }
    let ran = folder.run_on("run a.rules --json", "no\n");
    assert!(ran.status == 1 && ran.stdout.contains(r#""stop":"error""#) && ran.stderr.contains("the input has ended"));
    assert!(
        folder.run_on("run a.rules --trace", "no\n1\n").stderr.contains(r#"first: ask "Starts?" and hear no; add"#)
    );
}

#[test]
fn only_actions_ask() {
    let error = Program::from_text(r#"rule r { when if ask("a") then halt }"#).unwrap_err();
    assert!(error.to_string().contains("only an action"));
    assert!(Program::from_text(r#"fn f() = ask("a")  facts { a { b: f() } }"#).is_err());
    assert_eq!(converse(&mut agent("fn ask(?x) = ?x  rule r { when if ask(true) then print own }"), &[]), "own");
}

#[test]
fn nothing_before_a_question_happens_twice() {
    let rules = r#"input fn next()
        rule r { then print next()  let ?a = ask("{random()}?")  print next()  print "{?a}{ask("b?", list(p, q))}" }"#;
    let calls = Arc::new(AtomicUsize::new(0));
    let next = move |_: &[_]| Ok((calls.fetch_add(1, Ordering::Relaxed) as i64).into());
    let mut asking = Program::builder().text("a.rules", rules).function("next", next).build().unwrap().agent(0);
    let draw = converse(&mut agent("rule r { then print random() }"), &[]);
    assert_eq!(converse(&mut asking, &["x", "Q"]), format!("0|{draw}? x|1|b? (p/q) q|xq"));
    assert_eq!((asking.counts().cycles, asking.counts().firings), (1, 1));
}

#[test]
fn rules_that_fire_together_ask_in_turn() {
    let rules = r#"rule go { when not done then suggest go }
        rule a { when doing go then print ask("a?") }
        rule b { when doing go then print ask("b?")  add done }"#;
    assert_eq!(converse(&mut agent(rules), &["1", "2"]), "a? 1|1|b? 2|2");
}

#[test]
fn a_holding_rule_asks_only_for_a_match_that_stays() {
    let rules = r#"facts { a }
        rule early { when not c then derive needless { is: ask("early?") } }
        rule b { when a then derive b  print settled }
        rule c { when b then derive c }
        rule first { when c then derive name { is: ask("name?") } }
        rule again { when c  not name then derive other { is: ask("other?") } }
        rule show { when name { is: ?n } then print ?n }"#;
    assert_eq!(converse(&mut agent(rules), &["Ada"]), "settled|name? Ada|Ada");
}

#[test]
fn a_restored_agent_does_not_ask_again() {
    let mut first = agent(r#"rule r { then print hello  print "{ask("a?")} {ask("b?", 1, 2)}" }"#);
    first.run();
    first.answer("x").unwrap();
    first.run();
    let mut restored = first.to_saved().unwrap().restore().unwrap();
    assert_eq!(restored.question(), first.question());
    restored.answer("2.0").unwrap();
    assert_eq!(converse(&mut restored.to_saved().unwrap().restore().unwrap(), &[]), "hello|x 2");
}

#[test]
fn a_subgoal_that_asks_is_never_skipped() {
    let rules = r#"facts { task { n: 1 }  task { n: 2 } }
        rule pose { when ?t = task  not ?t { is: ?_ } then suggest solve { of: ?t }  either solve }
        rule work { when within solve { of: ?t } then set ?t { is: ask("is?") } }
        rule show { when task { is: ?v } then print ?v }"#;
    let mut agent = agent(rules);
    assert_eq!(converse(&mut agent, &["a", "b"]), "is? a|a|is? b|b");
    assert!(agent.learned().is_empty());
}

#[test]
fn back_asks_again_only_what_it_undoes() {
    let folder = Folder::with(&[("a.rules", TWO), ("answers", "yes\n1\n")]);
    let shown = folder.run_on("repl a.rules", "run\nhm\nno\n1\nback\nrun\n2\nwhy car\nback 2\nrun\nyes\n3\n").stdout;
    let lines: Vec<_> = shown.lines().filter(|line| line.starts_with(['S', 'A', 'n', 'y'])).collect();
    let starts = ["hm", "no", "yes"].map(|answer| format!("Starts? (yes/no) {answer}"));
    assert_eq!(lines, [&starts[0], &starts[1], "Age? 1", "no 2", "Age? 2", "no 3", &starts[2], "Age? 3", "yes 4"]);
    assert!(shown.contains(r#"ask "Starts?" and hear no"#), "{shown}");
    let shown = folder.run_on("repl a.rules --answers answers", "run\nback\nrun\n").stdout;
    assert_eq!((shown.matches("Starts?").count(), shown.matches("yes 2").count()), (1, 2), "{shown}");
    assert_eq!(folder.run_on("repl a.rules", "run\n").status, 1);
}

#[test]
fn after_back_what_leads_up_to_a_question_is_printed_again() {
    let shown = Folder::with(&[("a.rules", TWO)]).run_on("repl a.rules", "run\nno\n1\nback 2\nrun\nno\n1\n").stdout;
    assert_eq!(shown.matches("intro\nStarts?").count(), 2, "{shown}");
}

#[test]
fn the_limits_count_through_questions() {
    let rules = r#"facts { at { n: 0 } }
        rule want { when at { n: ?n } then suggest go { from: ?n } }
        rule go { when doing go { from: ?n }  ?at = at then set ?at { n: ?n + ask("Far?") }  print ?n }"#;
    let folder = Folder::with(&[("a.rules", rules)]);
    for limit in ["--decisions 3", "--cycles 6"] {
        let ran = folder.run_on(&format!("run a.rules {limit}"), "1\n".repeat(20));
        assert_eq!((ran.status, &*ran.stdout), (4, "0\n1\n2\n"), "{limit}");
    }
}

#[test]
fn a_question_adds_no_cycle_to_a_rule_that_imagines() {
    let rules = "rule want { when not done then suggest go }  rule go { when doing go then add done }
        rule plan { when ?o = suggested go then let ?n = imagine ?o for 2 until { done }  score ?o by ?n * WEIGHT }";
    let (mut asking, mut told) = (agent(&rules.replace("WEIGHT", "ask(weight)")), agent(&rules.replace("WEIGHT", "2")));
    converse(&mut asking, &["2"]);
    converse(&mut told, &[]);
    assert_eq!(asking.counts(), told.counts());
}

#[test]
fn a_snapshot_holds_the_questions() {
    let folder = Folder::with(&[("a.rules", TWO), ("answers", "yes\n1\n")]);
    assert!(folder.run(&["test", "a.rules"]).stdout.contains("it asks questions"));
    assert_eq!(folder.run(&["test", "a.rules", "--answers", "answers", "--accept"]).status, 0);
    assert!(folder.read("a.snapshot").contains("intro\n  Starts? (yes/no) yes\n  Age? 1\n  yes 2"));
    assert_eq!(folder.run(&["test", "a.rules"]).status, 1);
}
