//! The integration tests, in one binary so that they link once.

mod cases;
mod data;
mod model_tests;
mod support;
mod matching;
mod workloads;
