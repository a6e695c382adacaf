//! A kill or a full disk leaves the last save whole.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::{Home, TICKER};

/// A run with a limit on the size of its files, in blocks. A write past it kills the process, or fails.
#[cfg(unix)]
fn with_room(home: &Home, source: &str, blocks: usize, is_killed: bool) -> Command {
    let script =
        format!("{} ulimit -c 0; ulimit -f {blocks}; exec \"$@\"", if is_killed { "" } else { "trap '' XFSZ;" });
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_ruminate")]).args(home.arguments("ticker.rules", source));
    shell.args(["--set", "count=150"]);
    shell
}

#[cfg(unix)]
#[test]
fn a_kill_or_a_full_disk_at_any_write_leaves_the_last_save_whole() {
    for (earlier, is_killed) in [(0, true), (10, true), (0, false), (10, false)] {
        let mut endings = (0, 0);
        for blocks in (0..200).step_by(15) {
            let home = Home::new();
            if earlier > 0 {
                home.run(TICKER);
            }
            let output = with_room(&home, TICKER, blocks, is_killed).output().unwrap();
            if output.status.success() {
                endings.0 += 1;
                assert_eq!(home.ticks(), earlier + 150);
                break;
            }
            endings.1 += 1;
            assert_eq!(home.ticks(), earlier, "{blocks} blocks");
            assert_eq!(output.status.code(), (!is_killed).then_some(1));
            assert!(is_killed || String::from_utf8_lossy(&output.stderr).contains("full"), "{output:?}");
        }
        assert!(endings.0 == 1 && endings.1 >= 5, "{endings:?}");
    }
}

/// Each step changes every table: an episode, two frames, a rule, a weight and the clock.
#[cfg(unix)]
const STEPPER: &str = r#"
    param count = 10
    input at { n: integer }
    facts { at { n: 0 } }
    frame total { steps: 0 }
    rule go { when at { n: ?n < $count } then ?o = suggest step { n: ?n }  score ?o by expected(list(a, 1)) }
    module work {
      rule step takes 1 {
        when doing step { n: ?n }  ?at = at  known total { steps: ?s }
        then
          set ?at { n: ?n + 1 }  outcome 1  reward 1  remember total { steps: ?s + 1 }
          forget "trail-{?s}"  remember "trail-{?s + 1}" is trail { last: range(?s, ?s + 3) }  recall trail as latest
          learn rule "seen-{?s}" { when at { n: -1 - ?s } then halt }
      }
    }"#;

#[cfg(unix)]
#[test]
fn a_kill_leaves_all_the_memories_at_one_moment() {
    let mut totals = Vec::new();
    for blocks in [30, 60, 90, 120, 150, 2000] {
        let home = Home::new();
        home.run(STEPPER);
        with_room(&home, STEPPER, blocks, true).output().unwrap();
        let (agent, memory) = home.open(STEPPER).unwrap();
        let steps = agent.episodes().len();
        let trail = format!("frame trail-{steps} is trail {{ last: list({}, {steps}, {}) }}", steps - 1, steps + 1);
        let frames = super::frames(&agent);
        assert!(frames.contains(&trail) && frames.len() == 3, "{frames:?}");
        assert_eq!((agent.now(), agent.weights()[0].updates), (steps as f64, steps as u64));
        drop(memory);
        assert_eq!(home.count("rules"), steps as i64);
        totals.push(steps);
    }
    totals.dedup();
    assert_eq!(totals, [10, 160]);
}

#[test]
fn a_kill_while_the_journal_is_open_keeps_the_earlier_runs() {
    let home = Home::new();
    home.run(TICKER);
    let mut command = home.command("ticker.rules", TICKER);
    let mut child = command.args(["--set", "count=3000"]).stderr(Stdio::null()).spawn().unwrap();
    while !home.journal().exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!((10..=3010).contains(&home.ticks()));
}

/// After the ticker's last episode it goes on for ever, with nothing new to save.
#[cfg(unix)]
fn endless_ticker() -> String {
    format!(
        "{TICKER} facts {{ spin {{ n: 0 }} }}
         rule spin {{ when clock {{ n: $count }}  ?spin = spin {{ n: ?n }} then set ?spin {{ n: ?n + 1 }} }}"
    )
}

/// Kills a run once something has happened, or after a minute. It must still be running by then.
#[cfg(unix)]
fn kill_when(command: &mut Command, has_happened: impl Fn() -> bool) {
    let (mut child, start) = (command.args(["--cycles", "1000000000"]).spawn().unwrap(), Instant::now());
    while !has_happened() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), None, "it ended by itself");
}

#[cfg(unix)]
#[test]
fn a_long_run_saves_as_it_goes() {
    let home = Home::new();
    // SQLite may not read the file while the run holds it. A commit ends by removing the journal.
    kill_when(&mut home.command("ticker.rules", &endless_ticker()), || {
        String::from_utf8_lossy(&fs::read(&home.path).unwrap_or_default()).contains("episode-10")
            && !home.journal().exists()
    });
    assert_eq!(home.ticks(), 10);
}

#[cfg(unix)]
#[test]
fn a_save_that_fails_in_mid_run_is_only_a_warning() {
    let (home, log) = (Home::new(), tempfile::NamedTempFile::new().unwrap());
    home.run(TICKER);
    let warning = || fs::read_to_string(&log).unwrap();
    kill_when(with_room(&home, &endless_ticker(), 15, false).stderr(log.reopen().unwrap()), || !warning().is_empty());
    assert!(warning().starts_with("warning: cannot use the memory file"), "{}", warning());
    assert_eq!(home.ticks(), 10);
}
