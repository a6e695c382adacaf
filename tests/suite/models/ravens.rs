use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use ruminate::{Agent, Stop};

use super::{failure, lessons, model, number, run};
use crate::support::in_repository;

/// The facts of a problem in the notation of `tests/fixtures/matrices.txt`, and the number of its answer.
fn expand(matrix: &str, options: &str) -> (String, i64) {
    let (given, options): (Vec<_>, Vec<_>) = (matrix.split('|').collect(), options.split('|').collect());
    let layout = if given.len() == 3 { "2x2" } else { "3x3" };
    let mut lines = vec![format!("problem {{ layout: \"{layout}\" }}")];
    for (name, figure) in ('A'..).zip(given) {
        lines.extend(objects(&name.to_string(), figure));
    }
    for (name, figure) in (1..).zip(&options) {
        lines.push(format!("option {{ figure: {name} }}"));
        lines.extend(objects(&name.to_string(), &figure.replace('*', "")));
    }
    let answer = options.iter().position(|figure| figure.contains('*')).unwrap();
    (format!("facts {{\n{}\n}}", lines.join("\n")), answer as i64 + 1)
}

fn objects(figure: &str, description: &str) -> Vec<String> {
    let joints = [('>', "inside"), (',', "left-of"), ('/', "above")];
    let (joint, relation) = joints.into_iter().find(|&(joint, _)| description.contains(joint)).unwrap_or(joints[0]);
    let mut parts: Vec<_> = description.split(joint).collect();
    if joint == '>' {
        parts.reverse();
    }
    let object = |(index, part): (usize, &&str)| {
        let mut words = part.split_whitespace();
        let mut slots = vec![format!("figure: {figure}, shape: {}", words.next().unwrap())];
        slots.extend(words.map(|word| word.replace('=', ": ").replace('+', ", ")));
        slots.extend((index + 1..parts.len()).map(|other| format!("{relation}: ?o{figure}_{other}")));
        format!("?o{figure}_{index} = object {{ {} }}", slots.join(", "))
    };
    parts.iter().enumerate().map(object).collect()
}

/// Each problem's title, facts and answer.
fn own_problems() -> Vec<(String, String, i64)> {
    let text = fs::read_to_string(in_repository("tests/fixtures/matrices.txt")).unwrap();
    let problem = |paragraph: &str| {
        let (title, figures) = paragraph.split_once('\n').unwrap();
        let (matrix, options) = figures.split_once('?').unwrap();
        let (facts, answer) = expand(matrix, options);
        (title.to_owned(), facts, answer)
    };
    text.split("\n\n").skip(1).map(problem).collect()
}

/// The agent, its answer, and the options' scores when it chose.
fn solve(problem: &str, learned: &str) -> (Agent, i64, Vec<(i64, f64)>) {
    let program = model("ravens").text("problem", problem).text("learned", learned).build().unwrap();
    assert!(program.warnings().is_empty(), "{:?}", program.warnings());
    let mut agent = program.into_agent(0);
    assert!(agent.run_to_decision().is_none());
    let mut scores: Vec<_> = agent.operators().iter().map(|one| (number(&one.fact, "figure"), one.score)).collect();
    scores.sort_by_key(|&(figure, _)| figure);
    assert!(matches!(agent.run(), Stop::Halted));
    let [row] = agent.reports() else { panic!("{:?}", agent.reports()) };
    let answer = number(row, "answer");
    (agent, answer, scores)
}

/// Whether this option scores more than every other.
fn wins(answer: i64, scores: &[(i64, f64)]) -> bool {
    let own = scores.iter().find(|&&(figure, _)| figure == answer).unwrap().1;
    scores.iter().all(|&(figure, score)| figure == answer || score < own)
}

/// The same problem, with its facts in another order and its objects renamed.
fn disguised(problem: &str, runner: &mut TestRunner) -> String {
    let facts: Vec<_> = problem.lines().filter(|line| line.contains(':') && !line.starts_with('#')).collect();
    let shuffled = Just(facts).prop_shuffle().new_tree(runner).unwrap().current();
    format!("facts {{\n{}\n}}", shuffled.join("\n").replace("?o", "?thing"))
}

#[test]
fn it_solves_problems_of_every_kind() {
    let problems = own_problems();
    let is_missed = |(_, problem, answer): &&(String, String, i64)| {
        let (_, reported, scores) = solve(problem, "");
        reported != *answer || !wins(*answer, &scores)
    };
    let missed: Vec<_> = problems.iter().filter(is_missed).map(|(title, ..)| title).collect();
    assert!(missed.is_empty() && problems.len() > 20, "{missed:?}");
}

#[test]
fn the_scores_do_not_depend_on_the_order_or_names_of_objects() {
    let mut runner = TestRunner::deterministic();
    for (title, problem, _) in own_problems().into_iter().step_by(4) {
        assert_eq!(solve(&problem, "").2, solve(&disguised(&problem, &mut runner), "").2, "{title}");
    }
}

#[test]
fn a_rule_induced_from_one_problem_settles_another() {
    let sample = |name| fs::read_to_string(in_repository(format!("rules/problems/ravens-{name}.rules"))).unwrap();
    let (agent, answer, _) = solve(&sample("new-shape"), "");
    assert_eq!((answer, agent.learned()[0].name.as_str()), (3, "shape-star-becomes-heart"));

    let (_, guess, scores) = solve(&sample("open-question"), "");
    assert!(!wins(guess, &scores));
    let (_, answer, scores) = solve(&sample("open-question"), &lessons(&agent));
    assert!(answer == 4 && wins(answer, &scores));
}

#[test]
fn a_problem_that_is_missing_or_of_another_layout_is_refused() {
    for problem in ["", "facts { problem { layout: \"4x4\" }  option { figure: 1 }  object { figure: A } }"] {
        assert!(failure(run(model("ravens").text("problem", problem), 0).1).contains("needs a layout"));
    }
}

#[test]
#[ignore = "needs the course's problems: set RUMINATE_DATA"]
fn it_solves_the_courses_problems_in_any_order_and_with_all_that_it_has_learned() {
    let folder = PathBuf::from(std::env::var_os("RUMINATE_DATA").expect("RUMINATE_DATA is not set")).join("ravens");
    let read = |name: &str| fs::read_to_string(folder.join(Path::new(name))).unwrap();
    let (mut runner, mut learned, mut solved) = (TestRunner::deterministic(), String::new(), 0);
    for (name, answer) in read("answers.tsv").lines().skip(1).filter_map(|line| line.split_once('\t')) {
        let problem = read(&format!("{name}.rules"));
        let (_, reported, scores) = solve(&problem, "");
        assert!(reported.to_string() == answer && wins(reported, &scores), "{name}: {scores:?}");
        assert_eq!(solve(&disguised(&problem, &mut runner), "").2, scores, "{name}");
        let (agent, with_experience, _) = solve(&problem, &learned);
        assert_eq!(with_experience, reported, "{name}");
        learned += &lessons(&agent);
        solved += 1;
    }
    assert_eq!(solved, 44);
}
