//! The benchmarks' programs, at sizes where the answers are plain.

use std::collections::{BTreeMap, BTreeSet};

use ruminate::{Agent, Fact, Program};

use crate::support::in_repository;

fn run(name: &str, facts: impl IntoIterator<Item = Fact>) -> Agent {
    let path = in_repository(format!("benches/programs/{name}.rules"));
    let mut agent = Program::from_file(path).unwrap().agent(0);
    for fact in facts {
        agent.add_fact(&fact).unwrap();
    }
    let stop = agent.run();
    assert!(["halted", "quiet"].contains(&stop.name()), "{stop:?}");
    agent
}

fn link(kind: &str, from: i64, to: i64) -> Fact {
    Fact::new(kind).with("from", from).with("to", to)
}

#[test]
fn closure_derives_each_ordered_pair_once() {
    let agent = run("closure", (1..30).map(|node| link("edge", node - 1, node)));
    let end = |path: &Fact, name| path.get(name).unwrap().as_i64().unwrap();
    let paths = agent.facts().into_iter().filter(|fact| fact.kind() == "path");
    let mut pairs: Vec<_> = paths.map(|path| (end(&path, "from"), end(&path, "to"))).collect();
    pairs.sort_unstable();
    assert_eq!(pairs, (0..30).flat_map(|from| (from + 1..30).map(move |to| (from, to))).collect::<Vec<_>>());
}

#[test]
fn manners_seats_everyone_without_backtracking() {
    const GUESTS: i64 = 16;
    let guest = |name: i64| {
        let hobbies = (1..=3).filter(move |hobby| name % 4 != *hobby);
        hobbies.map(move |hobby| Fact::new("guest").with("name", name).with("sex", name % 2).with("hobby", hobby))
    };
    let agent = run("manners", (1..=GUESTS).flat_map(guest).chain([Fact::new("row").with("seats", GUESTS)]));
    let seats = agent.output().iter().map(|line| line.split_once(' ').unwrap());
    let seats: BTreeMap<i64, i64> =
        seats.map(|(seat, guest)| (seat.parse().unwrap(), guest.parse().unwrap())).collect();
    let row: Vec<_> = seats.into_values().collect();
    assert_eq!(row.iter().copied().collect::<BTreeSet<_>>(), (1..=GUESTS).collect());
    assert!(row.windows(2).all(|pair| pair[0] % 2 != pair[1] % 2), "{row:?}");
    assert_eq!(agent.counts().firings, (GUESTS * (GUESTS - 1) / 2 + 4 * GUESTS - 1) as u64);
}

#[test]
fn waltz_finds_the_outline_and_the_convex_edges_of_a_cube() {
    let outline = [0, 400, 501, 505, 105, 4, 0].windows(2).map(|ends| link("line", ends[0], ends[1]));
    let agent = run("waltz", outline.chain([4, 400, 505].map(|end| link("line", 404, end))));
    let mut counts = BTreeMap::new();
    for value in agent.facts().iter().filter_map(|fact| fact.get("shape").or(fact.get("label"))) {
        *counts.entry(value.to_string()).or_insert(0) += 1;
    }
    let expected = [("arrow", 3), ("boundary", 12), ("convex", 6), ("corner", 3), ("fork", 1)];
    assert_eq!(counts, expected.map(|(name, count)| (name.to_owned(), count)).into());
}

#[test]
fn a_counter_raised_in_subgoals_takes_three_firings_a_step() {
    let agent = run("subgoals", [Fact::new("counter").with("value", 0).with("limit", 50)]);
    assert_eq!(agent.output(), ["50"]);
    assert_eq!((agent.counts().firings, agent.learned().len()), (151, 0));
}
