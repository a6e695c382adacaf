//! `--memory`: what lasts between runs, and what can go wrong with the file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use ruminate::{Agent, MemoryFault, MemoryFile, Program};
use rusqlite::Connection;
use rusqlite::types::Value;
use tempfile::TempDir;

use crate::support::{Ran, ruminate};

const PITCHER: &str = include_str!("../../rules/pitcher.rules");

/// Stores `$count` more episodes, and remembers how many there are in all.
const TICKER: &str = "
    param count = 10
    facts { clock { n: 0, padding: \"a long text, so that a few hundred episodes fill many pages of the file\" } }
    frame total { episodes: 0 }
    rule go { when clock { n: ?n < $count } then suggest tick { n: ?n } }
    rule tick {
      when doing tick { n: ?n }  ?clock = clock { n: ?n }  known total { episodes: ?total }
      then set ?clock { n: ?n + 1 }  outcome 1  remember total { episodes: ?total + 1 }
    }";

/// Takes a risk if something speaks for it, and finds that it goes badly.
const GAMBLER: &str = "
    learn from episodes
    facts { a }
    rule options { when not done then suggest risk  suggest wait }
    rule by-default { when within tie then prefer wait }
    rule risk { when doing risk then add done  print risk  outcome -1 }
    rule wait { when doing wait then add done  print wait }";
const LUCKY_ONCE: &str = "episode once { facts { a } did risk outcome 1 }";

struct Home {
    folder: TempDir,
    path: PathBuf,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { path: folder.path().join("memory 100%?.db"), folder }
    }

    fn open(&self, source: &str) -> Result<(Agent, MemoryFile), MemoryFault> {
        let mut agent = Program::from_text(source).unwrap().agent(0);
        let memory = MemoryFile::open(&self.path, &mut agent).map_err(|error| error.fault().clone())?;
        Ok((agent, memory))
    }

    fn run(&self, source: &str) -> Agent {
        let (mut agent, mut memory) = self.open(source).unwrap();
        agent.run();
        memory.save(&agent).unwrap();
        agent
    }

    fn sql(&self, statements: &str) {
        Connection::open(&self.path).unwrap().execute_batch(statements).unwrap();
    }

    fn count(&self, rows: &str) -> i64 {
        let query = format!("SELECT count(*) FROM {rows}");
        Connection::open(&self.path).unwrap().query_row(&query, [], |row| row.get(0)).unwrap()
    }

    fn rows(&self) -> Vec<Vec<Value>> {
        let connection = Connection::open(&self.path).unwrap();
        let table = |name| {
            let mut statement = connection.prepare(&format!("SELECT * FROM {name} ORDER BY rowid")).unwrap();
            let width = statement.column_count();
            let rows = statement.query_map([], |row| (0..width).map(|column| row.get(column)).collect());
            rows.unwrap().map(Result::unwrap).collect::<Vec<_>>()
        };
        ["episodes", "frames", "rules"].into_iter().flat_map(table).collect()
    }

    fn arguments(&self, name: &str, source: &str) -> [PathBuf; 4] {
        let program = self.folder.path().join(name);
        fs::write(&program, source).unwrap();
        ["run".into(), program, "--memory".into(), self.path.clone()]
    }

    fn command(&self, name: &str, source: &str) -> Command {
        let mut command = ruminate();
        command.args(self.arguments(name, source));
        command
    }

    fn journal(&self) -> PathBuf {
        PathBuf::from(format!("{}-journal", self.path.display()))
    }

    fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let mut paths: Vec<_> = fs::read_dir(self.folder.path()).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    }

    fn refuses(&self) -> MemoryFault {
        let before = self.files();
        let fault = self.open(PITCHER).unwrap_err();
        assert!(before == self.files(), "the files were changed");
        fault
    }

    /// The ticker's episodes, after checking that the file is sound and that its frame agrees with them.
    fn ticks(&self) -> usize {
        let (agent, memory) = self.open(TICKER).unwrap();
        let episodes = agent.episodes().len();
        assert_eq!(frames(&agent), [format!("frame total {{ episodes: {episodes} }}")]);
        drop(memory);
        assert_eq!(self.count("pragma_integrity_check WHERE integrity_check = 'ok'"), 1);
        episodes
    }
}

fn frames(agent: &Agent) -> Vec<String> {
    agent.frames().iter().map(ToString::to_string).collect()
}

