//! Ruminate is a production-rule system that learns from its impasses.
//!
//! Compile a [`Program`] once, start any number of [`Agent`]s from it, give them [`Fact`]s, and run them until they
//! [`Stop`]. An agent can say [why](Agent::why) it did something, and what it has [learned](Agent::learned).
//!
//! ```
//! use ruminate::{Fact, Program};
//!
//! let program = Program::from_text(
//!     r#"input guest { name }
//!        rule greet { when guest { name: ?name } then print "Hello, {?name}." }"#,
//! )?;
//! let mut agent = program.agent(0);
//! agent.add_fact(&Fact::new("guest").with("name", "Ada"))?;
//! agent.run().into_result()?;
//! assert_eq!(agent.output(), ["Hello, Ada."]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The manual is in the package's `docs` folder; `docs/embedding.md` is the guide to this library. The
//! [`guide`] module walks through the engine itself.
//!
//! | Feature | Adds |
//! |---|---|
//! | `store` | `MemoryFile`, which keeps frames, episodes, weights and learned rules in SQLite |
//! | `experiment` | the module `experiment`: sweeps, statistics and plots |
//! | `cli`, the default | both, and the `ruminate` command |
//! | `hosted-cli` | `run_command`, by which another program can be that command |

// What is exported can never change, so it must be documented and have room to grow.
#![warn(missing_docs, missing_debug_implementations, unnameable_types)]
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs, clippy::missing_errors_doc)]

// The command line names the library from outside, as it does in the binary.
#[cfg(feature = "hosted-cli")]
extern crate self as ruminate;

mod agent;
mod arena;
#[cfg(feature = "hosted-cli")]
mod cli;
mod cycle;
mod data;
mod decide;
#[cfg(feature = "experiment")]
pub mod experiment;
mod explain;
pub mod files;
pub mod guide;
mod history;
mod kernel;
mod learn;
mod matcher;
mod memory;
mod program;
mod shared_list;
mod soar;
#[cfg(feature = "store")]
mod store;
mod support;
mod syntax;
mod text;
mod value;

pub use agent::{
    ActError, Agent, Command, Cue, Episode, FactId, Frame, Identifier, Language, LearnedRule, LinkValue, Links,
    LoadError, Loaded, Operator, Preference, Profile, Program, ProgramBuilder, Recollection, RuleCost, SaveError,
    SaveFault, SavedAgent, Weight, expected_at, format_named_source, format_source, mentions, used_files,
};
#[cfg(feature = "hosted-cli")]
pub use cli::run_command;
pub use data::{Conventions, Data, DataFile, DataStream, DateOrder, DecimalMark, RowFile, Spelling, Totals};
pub use explain::{Basis, Explanation, Inspector, Point};
pub use kernel::{Activation, Counts, Event, EventKind, Impasse, Retrieval, Stop};
pub use memory::weights::WeightUpdate;
pub use program::{Diagnostic, Expectation, Fix, Label, Limits, Mention, Namespace, Question, Severity, Usage};
#[cfg(feature = "store")]
pub use store::{Bookmark, MemoryError, MemoryFault, MemoryFile};
pub use text::{Disk, Encoding, ParseCache, SourceReader};
pub use value::{Datum, Fact};

/// The Rust samples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
mod manual {}
