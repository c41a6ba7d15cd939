//! The `agent` preset, and the keys that it turns on.

mod effects;
mod jobs;
mod project;
mod scripts;
