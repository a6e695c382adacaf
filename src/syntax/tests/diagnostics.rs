use super::{Session, render, transcript};
use crate::program::{lint, review};
use crate::syntax::load;
use crate::text::Origin;

fn errors(source: &str) -> String {
    Session::new().load(source).expect_err(source)
}

fn warnings(source: &str) -> String {
    let mut session = Session::new();
    let text = [Origin::Text { name: "test.rules".to_owned(), text: source.to_owned() }];
    let (declarations, own) = load(&text, &[], &mut session.vocabulary, &mut session.symbols, &session.limits).unwrap();
    let rules: Vec<_> = declarations.rules.iter().collect();
    render(&own)
        + &[lint, review]
            .map(|check| render(&check(&rules, &declarations, &session.vocabulary, &session.symbols)))
            .concat()
}

#[test]
fn syntax_errors() {
    insta::assert_snapshot!(transcript(include_str!("cases/syntax-errors.txt"), errors));
}

#[test]
fn errors_of_meaning() {
    insta::assert_snapshot!(transcript(include_str!("cases/errors-of-meaning.txt"), errors));
}

#[test]
fn doubtful_programs() {
    insta::assert_snapshot!(transcript(include_str!("cases/doubtful.txt"), warnings));
}

#[test]
fn sound_programs_draw_no_warning() {
    for case in include_str!("cases/sound.txt").split("=== ").skip(1) {
        let (title, source) = case.split_once('\n').unwrap();
        assert_eq!(warnings(source), "", "{title}");
    }
}

#[test]
fn floods_of_errors_and_warnings_are_cut_short() {
    let rules =
        |action: &str| (0..500).map(|n| format!("rule r{n} {{ when k{n} then {action} }}\n")).collect::<String>();
    assert!(errors(&rules("print ?x")).ends_with("error: stopped after 30 errors\n"));
    assert!(warnings(&rules("halt")).ends_with("warning: 460 more warnings are not shown\n"));
}
