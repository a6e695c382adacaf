//! The integration tests, in one binary so that they link once.

mod data;
mod model_tests;
mod support;
mod workloads;
