//! The REPL, driven by scripts.

use std::fs;

use crate::support::{Folder, files_in, in_repository, ruminate, transcript};

fn converse(folder: &Folder, arguments: &[&str], script: &str) -> (i32, String) {
    let mut command = ruminate();
    command.current_dir(folder.path("")).arg("repl").args(arguments);
    transcript(command, script)
}

#[test]
fn operators_are_listed_after_a_limit_has_cut_matching_short() {
    let rules = "facts { a { n: 1 }  b }
        rule low priority ?n { when a { n: ?n }  b then suggest p }
        rule high priority 2 { when a then suggest q }
        rule go { when ?b = b then remove ?b  for ?i in range(0, 40) { add c } }
        rule many { when c  c  c then derive d }";
    let folder = Folder::with(&[("m.rules", rules)]);
    let (_, shown) = converse(&folder, &["m.rules", "--limit", "matches=200"], "run\noperators\n");
    assert!(shown.contains("stop: limit") && shown.ends_with("so the choice is q\n"), "{shown}");
}

/// A script's first line is a comment that holds the command line.
#[test]
fn transcripts() {
    let folder =
        Folder::with(&[("rules/pitcher.rules", &fs::read_to_string(in_repository("rules/pitcher.rules")).unwrap())]);
    for model in ["rules", "soar"].into_iter().flat_map(|ending| files_in("tests/fixtures/repl", ending)) {
        fs::copy(&model, folder.path(model.file_name().unwrap())).unwrap();
    }
    for path in files_in("tests/fixtures/repl", "txt") {
        let (name, script) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let arguments: Vec<_> = script.lines().next().unwrap().split(' ').skip(2).chain(["--echo"]).collect();
        let (status, shown) = converse(&folder, &arguments, &script);
        insta::assert_snapshot!(name, format!("{shown}[exit status {status}]"), name);
    }
}

#[test]
fn a_script_gets_no_prompts_and_no_colour() {
    let script = "\u{feff}print 1\r\n\r\nrule r {\r\n then print 2 }\r\nrun\r\nquit\r\nprint 3";
    let (status, shown) = converse(&Folder::with(&[]), &[], script);
    assert_eq!(
        (status, shown.as_str()),
        (0, "1\ndefined rule r\n2\nstop: quiet, after 1 cycle, 0 decisions and 0 impasses\n")
    );
}

const WALK: &str = r#"
    facts { walk { step: 0, at: 0 } }
    rule stroll {
      when ?w = walk { step: ?n < 2600, at: ?at }
      then set ?w { step: ?n + 1, at: ?at + random-int(-9, 9) }
    }
    rule milestone priority 1 {
      when walk { step: ?n, at: ?at }  if ?n % 500 == 0
      then learn rule "passed-{?n}" { when walk { step: 2600 } then print "{?n}: {?at}" }
    }"#;

#[test]
fn going_back_and_forward_again_gives_the_same_run() {
    let folder = Folder::with(&[("walk.rules", WALK)]);
    let after = |script: &str| {
        let (_, shown) =
            converse(&folder, &["walk.rules", "--seed", "7"], &format!("{script}\nprint mark\nlearned\nrun\nfacts"));
        shown.split_once("mark\n").unwrap().1.to_owned()
    };
    let straight = after("step 1234");
    assert!(straight.contains("passed-1000") && straight.contains("2500: "), "{straight}");
    assert_eq!(after("run\nback 1378"), straight);
    assert_eq!(after("run\nrun\nback 5\nadd noise { n: random() }\nstep\nback 1000\nback 375"), straight);
}

#[test]
fn back_reaches_any_change() {
    let (folder, count) = (Folder::with(&[]), "facts let ?n = count { note }");
    let notes = "add note { n: random() }\nwhen absent then halt\nrun\n".repeat(1200);
    let (_, shown) = converse(&folder, &[], &format!("{notes}print mark\nback 701\n{count}\nback 9000\n{count}"));
    let answers: Vec<_> = shown.split_once("mark\n").unwrap().1.lines().collect();
    assert_eq!(answers, ["back at cycle 0", "?n = 500", "back at cycle 0, where the session began", "?n = 0"]);
}

