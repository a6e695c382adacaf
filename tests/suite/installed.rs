//! What someone who has only the binary can do.

use crate::support::{Folder, in_repository};

#[test]
fn the_examples_run_in_an_empty_folder() {
    let folder = Folder::with(&[]);
    let missing = folder.run(&["run", "rules/pitcher.rules"]);
    assert!(missing.status == 1 && missing.stderr.contains("ruminate examples --write"), "{missing:?}");
    assert!(!folder.run(&["run", "mine.rules"]).stderr.contains("examples"));
    assert!(folder.run(&["examples"]).stdout.lines().any(|line| line.starts_with("search.rules ")));
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);

    assert_eq!(folder.run(&["examples", "--write"]).status, 0);
    assert_eq!(folder.run(&["run", "rules/search.rules"]).status, 0);
    assert!(folder.run(&["run", "rules/pitcher.rules", "--trace"]).stderr.contains("dismiss"));
    let nested = "rules/problems/blocks-dead-end.rules";
    assert_eq!(folder.read(nested), std::fs::read_to_string(in_repository(nested)).unwrap());
}

#[test]
fn writing_the_examples_overwrites_nothing() {
    let folder = Folder::with(&[("models/pitcher.rules", "# mine"), ("file", "")]);
    let ran = folder.run(&["examples", "--write", "models"]);
    assert!(ran.status == 0 && ran.stderr.contains("kept your own"), "{ran:?}");
    assert_eq!(folder.read("models/pitcher.rules"), "# mine");
    assert!(folder.path("models/search.rules").exists());
    assert_eq!(folder.run(&["examples", "--write", "file"]).status, 1);
}

#[test]
fn every_shell_gets_completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(Folder::with(&[]).run(&["completions", shell]).stdout.contains("save-learned"), "{shell}");
    }
}
