use super::generate::{Generator, PRELUDE};
use super::round_trip::bare;
use super::{Session, render, transcript};
use crate::program::Limits;
use crate::syntax::format;

fn tidy(text: &str) -> String {
    format("test.rules", text, &Limits::default()).unwrap_or_else(|errors| panic!("{text}\n{}", render(&errors)))
}

#[test]
fn layout() {
    let twice = |text: &str| {
        let once = tidy(text);
        assert_eq!(tidy(&once), once);
        once
    };
    insta::assert_snapshot!(transcript(include_str!("cases/untidy.txt"), twice));
}

#[test]
fn formatting_is_idempotent_and_keeps_meaning_and_comments() {
    let comments =
        |text: &str| text.lines().filter_map(|line| Some(line.split_once("#!")?.1.to_owned())).collect::<Vec<_>>();
    let mut session = Session::new();
    session.load(PRELUDE).unwrap();
    for seed in 0..400 {
        let text = Generator::new(seed).untidy_rule();
        let formatted = tidy(&text);
        assert_eq!(tidy(&formatted), formatted, "seed {seed}:\n{text}");
        assert_eq!(comments(&formatted), comments(&text), "seed {seed}");
        assert_eq!(
            session.generated_rule(&formatted).map(bare),
            session.generated_rule(&text).map(bare),
            "seed {seed}"
        );
    }
}

#[test]
fn a_file_with_no_declarations_keeps_its_comments() {
    assert_eq!(tidy(" \n\n"), "");
    assert_eq!(tidy("\n  # only this"), "# only this\n");
}
