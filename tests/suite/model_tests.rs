//! `ruminate test`, and through it every model in `rules/`.

use crate::support::{Folder, Ran, ruminate};

const GREETER: &str = "param name = world\nrule greet { then print \"hello, {$name}\" }\n";

#[test]
fn every_model_matches_its_snapshot() {
    let ran = Ran::of(ruminate().args(["test", "rules"]));
    assert_eq!(ran.status, 0, "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn a_missing_or_different_snapshot_fails_until_it_is_accepted() {
    let folder = Folder::with(&[("greet.rules", GREETER)]);
    let missing = folder.run(&["test", "."]);
    assert!(missing.status == 1 && missing.stdout.contains("there is no ./greet.snapshot"), "{missing:?}");
    assert!(!folder.path("greet.snapshot").exists());
    assert_eq!(folder.run(&["test", ".", "--accept"]).status, 0);
    folder.write("greet.snapshot", &folder.read("greet.snapshot").replace('\n', "\r\n"));
    assert_eq!(folder.run(&["test", "."]).status, 0);

    folder.write("greet.rules", &GREETER.replace("world", "moon"));
    let changed = folder.run(&["test", "."]);
    assert!(changed.status == 1 && changed.stdout.contains("-  hello, world\n+  hello, moon\n"), "{changed:?}");
}

#[test]
fn comments_ask_for_runs_with_paths_from_the_models_folder() {
    let model = "# test: --set 'name=big world'\n# test: more/extra.rules --facts who=more/people.csv\n";
    let extra = "rule list { when who { name: ?name } then report { name: ?name } }";
    let folder = Folder::with(&[
        ("deep/greet.rules", &format!("{model}{GREETER}")),
        ("deep/more/extra.rules", extra),
        ("deep/more/people.csv", "name\nAda\n"),
    ]);
    let ran = folder.run(&["test", "deep", "--accept"]);
    assert!(ran.stdout.ends_with("1 accepted, 1 skipped\n"), "{ran:?}");
    insta::assert_snapshot!(folder.read("deep/greet.snapshot"));
}

#[test]
fn files_that_are_not_models_are_skipped() {
    let folder = Folder::with(&[
        ("a-library.rules", "rule greet { when guest { name: ?n } then print \"{$greeting}, {?n}\" }"),
        ("data.rules", "facts { guest { name: Ada } }"),
        ("hosted.rules", "input fn now()\nrule tell { then print now() }"),
        ("model.rules", "use \"a-library.rules\"\nuse \"data.rules\"\nparam greeting = hello"),
        ("slow.rules", "# test: none, as it takes an hour\nrule wait { then halt }"),
    ]);
    insta::assert_snapshot!(folder.run(&["test", ".", "--accept"]).stdout);
    assert_eq!(folder.run(&["test", "data.rules"]).stderr, "error: there was no model to test\n");
}

#[test]
fn a_model_that_cannot_be_run_is_never_accepted() {
    for model in ["rule broken {", "# test: --sed 3\nrule fine { then halt }", "# test: 'open\nrule fine { then halt }"]
    {
        let folder = Folder::with(&[("model.rules", model)]);
        let ran = folder.run(&["test", "model.rules", "--accept"]);
        assert!(ran.status == 1 && ran.stdout.contains("error: "), "{ran:?}");
        assert!(!folder.path("model.snapshot").exists());
    }
}

#[test]
fn a_snapshot_tells_of_retired_rules_and_of_a_bad_end() {
    let source = r#"
        facts { sky { is: grey } }
        episode once { facts { sky { is: grey } } did walk outcome 1 }
        rule consider { when not out then suggest walk  suggest drive }
        rule go { when doing walk then add out  outcome -1 "soaked"  fail "it rained" }"#;
    insta::assert_snapshot!(ruminate::Program::from_text(source).unwrap().snapshot(0));
}
