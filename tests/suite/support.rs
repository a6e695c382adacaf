//! Helpers that the test modules share.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ruminate::{Agent, Stop};
use tempfile::TempDir;

/// A path from the root of the repository.
pub fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The `ruminate` binary, to be run from the root of the repository.
pub fn ruminate() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ruminate"));
    command.current_dir(in_repository(""));
    command
}

/// Answers with 0, 1 and 2 in turn, and gives the stop and a line for each question. It gives up after 30.
pub fn run_answering(agent: &mut Agent) -> (Stop, Vec<String>) {
    let mut asked = Vec::new();
    loop {
        match agent.run() {
            Stop::Question(_) if asked.len() < 30 => asked.push(format!("asked: {}", agent.question().unwrap().text)),
            stop => return (stop, asked),
        }
        agent.answer(&(asked.len() % 3).to_string()).unwrap();
    }
}

/// What a finished command did.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: status.code().unwrap(), stdout: text(stdout), stderr: text(stderr) }
    }
}

/// Runs a command on this input, and returns its exit status and both its outputs, as a terminal would show them.
pub fn transcript(mut command: Command, input: &str) -> (i32, String) {
    let (mut typed, mut shown) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    typed.write_all(input.as_bytes()).and_then(|()| typed.rewind()).unwrap();
    let status = command.stdin(typed).stdout(shown.try_clone().unwrap()).stderr(shown.try_clone().unwrap()).status();
    shown.rewind().unwrap();
    (status.unwrap().code().unwrap(), std::io::read_to_string(shown).unwrap())
}

/// The paths in a folder of the repository that have this ending, in order.
pub fn files_in(folder: &str, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(in_repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|own| own == ending)).collect();
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no .{ending} file");
    paths
}

/// A scratch folder, removed when it is dropped.
pub struct Folder(TempDir);

impl Folder {
    /// A folder with these files in it, each a path and a text.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `ruminate` in this folder on this input. The arguments are parted by spaces.
    pub fn run_on(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut typed = tempfile::tempfile().unwrap();
        typed.write_all(input.as_ref()).and_then(|()| typed.rewind()).unwrap();
        Ran::of(ruminate().current_dir(self.path("")).args(arguments.split(' ')).stdin(typed))
    }

    /// Runs `ruminate` in this folder.
    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(ruminate().current_dir(self.path("")).args(arguments))
    }
}
