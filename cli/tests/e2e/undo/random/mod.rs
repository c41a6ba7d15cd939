//! Random sequences of changes, and kills at random times.
//!
//! `GOFENCE_TEST_SEEDS=100..400` has each test try those seeds in place of its own few.

mod killed_runs;
mod killed_undos;
mod sequences;
mod tracer;
mod trial;