#[test]
fn an_action_that_fails_leaves_no_trace() {
    let folder = Folder::with(&[]);
    let last_line = |script: &str| converse(&folder, &[], script).1.lines().last().unwrap().to_owned();
    assert_eq!(
        last_line("print random()\nprint random() / 0\nprint random()"),
        last_line("print random()\nprint random()")
    );
}

#[test]
fn going_back_does_not_read_a_used_file_again() {
    let folder = Folder::with(&[("part.rules", "facts { part }")]);
    let script = "use \"part.rules\"\nadd note\nadd other\nback\nfacts\nback 2\nfacts";
    let shown = converse(&folder, &[], script).1;
    assert_eq!(shown, "back at cycle 0\npart\nnote\nback at cycle 0\nno facts\n");
}

#[test]
fn reset_works_the_facts_out_from_the_definitions_that_were_typed() {
    let model = "param a = 1  param b = $a * 10  fn f(?x) = ?x  facts { m { b: $b, f: f(3) } }";
    let script = "facts { typed { a: $a } }\nparam a = $a + 1\nfn f(?x) = -?x\nreset\nreset\nprint $a\nfacts";
    let (status, shown) = converse(&Folder::with(&[("m.rules", model)]), &["m.rules", "--set", "a=4"], script);
    assert_eq!((status, shown.lines().skip(2).collect()), (0, vec!["5", "m { b: 50, f: -3 }", "typed { a: 5 }"]));
}

#[test]
fn a_rule_that_is_typed_again_stays_in_its_module() {
    let model = "module first { rule check { then print check } }  module last { rule ship { then print ship } }";
    let script = "rule ship { then print post }\nrun\nreset\nrun";
    let (_, shown) = converse(&Folder::with(&[("a.rules", model)]), &["a.rules"], script);
    assert_eq!(shown.matches("check\npost\n").count(), 2, "{shown}");
}

#[test]
fn the_memory_file_gets_the_state_in_which_the_session_ends() {
    let folder = Folder::with(&[("m.rules", "frame me { n: 0 }")]);
    for (script, expected) in [("remember me { n: 1 }\nreload\nback", 1), ("remember me { n: 2 }\nreset", 1)] {
        assert_eq!(converse(&folder, &["m.rules", "--memory", "m.db"], script).0, 0);
        let frames = converse(&folder, &["--memory", "m.db"], "frames").1;
        assert_eq!(frames, format!("frame me {{ n: {expected} }}\n"));
    }
}

#[test]
fn memory_carries_what_was_learned_to_the_next_session() {
    let (folder, pitcher) = (Folder::with(&[]), in_repository("rules/pitcher.rules"));
    let arguments = [pitcher.to_str().unwrap(), "--memory", "pitcher.db"];
    assert_eq!(converse(&folder, &arguments, "run\nreset\nrun\nback\nrun").0, 0);
    let (_, shown) = converse(&folder, &arguments, "run\nwhy dismiss-throw-fastball");
    assert!(shown.contains("and 0 impasses") && shown.contains("episode last-meeting: did throw-fastball"), "{shown}");
}

#[test]
fn graphs_escape_what_users_wrote() {
    let model = r#"
        facts { ?a = "say \"hi\"" { text: "a\\l <b>&amp;\n\{c} -> d;", next: { back: ?a } } }
        rule "odd \"rule\"" { when "say \"hi\"" { text: ?t } then derive heard { text: ?t } }"#;
    let folder = Folder::with(&[("odd.rules", model)]);
    assert_eq!(converse(&folder, &["odd.rules"], "graph world.dot\ngraph \"a chain.dot\" why heard").0, 0);
    insta::assert_snapshot!(folder.read("world.dot") + &folder.read("a chain.dot"));
}
