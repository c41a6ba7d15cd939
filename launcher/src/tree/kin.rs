//! Follows descendants where no mark can be put on them: each look adds the children of the
//! processes that are known. One whose parent ends between two looks is missed, unless it falls to gofence.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::process_table::{self, Process};
use crate::lock;

#[derive(Clone, Default)]
pub(super) struct Kin {
    known: Arc<Mutex<Known>>,
    whole: Option<Arc<Mutex<Known>>>,
}

#[derive(Default)]
struct Known {
    /// When each process started, since its number may be given to another.
    started: HashMap<u32, u64>,
    /// The process that orphans fall to, which is itself no member.
    reaper: Option<u32>,
    /// What ran before it started anything. It may have inherited some as children through `exec`.
    strangers: HashMap<u32, u64>,
}

impl Kin {
    /// Whatever it adopts is this one's too.
    pub(super) fn part(&self) -> Self {
        Self {
            known: Arc::default(),
            whole: Some(self.known.clone()),
        }
    }

    pub(super) fn adopt(&self, pid: u32) {
        if let Some(process) = process_table::find(pid) {
            for known in self.whole.iter().chain([&self.known]) {
                lock(known).started.insert(pid, process.started);
            }
        }
    }

    #[cfg(target_os = "linux")]
    pub(super) fn adopt_own_children(&self) {
        let (mut known, running) = (lock(&self.known), process_table::all());
        known.reaper = Some(std::process::id());
        known.strangers = running.iter().map(|it| (it.pid, it.started)).collect();
    }

    pub(super) fn contains(&self, pid: u32) -> bool {
        let known = lock(&self.known);
        let parent = |process: &Process| process_table::find(process.parent);
        std::iter::successors(process_table::find(pid), parent)
            .take_while(|process| process.pid > 1)
            .any(|process| known.has(&process))
    }

    pub(super) fn members(&self) -> Vec<u32> {
        let (mut known, mut others) = (lock(&self.known), process_table::all());
        let is_same =
            |pid, started| process_table::find(pid).is_some_and(|it| it.started == started);
        known.started.retain(|&pid, started| is_same(pid, *started));
        loop {
            let before = others.len();
            others.retain(|process| {
                let is_kin = known.has(process) || known.started.contains_key(&process.parent);
                if is_kin {
                    known.started.insert(process.pid, process.started);
                }
                !is_kin
            });
            if others.len() == before {
                return known.started.keys().copied().collect();
            }
        }
    }
}

impl Known {
    fn has(&self, process: &Process) -> bool {
        let is_in = |those: &HashMap<_, _>| those.get(&process.pid) == Some(&process.started);
        is_in(&self.started) || self.reaper == Some(process.parent) && !is_in(&self.strangers)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    /// This is all that macOS has.
    #[test]
    fn a_descendant_that_was_seen_is_kept_when_its_parent_ends() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "(sleep 600 & echo $!; wait); :"]);
        let mut shell = shell.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(shell.stdout.take().unwrap()).lines();
        let sleeper: u32 = lines.next().unwrap().unwrap().parse().unwrap();

        let whole = Kin::default();
        let (part, other) = (whole.part(), whole.part());
        part.adopt(shell.id());
        assert!(part.contains(sleeper) && whole.contains(sleeper));
        assert!(!other.contains(sleeper) && !whole.contains(std::process::id()));
        assert_eq!(whole.members().len(), 3);

        shell.kill().unwrap();
        shell.wait().unwrap();
        let members = whole.members();
        crate::unix::kill(sleeper as i32, libc::SIGKILL);
        assert!(members.contains(&sleeper) && !members.contains(&shell.id()));
    }
}
