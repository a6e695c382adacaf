//! Modules, types, look-ahead, weights, recall and questions, laid over a finished scenario.

use super::dice::Dice;
use crate::learning::scenario::{Edit, Rule, Scenario};

const MODULES: [&str; 3] = ["early", "middle", "late"];

/// Some are loose and some strict, so that runs both keep to them and break them.
const TYPES: [&str; 8] = [
    "input note { x: integer, y: number }",
    "input note { x: number, tag: integer }",
    "input log { x: integer, y: integer }",
    "input view { x: number }",
    "input seen { y: integer }",
    "input task { answer: integer }",
    "input task { answer: many number }",
    "input now { n: integer }",
];

pub fn add_modules(scenario: &mut Scenario, dice: &mut Dice) {
    for rule in &mut scenario.rules {
        rule.module = dice.percent(60).then(|| dice.pick(&MODULES));
    }
    if dice.percent(50) {
        let mut moved = dice.pick(&scenario.rules);
        moved.module = Some(dice.pick(&MODULES));
        scenario.edit = Some(Edit::Write(moved));
    }
}

pub fn add_types(scenario: &mut Scenario, dice: &mut Dice) {
    let kind = |declaration: &str| declaration.split('{').next().map(str::to_owned);
    for place in 0..3 {
        let new = dice.pick(&TYPES).to_owned();
        if scenario.declarations.iter().any(|old| kind(old) == kind(&new)) {
            continue;
        }
        // Chunks that were learned without a type must not slip past it.
        if place == 2 {
            scenario.edit = Some(Edit::Redefine(new));
        } else {
            scenario.declarations.push(new);
        }
    }
}

/// A rule that imagines one of these operators: in a tie's subgoal, in its first turn, or whenever it is suggested.
pub fn add_foresight(scenario: &mut Scenario, operators: &[String], dice: &mut Dice) {
    let Some(name) = dice.pick_if_any(operators) else { return };
    let role =
        dice.pick(&["within tie  ?o = candidate", "within tie  ?o = candidate", "?o = candidate", "?o = suggested"]);
    let aim = dice.pick(&["task { answer: > 1 }", "now { n: > 1 }", "note", "not task { x: 1 }"]);
    let verdict =
        dice.pick(&["if ?steps != none { score ?o by -?steps }", "print ?steps", "if ?steps == 1 { prefer ?o }"]);
    scenario.rules.push(Rule {
        name: "look-ahead".into(),
        conditions: vec![format!("{role} {name}")],
        actions: vec![format!("let ?steps = imagine ?o for {} until {{ {aim} }}", 1 + dice.below(3)), verdict.into()],
        ..Rule::default()
    });
}

pub fn add_weights(scenario: &mut Scenario, operators: &[String], dice: &mut Dice) {
    let rule = |name: &str, condition: String, action: &str| Rule {
        name: name.to_owned(),
        conditions: vec![condition],
        actions: vec![action.to_owned()],
        ..Rule::default()
    };
    let (Some(weighed), Some(rewarded)) = (dice.pick_if_any(operators), dice.pick_if_any(operators)) else { return };
    let role = dice.pick(&["suggested", "suggested", "candidate"]);
    let slots = if dice.percent(50) { format!("{{ x: {} }}", dice.number()) } else { String::new() };
    scenario.declarations.push(format!(
        "rewards {{ start: {}, explore: {} }}",
        dice.pick(&[-1, 1]),
        dice.pick(&[0.0, 0.3])
    ));
    scenario.rules.push(rule("worth", format!("?o = {role} {weighed} {slots}"), "score ?o by expected()"));
    scenario.rules.push(rule("pay", format!("doing {rewarded}"), dice.pick(&["reward 5", "reward -5"])));
}

/// Lasting rules of any level use the long-term memories, and other rules read what that brings.
pub fn add_requests(scenario: &mut Scenario, dice: &mut Dice) {
    let is_lasting = |rule: &&mut Rule| rule.actions.iter().any(|it| it.starts_with("add ") || it.starts_with("set "));
    for rule in scenario.rules.iter_mut().filter(is_lasting) {
        while dice.percent(25) {
            let request = dice.pick(&[
                "remember ?_ is base { x: #, y: list(#, 1) }",
                "remember ?_ is base { x: # }",
                "remember extra is item { y: # }",
                "remember item { x: # }",
                "recall base { x: >= # } with # as hint",
                "recall base as hint",
                "recall episode { task { x: # } } as hint",
                "forget item",
                "forget \"base-#\"",
                "forget episode \"episode-#\"",
                "forget rule \"taught-#\"",
            ]);
            rule.actions.insert(dice.pick(&[0, rule.actions.len()]), request.replace('#', &dice.number()));
        }
    }
    let reader = dice.below(scenario.rules.len());
    let test = dice.pick(&["not hint { found: none }", "not hint { found: item }", "exists known ?_ is base"]);
    scenario.rules[reader].conditions.push(test.into());
    if dice.percent(50) {
        scenario.rules.push(Rule {
            name: "take-hint".into(),
            conditions: vec!["?hint = hint".into()],
            actions: vec!["print ?hint".into()],
            ..Rule::default()
        });
    }
    // Chunks save time, which would rightly change the ages of frames.
    let keeps_time = scenario.declarations.iter().any(|line| line.starts_with("decision takes"));
    if !keeps_time && dice.percent(60) {
        let rest = dice.pick(&["spread: 2", "noise: 0.3", "latency: 0.5, threshold: -1"]);
        scenario.declarations.push(format!("activation {{ decay: 0.5, {rest} }}"));
    }
}

/// Actions of either sort ask for some of their numbers.
pub fn add_questions(scenario: &mut Scenario, dice: &mut Dice) {
    for rule in &mut scenario.rules {
        let question = format!("ask(\"{}?\", range(0, 4))", rule.name);
        for action in rule.actions.iter_mut().filter(|it| !it.contains("for ") && !it.starts_with("learn")) {
            *action = action.replacen("$k", &question, dice.below(2));
        }
        if dice.percent(10) {
            rule.actions.push(format!("print {question}"));
        }
    }
}
