//! `ruminate check`.

use std::path::PathBuf;

use super::options::LoadOptions;
use super::{Status, console, load};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The `.rules` or `.soar` files of one program
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    load: LoadOptions,
}

pub(super) fn check(arguments: &Arguments) -> Status {
    match arguments.load.builder(&arguments.files).check() {
        Ok(warnings) => {
            console::show(&warnings);
            Status::Success
        }
        Err(error) => load::refuse(&error, &arguments.files),
    }
}
