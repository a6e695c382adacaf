//! The integration tests, in one binary so that they link once.

mod cases;
mod data;
mod episodes;
mod memory_file;
#[cfg(feature = "cli")]
mod experiment;
mod model_tests;
mod pitcher;
mod recall;
mod season;
mod support;
mod matching;
mod embedding;
mod workloads;
