//! For systems that have no supervisor, and so no jobs.

use std::io::{self, PipeWriter};
use std::process::Command;

use gofence_policy_core::{BoundPolicy, Policy};

use crate::tree::Tree;

pub(crate) struct Front;

impl Front {
    pub(crate) fn fork(_: &Policy) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn release(self, _code: u8) {}
}

pub(crate) struct Input;

impl Input {
    pub(crate) fn lend(_: &mut Command) -> io::Result<Option<Self>> {
        Ok(None)
    }
}

pub(crate) fn signal(_: &BoundPolicy, _own: &Tree, _pid: i32, _number: i32) -> bool {
    false
}

pub(crate) fn leave_session() {}

pub(crate) fn leave_caller(_stderr: Option<PipeWriter>) {}
