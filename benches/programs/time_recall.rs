//! Times the hard cue of the memory benchmarks: two common features that no episode has together.

use std::error::Error;

use cpu_time::ProcessTime;
use ruminate::{Cue, Fact, Program};

const QUERIES: u32 = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let source = [include_str!("episodes.rules"), include_str!("episodes.store.rules")].concat();
    let mut agent = Program::builder().text("episodes", source).build()?.agent(0);
    agent.run();
    let cue = Cue::new().like(Fact::new("world").with("a", 0).with("b", 0));
    let start = ProcessTime::try_now()?;
    let best = (0..QUERIES).fold(None, |_, _| std::hint::black_box(agent.recall(&cue, 1)).pop());
    let microseconds = 1e6 * start.try_elapsed()?.as_secs_f64() / f64::from(QUERIES);
    let best = best.ok_or("nothing was recalled")?;
    let (episodes, time, score) = (agent.episodes().len(), best.episode.time, best.score);
    println!(
        "{}",
        serde_json::json!({ "episodes": episodes, "time": time, "score": score, "microseconds": microseconds })
    );
    Ok(())
}