fn json(output: &Output) -> serde_json::Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_pitchers_second_run_has_no_impasse_and_duplicates_nothing() {
    let home = Home::new();
    for impasses in [1, 0, 0] {
        let result = json(&home.command("pitcher.rules", PITCHER).arg("--json").output().unwrap());
        assert_eq!((&result["impasses"], &result["output"][0]), (&impasses.into(), &"Curveball to Parra.".into()));
        assert_eq!(["episodes", "frames", "rules"].map(|table| home.count(table)), [1, 1, 1]);
    }
    assert_eq!(home.files().len(), 2, "only the program and the memory are left");
}

#[test]
fn each_run_adds_its_own_outcomes() {
    let home = Home::new();
    let (first, second) = (home.run(TICKER), home.run(TICKER));
    assert!(second.episodes().take(10).eq(first.episodes()));
    assert_eq!(home.ticks(), 20);
}

#[test]
fn every_kind_of_value_comes_back() {
    let source = r#"
        frame 7 is base { text: "007", quoted: "a \"b\"\n", big: 9223372036854775807, float: 0.1, set: [a, 2.0], in: { x: { y: é } } }
        episode "odd one" { facts { ?a = a { next: ?b } ?b = b { next: ?a, n: -1e300 } c } did go { to: ?a } outcome -0.5 "why" }"#;
    let home = Home::new();
    let (first, second) = (home.run(source), home.run(""));
    assert_eq!(frames(&first), frames(&second));
    assert!(first.episodes().eq(second.episodes()));
    let before = home.files();
    home.run(source);
    assert!(before == home.files(), "a run that changes nothing writes nothing");
}

#[test]
fn a_remembered_slot_lasts_until_the_program_edits_that_slot() {
    let home = Home::new();
    let learn = "rule r { then remember it { a: 10, b: 20, new: 30 } }";
    home.run(&format!("frame it {{ a: 1, b: 2, c: {{ x: 3 }}, d: 4 }} {learn}"));
    let unchanged = home.run("frame it { a: 1, b: 2, c: { x: 3 }, d: 4 }");
    assert_eq!(frames(&unchanged), ["frame it { d: 4, a: 10, b: 20, new: 30, c: { x: 3 } }"]);
    for _ in 0..2 {
        let edited = home.run("frame it is thing { a: 1, b: 5, c: { x: 6 } }").frames();
        let slots = ["a", "b", "c", "d", "new"].map(|name| edited[0].slots.get(name).map(ToString::to_string));
        assert_eq!(slots.map(Option::unwrap_or_default), ["10", "5", "{ x: 6 }", "", "30"]);
    }
    let heir = home.run("frame thing { e: 7 } rule r { when known it { e: ?e, a: ?a } then print ?e + ?a }");
    assert_eq!(heir.output(), ["17"]);
}

#[test]
fn an_edited_episode_replaces_the_old_one_and_the_rules_learned_from_it() {
    let home = Home::new();
    home.run(PITCHER);
    for impasses in [1, 0] {
        let agent = home.run(&PITCHER.replace("outcome -1", "outcome 1"));
        assert_eq!((agent.output(), agent.counts().impasses), (&["Fastball to Parra.".to_owned()][..], impasses));
        assert_eq!(["episodes", "rules"].map(|table| home.count(table)), [1, 1]);
    }
}

#[test]
fn a_declared_episode_cannot_overwrite_one_that_was_lived() {
    let home = Home::new();
    home.run(TICKER);
    let fault = home.open("episode episode-3 { facts { a } did b outcome 1 }").unwrap_err();
    assert!(fault.to_string().contains("another episode called `episode-3`"), "{fault}");
    assert_eq!(home.ticks(), 10);
}

#[test]
fn retired_rules_stay_retired_even_if_the_program_still_has_them() {
    let declared = "rule bold from once { when candidate risk  a then prefer risk }";
    for origin in [LUCKY_ONCE, declared] {
        let (home, source) = (Home::new(), format!("{GAMBLER} {origin}"));
        assert_eq!(home.run(&source).output(), ["risk"]);
        for _ in 0..2 {
            assert_eq!(home.run(&source).output(), ["wait"]);
            assert_eq!(home.count("rules WHERE retired"), 1);
        }
        assert_eq!(home.count("rules WHERE NOT retired AND source LIKE '%prefer risk%'"), 0);
    }
}

