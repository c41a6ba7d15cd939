//! For systems on which gofence has no kernel confinement: commands are judged, then run freely.

use std::io;
use std::process::{Child, Command};

use gofence_judge::Fence;
use gofence_policy_core::Endpoint;

use super::{Confined, Owner, PROTECTIONS, Plan, Protection, Supervision};
use crate::channel::{Handle, Message};
use crate::session::Session;

pub(crate) struct Kernel;

impl Kernel {
    pub(crate) fn probe() -> Self {
        Self
    }

    pub(crate) fn supervises(&self) -> bool {
        false
    }

    pub(crate) fn needs_memory_proxy(&self) -> bool {
        false
    }

    pub(crate) fn protections(&self) -> Vec<Protection> {
        let state = || Err("it needs Linux on x86-64 or arm64".into());
        PROTECTIONS
            .map(|name| Protection {
                name,
                state: state(),
            })
            .into()
    }
}

pub(crate) struct Restrictions;

impl Restrictions {
    pub(crate) fn new(_: &Fence, _: Option<&Plan>, _: Confined) -> io::Result<Self> {
        Ok(Self)
    }

    pub(crate) fn showing_jobs_to(self, _: &str, _: &Fence) -> Self {
        self
    }

    pub(crate) fn spawn(self, _: Option<Supervision>, command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub(crate) fn has_listener(&self) -> bool {
        false
    }

    pub(crate) fn into_message(self, _bare: bool) -> (Message, Vec<Handle>) {
        Default::default()
    }
}

#[derive(Default)]
pub(crate) struct Hosts {
    pub(crate) listeners: Listeners,
}

impl Hosts {
    pub(crate) fn report_lookups(&self, _: &Session) {}
}

#[derive(Default)]
pub(crate) struct Listeners;

impl Listeners {
    pub(crate) fn owner(&self, _: &Endpoint, _: impl FnOnce() -> Vec<u32>) -> Owner {
        Owner::Another
    }
}

pub(crate) fn supervise(_: Vec<Handle>, _: Supervision) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Without a supervisor, no gofence can be reached from inside its sandbox.
pub(crate) mod enclosing {
    pub(crate) fn is_there() -> bool {
        false
    }

    pub(crate) fn ask(_: &[u8]) -> std::io::Result<Vec<u8>> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
