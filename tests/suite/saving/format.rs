//! The format, by a file of each language that this version of it was first written with.

use ruminate::{Agent, Program, SavedAgent};
use serde_json::{Value, json};

use super::files::ending;
use crate::matching::generate::Dice;
use crate::support::in_repository;

/// A file with a right checksum, as another program might write it.
fn edited(saved: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut file: Value = serde_json::from_slice(saved).unwrap();
    edit(&mut file["agent"]);
    file["checksum"] = crc32fast::hash(file["agent"].to_string().as_bytes()).into();
    file.to_string().into_bytes()
}

/// These files must never be written again: they stand for the ones that users have.
#[test]
fn files_of_format_1_still_open() {
    for language in ["rules", "soar"] {
        let agent = Agent::restore(in_repository(format!("tests/fixtures/release-0.1/saved-{language}.json"))).unwrap();
        insta::assert_snapshot!(format!("format_1_{language}"), ending(agent));
    }
}

#[test]
fn a_release_that_signs_matches_otherwise_goes_on_the_same() {
    let saved = std::fs::read(in_repository("tests/fixtures/release-0.1/saved-rules.json")).unwrap();
    let resigned = edited(&saved, |agent| {
        let flip = |signature: &mut Value| *signature = (!signature.as_u64().unwrap()).into();
        let state = &mut agent["state"];
        state["fired"]["matches"].as_array_mut().unwrap().iter_mut().for_each(|fired| flip(&mut fired[1]));
        state["support"]["firings"].as_array_mut().unwrap().iter_mut().for_each(|it| flip(&mut it["signature"]));
        state["cycle"]["rules"]["goals"][0]["selected"]["reasons"].as_array_mut().unwrap().iter_mut().for_each(flip);
    });
    let [before, after] =
        [saved, resigned].map(|bytes| SavedAgent::from_reader(&bytes[..]).unwrap().restore().unwrap());
    assert_eq!(ending(before), ending(after));
}

#[test]
fn parts_that_do_not_fit_together_are_refused() {
    let rules = "facts { a { x: 1 } }  rule r { when let ?m = max ?x of { a { x: ?x } } then suggest go { x: ?m } }";
    let mut agent = Program::from_text(rules).unwrap().agent(0);
    agent.settle();
    let saved = agent.to_saved().unwrap();
    let fault = |edit: fn(&mut Value)| {
        let bytes = edited(saved.as_bytes(), |agent| edit(&mut agent["state"]));
        SavedAgent::from_reader(&bytes[..]).unwrap().restore().unwrap_err().to_string()
    };
    assert!(fault(|state| state["fired"]["matches"] = json!([])).contains("a firing has no match"));
    let unbound = fault(|state| {
        let group = &mut state["rules"][0]["rule"]["conditions"][0]["kind"]["aggregate"]["conditions"];
        group.as_array_mut().unwrap().pop();
    });
    assert!(unbound.contains("nothing to go through"), "{unbound}");
}

fn numbers<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| numbers(item, found)),
        Value::Object(fields) => {
            fields.iter_mut().filter(|(name, _)| !name.ends_with("span")).for_each(|(_, item)| numbers(item, found));
        }
        Value::Number(_) => found.push(value),
        _ => {}
    }
}

#[test]
fn a_reference_to_nothing_is_an_error_even_with_a_right_checksum() {
    let mut dice = Dice::new(1);
    for language in ["rules", "soar"] {
        let saved = std::fs::read(in_repository(format!("tests/fixtures/release-0.1/saved-{language}.json"))).unwrap();
        let is_refused = |_: &u32| {
            let bytes = edited(&saved, |agent| {
                let mut found = Vec::new();
                numbers(&mut agent["state"], &mut found);
                *found.swap_remove(dice.below(found.len())) = 1_000_000.into();
            });
            SavedAgent::from_reader(&bytes[..]).unwrap().restore().is_err()
        };
        assert!((0..super::cases() * 2).filter(is_refused).count() > 5);
    }
}
