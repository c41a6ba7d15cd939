//! What jobs ask of a tree, on the systems that have none.

use super::{Forest, Tree};

impl Forest {
    pub(crate) fn survivors(&self, _last_exit: &mut Option<i32>) -> Vec<u32> {
        self.whole().members()
    }
}

impl Tree {
    pub(crate) fn label(&self) -> u64 {
        0
    }

    pub(crate) fn labelled(_label: u64) -> Option<Self> {
        None
    }

    pub(crate) fn is_busy(_members: &[u32]) -> bool {
        false
    }

    pub(crate) fn command_lines(&self) -> Vec<Vec<String>> {
        Vec::new()
    }
}
