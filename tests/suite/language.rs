//! `ruminate fmt`, and the warnings of `ruminate check`.

use std::fs;
use std::path::{Path, PathBuf};

use ruminate::Program;

use crate::support::{Folder, Ran, in_repository, ruminate};

const UNTIDY: &str = "rule stop{then halt} # now\n";
const TIDY: &str = "rule stop { then halt } # now\n";

#[test]
fn a_no_break_space_parts_the_words_of_an_expression_in_a_string() {
    let source = r#"rule r { then print "a_{max(1,_2)_+_1}_{upper("b_c")}" }"#.replace('_', "\u{a0}");
    for source in [ruminate::format_source(&source).unwrap(), source] {
        let mut agent = Program::from_text(source).unwrap().agent(0);
        agent.run();
        assert_eq!(agent.output(), ["a_3_B_C".replace('_', "\u{a0}")]);
    }
}

#[test]
fn fmt_rewrites_the_rule_files_of_a_folder() {
    let windows = |text: &str| text.replace('\n', "\r\n");
    let folder = Folder::with(&[("a.rules", UNTIDY), ("deep/b.rules", &windows(UNTIDY)), ("notes.txt", UNTIDY)]);
    let checked = folder.run(&["fmt", "--check", "."]);
    assert_eq!((checked.status, checked.stderr.lines().count(), folder.read("a.rules")), (1, 2, UNTIDY.to_owned()));
    assert_eq!(folder.run(&["fmt", "."]).status, 0);
    assert_eq!(["a.rules", "deep/b.rules", "notes.txt"].map(|name| folder.read(name)), [TIDY, &windows(TIDY), UNTIDY]);
    let checked = folder.run(&["fmt", "--check", "."]);
    assert_eq!((checked.status, checked.stderr.as_str()), (0, ""));
}

#[test]
fn fmt_leaves_what_it_cannot_parse_and_goes_on() {
    let broken = "rule a{then halt}\nrule b { then";
    let folder = Folder::with(&[("a.rules", broken), ("b.soar", "sp {"), ("c.rules", UNTIDY)]);
    let ran = folder.run(&["fmt", "missing.rules", "a.rules", "b.soar", "c.rules"]);
    assert_eq!(ran.status, 1);
    for expected in ["missing.rules", "a.rules:2:8", "Soar's language"] {
        assert!(ran.stderr.contains(expected), "{}", ran.stderr);
    }
    assert_eq!(["a.rules", "b.soar", "c.rules"].map(|name| folder.read(name)), [broken, "sp {", TIDY]);
}

#[test]
fn only_check_is_fussy() {
    let folder = Folder::with(&[(
        "a.rules",
        "facts { bell { size: 1 } } rule ring { when bell { size: ?s } not bel then halt }",
    )]);
    let warnings = |command| {
        let ran = folder.run(&[command, "a.rules"]);
        (ran.status, ran.stderr.contains("did you mean `bell`?"), ran.stderr.contains("`?s` is used only once"))
    };
    assert_eq!([warnings("run"), warnings("check")], [(0, true, false), (0, true, true)]);
}

#[test]
fn check_takes_each_file_of_a_folder_as_a_program_unless_another_uses_it() {
    let main = ("all/main.rules", "use \"parts/part.rules\" param size = 1");
    let part = ("all/parts/part.rules", "rule show { when bel then print $size }");
    let other = ("all/other.rules", "rule show { then print 2 }");
    let ran = Folder::with(&[main, part, other]).run(&["check", "all"]);
    assert_eq!((ran.status, ran.stderr.matches("warning:").count()), (0, 1), "{}", ran.stderr);

    let folder = Folder::with(&[main, part, ("all/broken.rules", "rule {"), ("none/notes.txt", "")]);
    for (path, cause) in [("all", "broken.rules:1:6"), ("none", "has no `.rules` or `.soar` files")] {
        let ran = folder.run(&["check", path]);
        assert!(ran.status == 1 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn a_soar_agent_is_warned_only_of_what_neither_it_nor_the_architecture_supplies() {
    let agent = "sp {make (state <s> ^superstate nil) --> (<s> ^colour red)}
        sp {test (state <s> ^color red ^io.input-link.reading <r> -^impasse) --> (halt)}";
    let stderr = Folder::with(&[("a.soar", agent)]).run(&["check", "a.soar"]).stderr;
    assert!(stderr.contains("did you mean `colour`?") && stderr.matches("warning:").count() == 1, "{stderr}");
}

#[test]
fn the_models_are_formatted() {
    let ran = Ran::of(ruminate().args(["fmt", "--check", "rules"]));
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""), "run `ruminate fmt rules`");
}

fn rule_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rule_files(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|ending| ending == "rules").then(|| path.to_owned())),
    }
}

/// A file that another uses is checked as part of that one.
#[test]
fn the_models_draw_no_warning() {
    let files = rule_files(&in_repository("rules"));
    let mut used = Vec::new();
    for file in &files {
        let text = fs::read_to_string(file).unwrap();
        let names = text.lines().filter_map(|line| line.strip_prefix("use ")?.split('"').nth(1));
        used.extend(names.map(|name| file.with_file_name(name).canonicalize().unwrap()));
    }
    let programs: Vec<_> = files.iter().filter(|file| !used.contains(&file.canonicalize().unwrap())).collect();
    assert!(!programs.is_empty());
    for file in programs {
        let warnings: Vec<_> = Program::builder().file(file).check().unwrap().iter().map(ToString::to_string).collect();
        assert!(warnings.is_empty(), "{}", warnings.join("\n"));
    }
}

#[test]
fn check_warns_of_a_slot_that_is_worked_out_from_itself_for_ever() {
    let warnings = |bound: &str| {
        let rule = format!(
            "frame me {{ n: 1 }}  rule r {{ when known me {{ n: ?n {bound} }} then remember me {{ n: ?n + 1 }} }}"
        );
        ruminate::Program::builder().text("m.rules", rule).check().unwrap().len()
    };
    assert_eq!((warnings(""), warnings("< 9")), (1, 0));
}
