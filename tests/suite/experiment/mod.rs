//! Sweeps, shards, summaries and plots, through the command line; and the SEARCH model.

mod analysis;
mod plots;
mod search;
mod shards;
mod sweeps;

use std::ops::Deref;
use std::process::Command;

use crate::support::{Folder, Ran, ruminate};

const DIE: &str =
    "param sides = 6  param name = die  rule roll { then report { pips: random-int(1, $sides), u: random() } }";

/// A folder to run commands in, whose arguments are separated by spaces.
struct Lab(Folder);

impl Deref for Lab {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}

impl Lab {
    fn with(file: &str, text: &str) -> Self {
        Self(Folder::with(&[(file, text)]))
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = ruminate();
        command.current_dir(self.path("")).args(arguments.split(' '));
        command
    }

    /// The standard output and standard error of a command that ends with this status.
    #[track_caller]
    fn expect(&self, status: i32, arguments: &str) -> (String, String) {
        let ran = Ran::of(&mut self.command(arguments));
        assert_eq!(ran.status, status, "{arguments}\n{}", ran.stderr);
        (ran.stdout, ran.stderr)
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> String {
        self.expect(0, arguments).0
    }

    #[track_caller]
    fn refuses(&self, status: i32, arguments: &str, cause: &str) {
        let (out, errors) = self.expect(status, arguments);
        assert!(out.is_empty() && errors.contains(cause), "{arguments}\n{out}{errors}");
    }
}

/// The cells of one column of a CSV table.
#[track_caller]
fn column(table: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let place = reader.headers().unwrap().iter().position(|header| header == name).expect(name);
    reader.records().map(|record| record.unwrap()[place].to_owned()).collect()
}
