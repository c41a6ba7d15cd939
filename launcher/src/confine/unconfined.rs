//! For systems on which gofence has no kernel confinement: commands are judged, then run freely.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Command};

use super::{
    COMMAND_RULES, Confined, NO_NETWORK, NO_SIGNALS, PATH_RULES, SOCKET_RULES, Supervision,
    WRITE_FLOOR,
};
use crate::broker::Handle;
use crate::{Protection, Session};

pub(crate) struct Kernel;

impl Kernel {
    pub(crate) fn probe() -> Self {
        Self
    }

    pub(crate) fn needs_lender(&self) -> bool {
        false
    }

    pub(crate) fn protections(&self) -> Vec<Protection> {
        let missing = |name| Protection {
            name,
            state: Err("it needs Linux on x86-64 or arm64".into()),
        };
        [
            WRITE_FLOOR,
            PATH_RULES,
            COMMAND_RULES,
            SOCKET_RULES,
            NO_NETWORK,
            NO_SIGNALS,
        ]
        .map(missing)
        .into()
    }
}

pub(crate) struct Plan;

impl Plan {
    pub(crate) fn new(
        _session: &Session,
        _confined: Confined,
        _approved: &[PathBuf],
    ) -> io::Result<Self> {
        Ok(Self)
    }

    pub(crate) fn spawn(
        self,
        command: &mut Command,
        _supervision: Option<Supervision>,
    ) -> io::Result<Child> {
        command.spawn()
    }

    pub(crate) fn has_listener(&self) -> bool {
        false
    }

    pub(crate) fn into_message(self, _bare: bool) -> (Vec<Vec<u8>>, Vec<Handle>) {
        (Vec::new(), Vec::new())
    }
}

pub(crate) fn supervise(_handles: Vec<Handle>, _supervision: Supervision) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
