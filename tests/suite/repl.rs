//! The REPL, driven by scripts.

use std::fs;

use crate::support::{Folder, files_in, in_repository, ruminate, transcript};

fn converse(folder: &Folder, arguments: &[&str], script: &str) -> (i32, String) {
    let mut command = ruminate();
    command.current_dir(folder.path("")).arg("repl").args(arguments);
    transcript(command, script)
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
fn back_reaches_a_bounded_number_of_changes() {
    let script = "add note\n".repeat(150) + "back 1000\nfacts let ?n = count { note }";
    let (_, shown) = converse(&Folder::with(&[]), &[], &script);
    assert_eq!(shown, "back at cycle 0, the earliest that is still kept\n?n = 51\n");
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
