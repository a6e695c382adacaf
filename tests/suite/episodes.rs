//! Learning from episodes: the exact points with a few of them, and the weight of the evidence with many.

use ruminate::{Agent, Fact, Program};

use crate::support::Folder;

/// `risk` and `wait` tie whenever the host asks. The subgoal waits, unless the host insists.
const CHOICE: &str = "
    input ask
    input insist
    input result { value }
    learn from episodes
    irrelevant ask
    irrelevant insist
    rule options { when ask then suggest risk  suggest wait }
    rule insist { when insist then prefer risk }
    rule by-default { when within tie then prefer wait }
    rule risk { when doing risk  ?ask = ask then remove ?ask  print risk }
    rule wait { when doing wait  ?ask = ask then remove ?ask  print wait }
    rule judge { when ?result = result { value: ?value } then outcome ?value  remove ?result }
";

fn agent(source: &str) -> Agent {
    Program::builder().text("choice", CHOICE).text("test", source).build().unwrap().agent(0)
}

/// Episodes of `risk`, each from its facts and outcome.
fn episodes<S: AsRef<str>>(all: impl IntoIterator<Item = (S, i32)>) -> String {
    let episode = |(number, (facts, outcome)): (usize, (S, i32))| {
        format!("episode e{} {{ facts {{ {} }} did risk outcome {outcome} }}\n", number + 1, facts.as_ref())
    };
    all.into_iter().enumerate().map(episode).collect()
}

/// The learned rules, each on one line without its name and its `candidate`.
fn rules(agent: &Agent) -> Vec<String> {
    let line = |source: &str| source.split_whitespace().skip(2).collect::<Vec<_>>().join(" ");
    agent.learned().iter().map(|rule| line(&rule.source).replace(" when candidate risk", "")).collect()
}

/// What one impasse teaches.
fn taught(present: &str, memory: &str) -> Vec<String> {
    let mut agent = agent(&format!("facts {{ ask {present} }}\n{memory}"));
    agent.run();
    rules(&agent)
}

/// Like [`taught`], without the names of the episodes.
fn gist(present: &str, memory: &str) -> Vec<String> {
    taught(present, memory).iter().map(|rule| rule[rule.find('{').unwrap()..].to_owned()).collect()
}

fn choose(agent: &mut Agent) -> String {
    agent.add_fact(&Fact::new("ask")).unwrap();
    agent.run();
    agent.take_output().concat()
}

/// Takes the risk whatever was learned, with this outcome.
fn experience(agent: &mut Agent, outcome: i32) {
    let insist = agent.add_fact(&Fact::new("insist")).unwrap();
    assert_eq!(choose(agent), "risk");
    agent.remove_fact(insist);
    agent.add_fact(&Fact::new("result").with("value", outcome)).unwrap();
    agent.run();
}

#[test]
fn a_bad_outcome_dismisses_a_good_one_prefers_and_zero_teaches_nothing() {
    assert_eq!(taught("a { x: 1 }", &episodes([("a { x: 1 }", -1)])), ["from e1 { a { x: 1 } then dismiss risk }"]);
    assert_eq!(taught("a { x: 1 }", &episodes([("a { x: 1 }", 1)])), ["from e1 { a { x: 1 } then prefer risk }"]);
    assert!(taught("a { x: 1 }", &episodes([("a { x: 1 }", 0)])).is_empty());
}

#[test]
fn an_episode_of_another_operator_is_not_recalled() {
    assert!(taught("a { x: 1 }", "episode e { facts { a { x: 1 } } did flee outcome -1 }").is_empty());
    assert!(taught("a { x: 1 }", "episode e { facts { a { x: 1 } } did risk { all: true } outcome -1 }").is_empty());
}

#[test]
fn likeness_is_the_share_of_the_episodes_features() {
    let memory = episodes([("a { w: 1, x: 2, y: 2, z: 2 }", -1)]);
    let present = "a { w: 1, x: 1, y: 1, z: 1, more: 1 }";
    assert!(taught(present, &memory).is_empty());
    assert!(taught(present, &format!("likeness 0.26 {memory}")).is_empty());
    assert_eq!(gist(present, &format!("likeness 0.25 {memory}")), ["{ a { w: 1 } then dismiss risk }"]);
}

