//! Snapshot-testing a model that a host program drives.
//!
//! `cargo run --example snapshot` prints the text, and `cargo test --example snapshot` compares it with the copy in
//! `examples/snapshots/`.

use ruminate::{Fact, LoadError, Program};

const FERRY: &str = r#"
input crossing { by, minutes }

rule consider { when crossing { by: ?way, minutes: ?m }  not arrived  then suggest cross { by: ?way, minutes: ?m } }

rule quicker {
  when
    within tie
    ?one = candidate cross { minutes: ?few }
    ?other = candidate cross { minutes: > ?few }
  then
    prefer ?one over ?other
}

rule cross { when doing cross { by: ?way }  then print "by {?way}"  add arrived }
"#;

fn snapshot() -> Result<String, LoadError> {
    Ok(Program::from_text(FERRY)?.snapshot_with(0, |agent| {
        for (way, minutes) in [("ferry", 40), ("bridge", 25)] {
            agent.add_fact(&Fact::new("crossing").with("by", way).with("minutes", minutes)).expect("it has a kind");
        }
        agent.run()
    }))
}

fn main() -> Result<(), LoadError> {
    snapshot().map(|text| print!("{text}"))
}

#[test]
fn the_traveller_learns_to_take_the_quicker_way() -> Result<(), LoadError> {
    insta::assert_snapshot!(snapshot()?);
    Ok(())
}
