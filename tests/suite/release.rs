//! What users made with release 0.1 opens whole and goes on as it did. The fixtures' README says how they were made.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::Value;

use crate::support::{Folder, files_in, in_repository};

const RELEASE: &str = "tests/fixtures/release-0.1";

fn copy_of_fixtures() -> Folder {
    let folder = Folder::with(&[]);
    for entry in fs::read_dir(in_repository(RELEASE)).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path(entry.file_name())).unwrap();
    }
    folder
}

/// Without what depends on whether chunks serve: the counts of a run, and the header of one that is set aside.
fn results(transcript: &str) -> String {
    let line = |line: &str| match line.split_once(", after ") {
        Some((stop, _)) if stop.starts_with("stop: ") => format!("{stop}\n"),
        _ => line.replace(" @00000000", "") + "\n",
    };
    transcript.lines().map(line).collect()
}

/// Types in the commands of a transcript, and checks that each prints what it did in 0.1.
fn replay(path: &Path, folder: &Folder) {
    let transcript = format!("\n{}", fs::read_to_string(path).unwrap());
    for session in transcript.split("\n$ ruminate ").skip(1) {
        let (arguments, shown) = session.split_once('\n').unwrap();
        let typed: String =
            shown.lines().filter_map(|line| line.strip_prefix("> ")).flat_map(|it| [it, "\n"]).collect();
        let ran = folder.run_on(arguments, typed);
        assert_eq!(ran.status, 0, "{}: {}", path.display(), ran.stderr);
        assert_eq!(results(&ran.stdout), results(shown), "{}: {arguments}", path.display());
    }
}

#[test]
fn every_transcript_is_as_it_was() {
    files_in(RELEASE, "txt").iter().for_each(|path| replay(path, &copy_of_fixtures()));
}

/// The columns of format 1.
fn rows(path: &Path) -> BTreeSet<String> {
    let (connection, mut rows) = (Connection::open(path).unwrap(), BTreeSet::new());
    for columns in ["* FROM episodes", "name, parents, slots, declared FROM frames", "* FROM rules"] {
        let mut statement = connection.prepare(&format!("SELECT {columns}")).unwrap();
        let width = statement.column_count();
        let cells = statement.query_map([], |row| (0..width).map(|it| row.get(it)).collect::<Result<Vec<Cell>, _>>());
        rows.extend(cells.unwrap().map(|cells| format!("{:?}", cells.unwrap())));
    }
    rows
}

#[test]
fn a_memory_file_keeps_every_row_as_it_becomes_format_2() {
    for (file, program) in [("club.db", "club.rules"), ("sorter.db", "sorter.soar"), ("club.db", "sorter.soar")] {
        let folder = copy_of_fixtures();
        let before = rows(&folder.path(file));
        let ran = folder.run(&["run", program, "--memory", file]);
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        let version = Connection::open(folder.path(file)).unwrap().query_row("PRAGMA user_version", [], |it| it.get(0));
        assert_eq!(version, Ok(2));
        // The club's own run rewrites these two frames.
        let is_rewritten = |row: &str| ["Parra", "day 1"].iter().any(|it| row.starts_with(&format!("[Text({it:?})")));
        let after = rows(&folder.path(file));
        let lost: Vec<_> =
            before.difference(&after).filter(|row| program != "club.rules" || !is_rewritten(row)).collect();
        assert!(before.len() > 3 && lost.is_empty(), "{file} with {program} loses {lost:?}");
    }
}

#[test]
fn a_saved_agent_keeps_its_contents_as_it_becomes_format_2() {
    let folder = copy_of_fixtures();
    for path in files_in(RELEASE, "json") {
        let name = path.file_name().unwrap().to_str().unwrap();
        ruminate::Agent::restore(&path).unwrap().save(folder.path("again.json")).unwrap();
        let [old, new] = [name, "again.json"].map(|file| serde_json::from_str::<Value>(&folder.read(file)).unwrap());
        assert_eq!((&old["version"], &new["version"]), (&1.into(), &2.into()));
        let parts =
            ["program/sources", "program/parameters", "symbols", "state/counts", "state/random", "state/memory"];
        for part in parts.into_iter().chain(["state/frames", "state/episodes", "state/goals", "state/output"]) {
            let [old, new] = [&old, &new].map(|file| file.pointer(&format!("/agent/{part}")).unwrap());
            assert_eq!(old, new, "{part} of {name}");
        }
    }
}

#[test]
fn learned_rules_that_are_no_longer_used_stay_in_their_file() {
    let folder = copy_of_fixtures();
    let before = folder.read("club-learned.rules");
    let ran = folder.run(&["run", "club.rules", "club-learned.rules", "--save-learned", "club-learned.rules"]);
    assert!(ran.status == 0 && ran.stderr.contains("set aside"), "{ran:?}");
    assert!(folder.read("club-learned.rules").replace("#~ ", "").contains(&before));
}