#[test]
fn irrelevant_features_count_neither_for_likeness_nor_as_conditions() {
    let memory = episodes([("a { x: 1, y: 1 } b { p: 1, q: 1, r: 1 }", -1)]);
    assert!(taught("a { x: 1, y: 1 }", &memory).is_empty());
    let memory = format!("irrelevant a {{ y }} irrelevant b {memory}");
    assert_eq!(gist("a { x: 1, y: 1 } b { p: 1 }", &memory), ["{ a { x: 1 } then dismiss risk }"]);
}

#[test]
fn what_varies_between_episodes_drops_out() {
    let memory = episodes([("a { x: 1, y: 1 }", -1), ("a { x: 1, y: 2 }", -2)]);
    assert_eq!(taught("a { x: 1, y: 1 }", &memory), ["from e1, e2 { a { x: 1 } then dismiss risk }"]);
}

#[test]
fn episodes_with_nothing_in_common_each_yield_a_rule() {
    let memory = episodes([("a { x: 1 }", -1), ("a { y: 1 }", -1)]);
    let expected = ["from e1 { a { x: 1 } then dismiss risk }", "from e2 { a { y: 1 } then dismiss risk }"];
    assert_eq!(taught("a { x: 1, y: 1 }", &memory), expected);
}

#[test]
fn no_rule_covers_a_contrary_episode_even_one_that_is_not_recalled() {
    let memory = episodes([("a { x: 1 }", -1), ("a { x: 1, p: 1, q: 1, r: 1 }", 1)]);
    assert!(taught("a { x: 1 }", &memory).is_empty());
    assert!(taught("a { x: 1 }", &episodes([-1, -1, -1, -1, 1].map(|outcome| ("a { x: 1 }", outcome)))).is_empty());
}

#[test]
fn what_separates_contrary_episodes_is_kept() {
    let memory = episodes([("a { x: 1, y: 1 }", -1), ("a { x: 1, y: 2 }", -1), ("a { x: 1, y: 3 }", 1)]);
    assert_eq!(taught("a { x: 1, y: 1 }", &memory), ["from e1 { a { x: 1, y: 1 } then dismiss risk }"]);
}

#[test]
fn features_cover_nested_objects_bare_facts_and_several_values() {
    let memory = episodes([("a { tags: [p, q, r], club: { city: Oslo, size: 1 } } alarm", -1)]);
    assert_eq!(
        gist("a { tags: [q, p], club: { city: Oslo, size: 2 } } alarm { level: 3 }", &memory),
        ["{ a { tags: [p, q], club: { city: Oslo } } alarm then dismiss risk }"]
    );
}

#[test]
fn features_stay_on_their_objects() {
    let memory = episodes([("a { x: 1, y: 1 } a { x: 2, y: 2 }", -1), ("a { x: 1, y: 2 } a { x: 2, y: 1 }", 1)]);
    let expected = ["{ a { x: 1, y: 1 } a { x: 2, y: 2 } then dismiss risk }"];
    assert_eq!(gist("a { x: 2, y: 2 } a { x: 1, y: 1 }", &memory), expected);
    let apart = episodes([("a { x: 1 } a { y: 1 }", -1)]);
    assert_eq!(gist("a { x: 1, y: 1 }", &apart), ["{ a { x: 1 } a { y: 1 } then dismiss risk }"]);
}

#[test]
fn a_pattern_that_many_facts_match_is_tested_once() {
    let memory = episodes([("a { x: 1 }", -1)]);
    let learned = gist("a { x: 1, y: 1 } a { x: 1, y: 2 }", &memory);
    assert_eq!(learned, ["{ exists a { x: 1 } then dismiss risk }"]);
}

#[test]
fn facts_in_a_ring_are_learned_from() {
    let ring = "?p = a { x: 1, next: ?q } ?q = a { x: 2, next: ?p }";
    let expected = ["{ a { x: 1, next: { x: 2 } } a { x: 2, next: { x: 1 } } then dismiss risk }"];
    assert_eq!(gist(ring, &episodes([(ring, -1)])), expected);
}

#[test]
fn an_operator_that_holds_an_object_is_known_by_its_contents() {
    let source = "
        facts { door { name: red, key: { shape: round } }  door { name: blue } }
        episode e { facts { ?d = door { name: red, key: { shape: round } } } did open { door: ?d } outcome -1 }
        rule options { when ?d = door  not opened then suggest open { door: ?d } }
        rule open { when doing open { door: { name: ?name } } then add opened  print ?name }";
    let mut agent = Program::from_text(source).unwrap().agent(0);
    agent.run();
    assert_eq!(agent.output(), ["blue"]);
}