#[test]
fn a_learned_rule_uses_the_functions_and_parameters_of_the_program_that_it_comes_back_to() {
    let home = Home::new();
    home.run(
        "param scale = 2  fn grow(?n) = ?n + 1
         rule teach { then
           learn rule \"show\" { when item { n: ?n } then print grow(?n) * $scale }
           learn rule \"greet\" { when item then print hello } }",
    );
    let (mut agent, mut memory) = home.open("facts { item { n: 1 } }").unwrap();
    agent.run();
    memory.save(&agent).unwrap();
    assert_eq!(agent.output(), ["hello"]);
    let warnings: Vec<_> = memory.warnings().iter().map(|warning| warning.message().to_owned()).collect();
    assert!(matches!(&*warnings, [only] if only.contains("`show` is not used")), "{warnings:?}");
    drop(memory);
    let agent =
        home.run("param other = 0  param scale = 10  fn id(?n) = ?n  fn grow(?n) = ?n + 2  facts { item { n: 1 } }");
    assert!(agent.output().contains(&"30".to_owned()), "{:?}", agent.output());
}

#[test]
fn a_subgoals_chunk_lasts() {
    let source = "
        facts { job { pages: 2 } job { pages: 9 } }
        rule options { when job { pages: ?p }  not done then suggest run { pages: ?p } }
        rule run { when doing run then add done }
        rule shorter {
          when within tie  ?a = candidate run { pages: ?m }  ?b = candidate run { pages: ?n }  if ?m < ?n
          then prefer ?a over ?b
        }";
    let home = Home::new();
    assert_eq!([(); 2].map(|()| home.run(source).counts().impasses), [1, 0]);
}

#[test]
fn a_soar_agents_chunks_last_and_a_program_in_the_other_language_leaves_them() {
    let source = "
        chunk always
        sp {answer (state <s> ^superstate <top>) (<top> ^superstate nil) --> (<top> ^answer 42)}
        sp {finish (state <s> ^answer 42) --> (halt)}";
    let home = Home::new();
    let run = || json(&home.command("agent.soar", source).arg("--json").output().unwrap())["impasses"].clone();
    assert_eq!(run(), 1);
    let other = home.command("pitcher.rules", PITCHER).output().unwrap();
    assert!(String::from_utf8_lossy(&other.stderr).contains("another language"));
    assert_eq!((run(), home.count("rules WHERE language = 'soar'")), (0.into(), 1));
}

#[test]
fn a_second_writer_is_refused_until_the_first_is_done() {
    let home = Home::new();
    let (mut agent, mut memory) = home.open(PITCHER).unwrap();
    for _ in 0..2 {
        assert_eq!(home.open(PITCHER).unwrap_err(), MemoryFault::InUse);
        let other = home.command("pitcher.rules", PITCHER).output().unwrap();
        assert_eq!((other.status.code(), other.stdout.len()), (Some(1), 0));
        assert!(String::from_utf8_lossy(&other.stderr).contains("another run or program is using it"));
        agent.run();
        memory.save(&agent).unwrap();
    }
    drop(memory);
    assert_eq!(home.run(PITCHER).counts().impasses, 0);
}

#[test]
fn another_agent_cannot_be_saved_over_the_memory() {
    let home = Home::new();
    home.run(TICKER);
    let (_, mut memory) = home.open(TICKER).unwrap();
    let mut stranger = Program::from_text(TICKER.replace("outcome 1", "outcome 2")).unwrap().agent(0);
    for _ in 0..2 {
        assert!(matches!(memory.save(&stranger).unwrap_err().fault(), MemoryFault::Conflict(_)));
        stranger.run();
    }
}

#[test]
fn a_newer_format_is_left_untouched() {
    let home = Home::new();
    home.run(PITCHER);
    home.sql("PRAGMA user_version = 2");
    assert_eq!(home.refuses(), MemoryFault::Newer(2));
}

#[test]
fn files_that_are_not_ours_are_left_untouched() {
    for contents in ["x", "SQLite format 3\0", PITCHER] {
        let home = Home::new();
        fs::write(&home.path, contents).unwrap();
        assert_eq!(home.refuses(), MemoryFault::Foreign, "{contents}");
    }
    let (home, copy) = (Home::new(), Home::new());
    home.sql("CREATE TABLE episodes (title)");
    assert_eq!(home.refuses(), MemoryFault::Foreign);

    // Opening a database in the usual way would fold a log that was left behind into it.
    let open = Connection::open(&home.path).unwrap();
    open.execute_batch("PRAGMA journal_mode = WAL; INSERT INTO episodes VALUES ('pilot')").unwrap();
    for (path, contents) in home.files() {
        fs::write(copy.folder.path().join(path.file_name().unwrap()), contents).unwrap();
    }
    assert_eq!(copy.refuses(), MemoryFault::Foreign);
}

#[test]
fn an_empty_file_becomes_a_memory_but_a_folder_or_a_missing_one_is_an_error() {
    let mut home = Home::new();
    fs::write(&home.path, "").unwrap();
    assert_eq!(home.run(PITCHER).learned().len(), 1);
    for (path, cause) in [("", "it is a folder"), ("no/memory", "its folder does not exist")] {
        home.path = home.folder.path().join(path);
        assert_eq!(home.refuses().to_string(), cause);
    }
}

#[test]
fn damage_is_reported_and_not_made_worse() {
    let damages = [
        "UPDATE episodes SET facts = '[{'",
        "UPDATE episodes SET operator = '[]'",
        "UPDATE episodes SET outcome = 1e999",
        r#"UPDATE frames SET slots = '[{"slots":[["a",{"object":9}]]}]'"#,
        "UPDATE frames SET name = x'00'",
        "DROP TABLE rules",
    ];
    for damage in damages {
        let home = Home::new();
        home.run(PITCHER);
        home.sql(damage);
        assert!(matches!(home.refuses(), MemoryFault::Damaged(_)), "{damage}");
    }
    let home = Home::new();
    home.run(PITCHER);
    fs::File::options().write(true).open(&home.path).unwrap().set_len(5000).unwrap();
    assert!(matches!(home.refuses(), MemoryFault::Damaged(_)));
}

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
    // SQLite may not read the file while the run holds it. A commit ends by blanking the start of the journal.
    kill_when(&mut home.command("ticker.rules", &endless_ticker()), || {
        String::from_utf8_lossy(&fs::read(&home.path).unwrap_or_default()).contains("episode-10")
            && fs::read(home.journal()).unwrap_or_default().iter().take(8).all(|&byte| byte == 0)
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

#[test]
fn saving_after_every_cycle_leaves_what_one_save_would() {
    let retiring = format!("{GAMBLER} {LUCKY_ONCE}");
    for source in [TICKER, PITCHER, &retiring, include_str!("../fixtures/cases/15-learn-from-subgoal.rules")] {
        let (often, once) = (Home::new(), Home::new());
        let (mut agent, mut memory) = often.open(source).unwrap();
        while agent.step().is_none() {
            memory.save(&agent).unwrap();
        }
        memory.save(&agent).unwrap();
        drop(memory);
        let undisturbed = once.run(source);
        assert_eq!((agent.counts(), agent.output()), (undisturbed.counts(), undisturbed.output()));
        assert_eq!(often.rows(), once.rows());
    }
}

fn schema(path: &Path) -> Vec<String> {
    let connection = Connection::open(path).unwrap();
    let mut statement = connection.prepare("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name").unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn format_1_is_still_read_and_written() {
    let (old, new) = (Home::new(), Home::new());
    old.sql(include_str!("../fixtures/memory-format-1.sql"));
    let agent = old.run(PITCHER);
    assert_eq!((agent.counts().impasses, agent.episodes().len()), (0, 2));
    assert_eq!(frames(&agent), ["frame Parra { strength: strong, hand: both, club: { city: Phoenix } }"]);
    new.run(PITCHER);
    assert_eq!(schema(&old.path), schema(&new.path));
}

#[test]
fn a_slot_that_only_the_file_supplies_draws_no_warning() {
    let home = Home::new();
    home.run("frame it { size: 3 }");
    let ran = Ran::of(&mut home.command("ask.rules", "rule r { when known it { size: ?n } then print ?n }"));
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("3\n", ""));
}

#[test]
fn learned_rules_cannot_be_saved_over_the_memory() {
    let home = Home::new();
    home.run(TICKER);
    let ran = Ran::of(home.command("ticker.rules", TICKER).arg("--save-learned").arg(&home.path));
    assert_eq!((ran.status, home.ticks()), (1, 10));
}

#[test]
fn a_remembered_rule_must_keep_to_the_rule_size_limit() {
    let home = Home::new();
    home.run("");
    let source = format!("rule long {{ then {} }}", "print 1 ".repeat(20));
    home.sql(&format!("INSERT INTO rules VALUES (NULL, 'long', 'rules', '{source}', 0)"));
    let ran = Ran::of(home.command("empty.rules", "").args(["--limit", "rule-size=10"]));
    assert!(ran.status == 0 && ran.stdout.is_empty() && ran.stderr.contains("rule-size limit"), "{ran:?}");
    assert_eq!(home.run("").output().len(), 20);
}
