//! YAML, presets and flags in, a compiled policy out; and help with writing policies.
//!
//! This crate is internal to the `gofence` binary and has no stable interface.

pub mod authoring;
mod load;

pub use authoring::describe;
pub use load::{
    AgentsFolder, Allowances, Changes, LoadError, Loaded, Narrowing, Request, load, load_for_hook,
    load_with, named_by_variable, project,
};