#[test]
fn outcome_stores_the_facts_at_the_decision_and_the_next_impasse_learns_from_them() {
    let mut agent = agent("facts { a { x: 1 } }");
    assert_eq!(choose(&mut agent), "wait");
    experience(&mut agent, 2);
    let episode = agent.episodes().next().unwrap();
    let facts: Vec<_> = episode.facts.iter().map(Fact::kind).collect();
    assert!(facts.contains(&"ask") && !facts.contains(&"result"), "{facts:?}");
    assert_eq!((episode.operator.kind(), episode.outcome), ("risk", 2.0));
    assert_eq!(choose(&mut agent), "risk");
    assert_eq!(rules(&agent), ["from episode-1 { a { x: 1 } then prefer risk }"]);
}

#[test]
fn a_contradiction_retires_a_rule_and_the_next_impasse_learns_afresh() {
    let mut agent = agent(&format!("facts {{ a {{ x: 1 }} }} {}", episodes([("a { x: 1 } b { y: 1 }", 1)])));
    assert_eq!(choose(&mut agent), "risk");
    experience(&mut agent, 1);
    assert_eq!(rules(&agent).len(), 1);
    agent.add_fact(&Fact::new("c")).unwrap();
    experience(&mut agent, -1);
    assert!(rules(&agent).is_empty());
    assert_eq!(choose(&mut agent), "wait");
    assert_eq!(rules(&agent), ["from episode-3 { a { x: 1 } c then dismiss risk }"]);
}

#[test]
fn an_outcome_that_a_rule_does_not_cover_leaves_it() {
    let mut agent = agent(&episodes([("a { x: 1 }", 1)]));
    let fact = agent.add_fact(&Fact::new("a").with("x", 1)).unwrap();
    assert_eq!(choose(&mut agent), "risk");
    agent.remove_fact(fact);
    experience(&mut agent, -1);
    assert_eq!(rules(&agent).len(), 1);
}

#[test]
fn a_rule_loaded_as_text_is_retired_by_the_episodes_that_it_names() {
    for (origins, after) in [("from a", "wait"), ("from a, b, c, d, e, f", "risk"), ("", "risk")] {
        let mut agent = agent(&format!("facts {{ a }} rule r {origins} {{ when candidate risk  a then prefer risk }}"));
        experience(&mut agent, -1);
        agent.set_learning(false);
        assert_eq!(choose(&mut agent), after, "{origins}");
    }
}

fn at_bats(name: &str, outcomes: impl IntoIterator<Item = i32>) -> Vec<(String, i32)> {
    let facts = |number: usize| format!("a {{ name: {name}, hand: left, day: {} }}", number % 7);
    outcomes.into_iter().enumerate().map(|(number, outcome)| (facts(number), outcome)).collect()
}

/// Twenty outcomes, of which every fifth goes the other way.
fn mostly(outcome: i32) -> impl Iterator<Item = i32> {
    (1..=20).map(move |number| if number % 5 == 3 { -outcome } else { outcome })
}

const ANN: &str = "a { name: Ann, hand: left, day: 2 }";

#[test]
fn many_episodes_outweigh_a_few_exceptions() {
    let learned = gist(ANN, &episodes(at_bats("Ann", mostly(-1))));
    assert_eq!(learned, ["{ a { name: Ann, hand: left } then dismiss risk }"]);
}

#[test]
fn evenly_mixed_episodes_teach_nothing() {
    assert!(gist(ANN, &episodes(at_bats("Ann", [1, -1].repeat(20)))).is_empty());
}

#[test]
fn the_many_do_not_drown_a_minority_with_a_record_of_its_own() {
    let others = ["Bo", "Cy", "Di", "Ed"].into_iter().flat_map(|name| at_bats(name, mostly(1)));
    let memory = episodes(at_bats("Ann", mostly(-1)).into_iter().chain(others));
    assert_eq!(gist(ANN, &memory), ["{ a { name: Ann, hand: left } then dismiss risk }"]);
    let learned = gist("a { name: Bo, hand: left, day: 2 }", &memory);
    assert_eq!(learned, ["{ a { name: Bo, hand: left } then prefer risk }"]);
}

