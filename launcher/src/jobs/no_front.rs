//! For systems that have no supervisor, and so no jobs.

use std::io::{self, PipeWriter};

use gofence_policy_core::Policy;

pub(crate) struct Front;

impl Front {
    pub(crate) fn fork(_: &Policy) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn release(self, _code: u8) {}
}

pub(crate) fn leave_session() {}

pub(crate) fn leave_caller(_stderr: Option<PipeWriter>) {}
