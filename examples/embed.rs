//! A host program that steers a lift with rules: facts in, decisions out, on several threads.
//!
//! Run it with `cargo run --example embed`.

use std::error::Error;
use std::thread;

use ruminate::{Datum, Diagnostic, Fact, Program};
use serde::{Deserialize, Serialize};

const RULES: &str = r#"
input lift { at-floor }
input call { floor, urgent }
input fn seconds-between(?from, ?to)

rule answer {
  when lift { at-floor: ?here }  call { floor: ?floor }
  then suggest go { to: ?floor }  score go { to: ?floor } by -seconds-between(?here, ?floor)
}

rule hurry {
  when call { floor: ?floor, urgent: true }
  then prefer go { to: ?floor }
}

rule rest {
  when not call
  then suggest park
}

break ties by random
"#;

#[derive(Serialize)]
struct Lift {
    at_floor: i64,
}

#[derive(Serialize)]
struct Call {
    floor: i64,
    urgent: bool,
}

/// The operators that the rules suggest.
#[derive(Deserialize)]
enum Action {
    Go { to: i64 },
    Park,
}

fn seconds_between(arguments: &[Datum]) -> Result<Datum, String> {
    let floor = |place: usize| arguments[place].as_f64().ok_or("a floor is a number");
    Ok((4.0 + 1.5 * (floor(0)? - floor(1)?).abs()).into())
}

/// The host owns the world. It shows the agent each state, and carries out what the agent decides.
fn route(program: &Program, start: i64, calls: &[Call]) -> Result<Vec<i64>, Diagnostic> {
    let mut agent = program.agent(0);
    let mut lift = agent.add_fact(&Fact::from_serde("lift", &Lift { at_floor: start })?)?;
    let mut waiting = Vec::new();
    for call in calls {
        waiting.push((call.floor, agent.add_fact(&Fact::from_serde("call", call)?)?));
    }
    let mut floors = vec![start];
    while let Some(operator) = agent.decide()? {
        let Action::Go { to } = operator.to_serde()? else { break };
        for (_, call) in waiting.extract_if(.., |(floor, _)| *floor == to) {
            agent.remove_fact(call);
        }
        agent.remove_fact(lift);
        lift = agent.add_fact(&Fact::from_serde("lift", &Lift { at_floor: to })?)?;
        floors.push(to);
    }
    Ok(floors)
}

fn main() -> Result<(), Box<dyn Error>> {
    let program = &Program::builder().text("lift.rules", RULES).function("seconds-between", seconds_between).build()?;
    let calls = &[(1, false), (4, false), (9, false), (6, true)].map(|(floor, urgent)| Call { floor, urgent });
    thread::scope(|scope| {
        let lifts = [0, 5, 10].map(|start| scope.spawn(move || route(program, start, calls)));
        for lift in lifts {
            println!("{:?}", lift.join().map_err(|_| "a thread panicked")??);
        }
        Ok(())
    })
}
