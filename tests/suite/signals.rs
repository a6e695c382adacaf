//! Ctrl-C, SIGTERM and SIGHUP stop a command without losing its work.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::support::{Folder, ruminate};

const SIGNALS: [(&str, i32); 3] = [("INT", 130), ("TERM", 143), ("HUP", 129)];

/// Learns a rule, says so, and then counts for ever.
const ENDLESS: &str = "
    input cue
    facts { clock { n: 0 } }
    rule teach priority 1 { then learn rule kept { when cue then print recalled }  print ready }
    rule tick { when ?c = clock { n: ?n } then set ?c { n: ?n + 1 } }";

fn folder() -> Folder {
    Folder::with(&[("endless.rules", ENDLESS), ("cue.rules", "facts { cue }")])
}

struct Running {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    /// Types the input and leaves it open, and waits for a line that holds `ready`.
    fn start(mut command: Command, folder: &Folder, words: &str, input: &str) -> Self {
        command.current_dir(folder.path("")).args(words.split(' ')).args(["--cycles", "9000000000"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(input.as_bytes()).unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        assert!((&mut output).lines().any(|line| line.unwrap().contains("ready")));
        Self { child, output }
    }

    fn send(&self, signal: &str) {
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", self.child.id())]).status().unwrap();
    }

    fn status(mut self) -> Option<i32> {
        std::io::copy(&mut self.output, &mut std::io::sink()).unwrap();
        self.child.wait().unwrap().code()
    }
}

fn recalls(folder: &Folder, source: &[&str]) -> bool {
    folder.run(&[&["run", "cue.rules"], source].concat()).stdout == "recalled\n"
}

#[test]
fn a_run_saves_both_files() {
    for (signal, status) in SIGNALS {
        let (folder, words) = (folder(), "run endless.rules --trace --memory m.db --save-learned l.rules");
        let running = Running::start(ruminate(), &folder, words, "");
        running.send(signal);
        assert_eq!(running.status(), Some(status));
        assert!(recalls(&folder, &["l.rules"]) && recalls(&folder, &["--memory", "m.db"]), "{signal}");
    }
}

#[test]
fn a_run_saves_while_it_imagines_or_waits_for_an_answer() {
    let searching = "
        rule options { when clock { n: ?n } then suggest go { to: ?n + 1 }  suggest go { to: ?n + 2 } }
        rule go { when doing go { to: ?n }  ?c = clock then set ?c { n: ?n } }
        rule plan { when within tie  ?o = candidate go then print imagine ?o for 1000000000 until { clock { n: -1 } } }";
    for rest in [searching, "rule wait { then print ask(\"Which?\", list(a, b)) }"] {
        let folder = folder();
        folder.write("busy.rules", &format!("{}{rest}", ENDLESS.split_once("rule tick").unwrap().0));
        let mut running = Running::start(ruminate(), &folder, "run busy.rules --trace --memory m.db", "");
        // An input that closed would end the question by itself.
        let _input = running.child.stdin.take();
        std::thread::sleep(std::time::Duration::from_millis(100));
        running.send("TERM");
        assert_eq!(running.status(), Some(143), "{rest}");
        assert!(recalls(&folder, &["--memory", "m.db"]), "{rest}");
    }
}

#[test]
fn the_repl_saves_whether_it_is_running_or_waiting() {
    for (signal, status) in SIGNALS {
        for input in ["run\n", "step\n"] {
            let folder = folder();
            let running = Running::start(ruminate(), &folder, "repl endless.rules --memory m.db", input);
            running.send(signal);
            assert_eq!(running.status(), Some(status), "{signal} {input}");
            assert!(recalls(&folder, &["--memory", "m.db"]), "{signal} {input}");
        }
    }
}

#[test]
fn a_hangup_that_was_to_be_ignored_still_is() {
    let mut shell = Command::new("sh");
    shell.args(["-c", "trap '' HUP; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_ruminate")]);
    let running = Running::start(shell, &folder(), "run endless.rules --trace", "");
    running.send("HUP");
    running.send("TERM");
    assert_eq!(running.status(), Some(143));
}

#[test]
fn reading_the_memory_file_by_mistake_keeps_its_lock() {
    let folder = folder();
    let input = "use \"m.db\"\nsave m.db\nreset\nprint ready\n";
    let mut running = Running::start(ruminate(), &folder, "repl endless.rules --memory m.db", input);
    let other = folder.run(&["run", "cue.rules", "--memory", "m.db"]);
    assert!(other.stderr.contains("another run or program is using it"), "{other:?}");
    let reader = rusqlite::Connection::open(folder.path("m.db")).unwrap();
    reader.busy_timeout(std::time::Duration::ZERO).unwrap();
    assert!(reader.execute_batch("DELETE FROM rules").unwrap_err().to_string().contains("locked"));
    drop(running.child.stdin.take());
    assert_eq!(running.status(), Some(1));
}

#[test]
fn an_interrupted_sweep_keeps_the_old_table() {
    use ruminate::Program;
    use ruminate::experiment::{Format, Sweep};
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

    let (folder, flag) = (folder(), Arc::new(AtomicBool::new(false)));
    let sweep = || Sweep::new(Program::builder().text("die.rules", "rule r { then report { n: random() } }"));
    sweep().runs(3).plan().unwrap().save(folder.path("t.csv"), Format::Csv).unwrap();
    let old = folder.read("t.csv");
    let (plan, done) = (sweep().runs(1 << 40).threads(1).interrupt_when(Arc::clone(&flag)).plan(), AtomicU64::new(0));
    let plan =
        plan.unwrap().on_progress(move || flag.store(done.fetch_add(1, Ordering::Relaxed) > 99, Ordering::Relaxed));
    let tally = plan.save(folder.path("t.csv"), Format::Csv).unwrap();
    assert_eq!((tally.kept_old_table, folder.read("t.csv")), (true, old));
    assert_eq!(folder.read("t.csv.partial").lines().count() as u64, tally.rows + 1);
}
