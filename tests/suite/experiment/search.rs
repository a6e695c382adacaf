use ruminate::experiment::{Axis, Format, Query, Sweep};
use ruminate::{Datum, Fact, Program, ProgramBuilder};

const MODEL: &str = include_str!("../../../rules/search.rules");

fn model() -> ProgramBuilder {
    Program::builder().text("search.rules", MODEL)
}

/// The report of an episode whose parameters leave nothing to chance.
fn forced(parameters: &[(&str, f64)]) -> Fact {
    let program = parameters.iter().fold(model(), |model, &(name, value)| model.set(name, value)).build().unwrap();
    let mut agent = program.agent(0);
    assert_eq!(agent.run().name(), "halted");
    agent.reports()[0].clone()
}

#[track_caller]
fn assert_ends(report: &Fact, stop: &str, [depth, seconds, fuzziness]: [i32; 3]) {
    let found = ["stop", "depth", "seconds", "fuzziness"].map(|name| report.get(name).unwrap().clone());
    assert_eq!(found, [Datum::from(stop), depth.into(), seconds.into(), fuzziness.into()]);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "80,000 episodes take minutes unless optimised")]
fn the_means_are_those_of_the_exact_solution() {
    assert_exact_means(10_000);
}

#[test]
fn a_small_sample_is_near_the_exact_solution() {
    assert_exact_means(250);
}

fn assert_exact_means(episodes: u32) {
    let mut table = csv::Reader::from_reader(include_str!("../../fixtures/search-expected.csv").as_bytes());
    let expected: Vec<(i32, String, f64, f64)> = table.deserialize().map(Result::unwrap).collect();
    let sizes = expected.iter().filter(|row| row.1 == "depth").map(|row| row.0);
    let rows = tempfile::NamedTempFile::new().unwrap();
    let sweep = Sweep::new(model()).vary(Axis::new("chunks", sizes)).runs(episodes.into());
    sweep.plan().unwrap().save(&rows, Format::Csv).unwrap();

    let means = ["depth", "seconds", "fuzziness", "by-heuristic", "by-chunk", "by-template"];
    let summary = means.into_iter().fold(Query::new().by("chunks"), Query::mean).share("stop").read(&[rows]).unwrap();
    assert_eq!((summary.estimates.len(), summary.incomplete), (expected.len(), 0));
    for (size, measure, mean, sd) in expected {
        let found = summary.get(&measure, &[size.into()]).unwrap().value;
        let tolerance = 4.5 * sd / f64::from(episodes).sqrt();
        assert!((found - mean).abs() <= tolerance, "{measure} at {size}: {found}, not {mean} ± {tolerance}");
    }
}

#[test]
fn reaching_the_limit_exactly_ends_the_episode() {
    // Each ply by heuristic adds 22 to fuzziness.
    let limited = |limit| {
        forced(&[("chunks", 0.0), ("heuristic_found", 1.0), ("heuristic_proposes", 1.0), ("fuzziness_limit", limit)])
    };
    assert_ends(&limited(44.0), "fuzziness", [2, 44, 44]);
    assert_ends(&limited(44.001), "fuzziness", [3, 66, 66]);
}

#[test]
fn the_limit_is_tested_only_after_playing() {
    let heuristic = [("heuristic_found", 1.0), ("heuristic_proposes", 0.0), ("heuristic_evaluates", 1.0)];
    let report = forced(&[&heuristic[..], &[("chunks", 0.0), ("fuzziness_limit", 1.0)]].concat());
    assert_ends(&report, "evaluation", [0, 30, 30]);
}

#[test]
fn every_parameter_says_where_its_value_comes_from() {
    let sources: Vec<_> =
        MODEL.lines().filter(|line| line.starts_with("param ")).map(|line| line.split_once('#').unwrap().1).collect();
    assert!(sources.iter().all(|comment| ["stated", "assumed", "fitted"].iter().any(|word| comment.contains(word))));
    assert_eq!(sources.iter().filter(|comment| comment.contains("fitted")).count(), 9);
}
