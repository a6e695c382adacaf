use ruminate::{Agent, Stop};

use super::{failure, levels, model, number, run};

/// The guards and prisoners on the near bank, and whether the boat is there.
type State = (i64, i64, bool);

#[derive(Clone, Copy, Debug)]
struct River {
    guards: i64,
    prisoners: i64,
    boat: i64,
}

impl River {
    fn start(self) -> State {
        (self.guards, self.prisoners, true)
    }

    fn is_legal(self, (guards, prisoners, _): State) -> bool {
        let banks = [(guards, prisoners), (self.guards - guards, self.prisoners - prisoners)];
        banks.iter().all(|&(guards, prisoners)| guards >= 0 && prisoners >= 0 && !(1..prisoners).contains(&guards))
    }

    fn cross(self, (guards, prisoners, is_near): State, load: (i64, i64)) -> Option<State> {
        let way = if is_near { -1 } else { 1 };
        let after = (guards + way * load.0, prisoners + way * load.1, !is_near);
        ((1..=self.boat).contains(&(load.0 + load.1)) && self.is_legal(after)).then_some(after)
    }

    fn levels(self) -> Vec<Vec<State>> {
        let loads = || (0..=self.boat).flat_map(|guards| (0..=self.boat).map(move |prisoners| (guards, prisoners)));
        levels(self.start(), |state| loads().filter_map(|load| self.cross(state, load)).collect())
    }

    fn shortest(self) -> Option<usize> {
        let is_over = |&(guards, prisoners, _): &State| guards + prisoners == 0;
        self.levels().iter().position(|level| level.iter().any(is_over)).filter(|_| self.is_legal(self.start()))
    }

    /// Runs the model, and checks that it finds a legal and shortest solution exactly if there is one.
    fn solve(self, generator: &str, tester: &str) -> Agent {
        let problem =
            model("guards").set("guards", self.guards).set("prisoners", self.prisoners).set("boat", self.boat);
        let (agent, stop) = run(problem.set("generator", generator).set("tester", tester), 0);
        let Some(shortest) = self.shortest() else {
            assert!(failure(stop).contains("no solution") && agent.reports().is_empty(), "{self:?}");
            return agent;
        };
        assert!(matches!(stop, Stop::Quiet), "{self:?}: {stop:?}");
        let mut loads = agent.reports().iter().map(|row| (number(row, "guards"), number(row, "prisoners")));
        let end = loads.try_fold(self.start(), |state, load| self.cross(state, load));
        assert!(matches!(end, Some((0, 0, _))), "{self:?} ended at {end:?}");
        assert_eq!(agent.reports().len(), shortest, "{self:?}");
        agent
    }
}

/// The numbers of states generated and kept, level by level.
fn tallies(agent: &Agent) -> Vec<(usize, usize)> {
    let tally = |line: &String| {
        let (generated, kept) = line.split_once("generated ")?.1.split_once(", kept ")?;
        Some((generated.parse().ok()?, kept.parse().ok()?))
    };
    agent.output().iter().filter_map(tally).collect()
}

#[test]
fn it_agrees_with_a_search_on_every_small_problem() {
    for (guards, prisoners, boat) in (0..6 * 6 * 5).map(|index| (index / 30, index / 5 % 6, index % 5)) {
        let river = River { guards, prisoners, boat };
        let kept: Vec<_> = tallies(&river.solve("smart", "smart")).iter().map(|&(_, kept)| kept).collect();
        let new = river.levels().into_iter().skip(1).map(|level| level.len()).chain([0]);
        assert_eq!(kept, new.take(kept.len()).collect::<Vec<_>>(), "{river:?}");
    }
}

#[test]
fn three_and_three_take_eleven_crossings_and_four_and_four_cannot_cross() {
    let agent = River { guards: 3, prisoners: 3, boat: 2 }.solve("smart", "smart");
    assert_eq!((agent.reports().len(), &tallies(&agent)[..3]), (11, &[(5, 3), (3, 1), (3, 1)][..]));
    let four = River { guards: 4, prisoners: 4, boat: 2 };
    assert_eq!(four.shortest(), None);
    four.solve("smart", "smart");
}

#[test]
fn dumb_parts_reach_the_same_verdict_with_more_work() {
    for (guards, prisoners, boat) in [(2, 2, 2), (3, 3, 3), (4, 4, 2)] {
        let work = |generator, tester| {
            let tallies = tallies(&River { guards, prisoners, boat }.solve(generator, tester));
            tallies.iter().fold((0, 0), |sum, level| (sum.0 + level.0, sum.1 + level.1))
        };
        let (smart, dumb) = (work("smart", "smart"), work("dumb", "dumb"));
        let (dumb_generator, dumb_tester) = (work("dumb", "smart"), work("smart", "dumb"));
        assert!(smart.0 < dumb_generator.0 && dumb_generator.0 < dumb.0 && smart.1 == dumb_generator.1);
        assert!(smart.1 < dumb_tester.1 && dumb_tester.1 < dumb.1);
    }
}

#[test]
fn a_senseless_parameter_is_refused() {
    for builder in
        [model("guards").set("tester", "clever"), model("guards").set("boat", -1), model("guards").set("guards", "x")]
    {
        assert!(failure(run(builder, 0).1).contains("must be"));
    }
}