#[test]
fn a_record_older_than_the_horizon_is_still_found() {
    let memory = episodes(at_bats("Ann", [-1; 8]).into_iter().chain(at_bats("Bo", [1; 700])));
    assert_eq!(gist(ANN, &memory), ["{ a { name: Ann, hand: left } then dismiss risk }"]);
}

#[test]
fn evidence_all_about_another_does_not_overrule_ones_own() {
    let memory = episodes(at_bats("Bo", [-1; 10]).into_iter().chain([(ANN.to_owned(), 1)]));
    assert_eq!(gist(ANN, &memory), ["{ a { name: Ann, hand: left, day: 2 } then prefer risk }"]);
}

#[test]
fn one_lucky_hit_leaves_a_rule_that_many_episodes_support() {
    let mut agent = agent(&format!("facts {{ {ANN} }} {}", episodes(at_bats("Ann", [-1; 8]))));
    choose(&mut agent);
    let learned = rules(&agent);
    experience(&mut agent, 100);
    assert_eq!((rules(&agent), learned.len()), (learned, 1));
}

#[test]
fn a_real_change_retires_a_rule_and_its_opposite_is_learned_despite_the_old_episodes() {
    let mut agent = agent(&format!("facts {{ {ANN} }} {}", episodes(at_bats("Ann", [-1; 200]))));
    assert_eq!(choose(&mut agent), "wait");
    for _ in 0..4 {
        assert_eq!(rules(&agent).len(), 1);
        experience(&mut agent, 1);
    }
    assert!(rules(&agent).is_empty());
    assert_eq!(choose(&mut agent), "risk");
    assert!(rules(&agent)[0].starts_with("from episode-201, "), "{:?}", rules(&agent));
}

#[test]
fn old_episodes_teach_nothing_in_a_corner_that_the_change_has_not_reached_yet() {
    let memory = episodes(at_bats("Ann", [-1; 70].into_iter().chain([1; 5])));
    let learned = gist("a { name: Ann, hand: left, day: 6 }", &memory);
    assert_eq!(learned, ["{ a { name: Ann, hand: left } then prefer risk }"]);
}

#[test]
fn the_order_of_facts_does_not_change_the_rule() {
    let memory = format!("input a {{ x, y }} input b {}", episodes([("a { x: [1, 2], y: p } a { y: q } b", -1)]));
    let learned = ["a { x: [1, 2], y: p } a { y: q } b", "b a { y: q } a { y: p, x: [2, 1] }"].map(|present| {
        let mut agent = agent(&format!("{memory} facts {{ ask {present} }}"));
        agent.run();
        rules(&agent)
    });
    assert_eq!((&learned[0], learned[0].len()), (&learned[1], 1));
}

#[test]
fn an_episode_with_the_name_of_a_rule_is_no_shield() {
    let mut agent = agent("facts { a } episode judge { facts { a } did risk outcome 1 }");
    assert_eq!(choose(&mut agent), "risk");
    experience(&mut agent, -1);
    assert!(rules(&agent).is_empty());
}

/// The lines of the trace that are about episodes.
fn story(present: &str, memory: &str) -> String {
    let folder = Folder::with(&[("test.rules", &format!("{CHOICE} facts {{ ask {present} }} {memory}"))]);
    let trace = folder.run(&["run", "test.rules", "--trace"]).stderr;
    trace.lines().filter(|line| line.starts_with("recall") || line.starts_with("weigh")).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_trace_says_how_evidence_was_weighed_and_why_nothing_was_learned() {
    insta::assert_snapshot!(story("a { x: 1 }", &episodes([("a { x: 1, y: 1, z: 1 }", -1)])),
        @"recall   no lesson about risk: the nearest episode, e1, is 33% like the present, and 50% is needed");
    insta::assert_snapshot!(story("a", &episodes([("a", -1), ("a", 1)])),
        @"recall   no lesson about risk: it has gone both ways (1 well, 1 badly), and nothing in the present tells them apart");
    let changed = story(ANN, &episodes(at_bats("Ann", [1; 30].into_iter().chain(mostly(-1)))));
    assert!(changed.ends_with("weigh    16 episodes for, 4 against, and 30 from before a change"), "{changed}");
}
