//! Process trees on macOS, where descendants are known only by their parents. `doctor` and the first
//! command both say that some may be missed.

use std::io;
use std::process::Command;

use super::kin::Kin;

pub(crate) fn tracking() -> Result<&'static str, &'static str> {
    Err("this system cannot follow a process whose parent has ended")
}

pub(crate) struct Forest(Kin);

impl Forest {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self(Kin::default()))
    }

    pub(crate) fn whole(&self) -> Tree {
        Tree(self.0.clone())
    }

    /// The root cannot be told from the rest here.
    pub(crate) fn commands(&self) -> Vec<u32> {
        self.0.members()
    }

    pub(crate) fn new_tree(&self) -> Tree {
        Tree(self.0.part())
    }

    pub(crate) fn plant(&self, _command: &mut Command) {}

    pub(crate) fn reap_orphans(&self, _root: u32) {}
}

#[derive(Clone)]
pub(crate) struct Tree(Kin);

impl Tree {
    pub(crate) fn adopt(&self, pid: u32) -> io::Result<()> {
        self.0.adopt(pid);
        Ok(())
    }

    pub(crate) fn contains(&self, pid: u32) -> bool {
        self.0.contains(pid)
    }

    pub(crate) fn members(&self) -> Vec<u32> {
        self.0.members()
    }

    pub(super) fn for_each(&self, visit: impl FnMut(i32)) {
        let members = self.members().into_iter();
        members.map(|pid| pid as i32).for_each(visit);
    }

    pub(crate) fn holds_more_than(_members: &[u32], _limit: u64) -> bool {
        false
    }
}
