//! An output never destroys other work.

use std::fs;

use crate::support::Folder;

/// Learns a rule named after `$word`, and reports it.
const MODEL: &str = r#"
    param word = one
    param divisor = 1
    input cue
    rule teach { when let ?w = $word then learn rule "knows {?w}" { when cue then print ?w }  report { n: 6 / $divisor } }"#;

fn folder() -> Folder {
    Folder::with(&[("m.rules", MODEL), ("cue.rules", "facts { cue }")])
}

fn succeeds(folder: &Folder, words: &str) -> String {
    let ran = folder.run(&words.split(' ').collect::<Vec<_>>());
    assert_eq!(ran.status, 0, "{words}: {ran:?}");
    ran.stdout
}

/// The names of the rules that a file would load.
fn rules_in(folder: &Folder, name: &str) -> Vec<String> {
    let program = ruminate::Program::from_file(folder.path(name)).unwrap();
    program.rule_names().map(str::to_owned).collect()
}

fn names_in(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path("")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn each_output_replaces_only_its_own_kind() {
    let folder = folder();
    folder.write("mine.rules", "rule mine { then print precious }\n");
    folder.write("tidy.rules", "rule mine {\n  then\n    print precious\n}\n");
    folder.write("people.csv", "run,score\n1,5\n");
    folder.write("drawn.svg", "<svg width=\"9\"></svg>\n");
    succeeds(&folder, "run m.rules --memory m.db");
    succeeds(&folder, "sweep m.rules --vary divisor=1,2,3 --csv input.csv");
    succeeds(&folder, "sweep m.rules --shard 1/1 --csv shard.csv");
    let write = |command: &str, path: &str| match command.strip_prefix("repl ") {
        Some(typed) => {
            let mut repl = crate::support::ruminate();
            repl.current_dir(folder.path("")).args(["repl", "m.rules"]);
            crate::support::transcript(repl, &format!("{typed} {path}")).0
        }
        None => folder.run(&command.split(' ').chain([path]).collect::<Vec<_>>()).status,
    };
    let commands = [
        ("run m.rules --save-learned", "learned"),
        ("sweep m.rules --csv", "rows"),
        ("sweep m.rules --jsonl", "rows"),
        ("merge shard.csv --csv", "rows"),
        ("summarize input.csv --mean n --csv", "results"),
        ("fit input.csv --by divisor --mean n --csv", "results"),
        ("plot input.csv --by divisor --mean n --svg", "figure"),
        ("repl save", "agent"),
        ("repl graph", "graph"),
    ];
    for (command, own) in commands {
        assert_eq!([write(command, own), write(command, own)], [0, 0], "{command}");
    }
    for (command, own) in commands {
        let others = commands.iter().map(|other| other.1).filter(|other| *other != own);
        for other in others.chain(["mine.rules", "tidy.rules", "people.csv", "drawn.svg", "m.db"]) {
            let before = fs::read(folder.path(other)).unwrap();
            assert_eq!(write(command, other), 1, "{command} {other}");
            assert!(fs::read(folder.path(other)).unwrap() == before, "{command} {other}");
        }
    }
}

#[test]
#[cfg(unix)]
fn an_input_is_known_through_a_hard_link() {
    let folder = folder();
    succeeds(&folder, "sweep m.rules --csv old.csv");
    fs::hard_link(folder.path("old.csv"), folder.path("link.csv")).unwrap();
    let ran = folder.run(&["sweep", "m.rules", "--facts", "old.csv", "--csv", "link.csv"]);
    assert!(ran.status == 1 && ran.stderr.contains("it is also an input"), "{ran:?}");
}

#[test]
fn learned_rules_add_up_while_the_agent_still_has_them() {
    for carrier in ["--memory m.db", "l.rules"] {
        let folder = folder();
        folder.write("l.rules", "");
        for word in ["one", "one", "two"] {
            succeeds(&folder, &format!("run m.rules {carrier} --save-learned l.rules --set word={word}"));
        }
        assert_eq!(rules_in(&folder, "l.rules"), ["knows one", "knows two"], "{carrier}");
    }
}

#[test]
fn an_unrelated_run_leaves_earlier_rules_as_comments_and_a_fruitless_one_leaves_them_alone() {
    let folder = folder();
    succeeds(&folder, "run m.rules --save-learned l.rules");
    let first = folder.read("l.rules");
    succeeds(&folder, "run cue.rules --save-learned l.rules");
    assert_eq!(folder.run(&["run", "m.rules", "--save-learned", "l.rules", "--set", "divisor=0"]).status, 1);
    succeeds(&folder, "run m.rules --save-learned l.rules");
    assert_eq!(folder.read("l.rules"), first);
    for word in ["two", "three"] {
        succeeds(&folder, &format!("run m.rules --save-learned l.rules --set word={word}"));
        assert_eq!(rules_in(&folder, "l.rules"), [format!("knows {word}")]);
    }
    assert!(folder.read("l.rules").replace("#~ ", "").starts_with(&first));
}

#[test]
fn a_loaded_file_keeps_its_bytes() {
    let (folder, own) = (folder(), "\u{feff}# Cafe\u{301}\r\nrule mine { when cue then halt }\r\n");
    folder.write("l.rules", own);
    succeeds(&folder, "run m.rules l.rules --save-learned l.rules");
    let added = folder.read("l.rules").strip_prefix(own).unwrap().to_owned();
    assert!(added.starts_with("\r\nrule \"knows one\" {\r\n"), "{added}");
}

#[test]
fn a_sweep_that_gives_only_errors_leaves_the_old_table() {
    let folder = folder();
    succeeds(&folder, "sweep m.rules --csv t.csv");
    let old = folder.read("t.csv");
    let ran = folder.run(&["sweep", "m.rules", "--csv", "t.csv", "--set", "divisor=0"]);
    assert!(ran.status == 1 && ran.stderr.contains("t.csv.partial"), "{ran:?}");
    assert_eq!(folder.read("t.csv"), old);
    assert!(folder.read("t.csv.partial").contains(",error"));
    succeeds(&folder, "sweep m.rules --csv t.csv --vary divisor=0,2");
    assert_eq!(folder.read("t.csv").lines().count(), 3);
}

#[test]
fn runs_that_all_reach_a_limit_replace_only_others_that_did() {
    let counter = "facts { at { n: 0 } }  rule count { when ?at = at { n: ?n < 9 } then set ?at { n: ?n + 1 } }";
    let folder = Folder::with(&[("m.rules", counter)]);
    for sweep in ["--cycles 2", "--cycles 3", "--runs 2"] {
        succeeds(&folder, &format!("sweep m.rules --csv t.csv {sweep}"));
    }
    let old = folder.read("t.csv");
    assert_eq!(folder.run_on("sweep m.rules --csv t.csv --cycles 2", "").status, 1);
    assert_eq!(folder.read("t.csv"), old);
    assert!(folder.read("t.csv.partial").contains(",limit"));
}

#[test]
fn a_shard_that_failed_is_not_merged_from_an_earlier_sweep() {
    let folder = folder();
    succeeds(&folder, "sweep m.rules --shard 1/1 --csv t.csv");
    assert_eq!(folder.run(&["sweep", "m.rules", "--shard", "1/1", "--csv", "t.csv", "--set", "divisor=0"]).status, 1);
    assert!(folder.run(&["merge", "t.csv"]).stderr.contains("not a finished shard"));
    fs::rename(folder.path("t.csv.receipt.old"), folder.path("t.csv.receipt")).unwrap();
    assert_eq!(succeeds(&folder, "merge t.csv"), folder.read("t.csv"));
}

/// A write past the limit on the size of a file kills the process.
#[test]
#[cfg(target_os = "linux")]
fn a_killed_save_leaves_the_old_file_and_no_litter() {
    let folder = folder();
    succeeds(&folder, "run m.rules --save-learned l.rules");
    succeeds(&folder, "sweep m.rules --csv t.csv");
    let state = || (names_in(&folder), folder.read("l.rules"), folder.read("t.csv"));
    let before = state();
    for words in ["run m.rules --set word=two --save-learned l.rules", "sweep m.rules --csv t.csv"] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", "ulimit -c 0; ulimit -f 0; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_ruminate")]);
        let killed = shell.args(words.split(' ')).current_dir(folder.path("")).output().unwrap();
        assert_eq!(killed.status.code(), None, "{killed:?}");
        assert_eq!(state(), before);
    }
}
