//! What this kernel's Landlock can do, and the calls that use it.

use std::os::fd::{AsRawFd, OwnedFd};
use std::{fmt, io, ptr};

use landlock::{
    ABI, AccessFs, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, Scope,
};

use crate::unix::retry;

/// Version 1 refuses every rename between folders, which ordinary work needs.
const OLDEST: i64 = 2;
const WITH_TRUNCATION: i64 = 3;
const WITH_SCOPES: i64 = 6;

#[derive(Clone, Copy)]
pub(super) struct Landlock {
    /// As the kernel reports it.
    version: i64,
    /// Whose rights to write are used. Those after the third add rights that are not writes.
    pub writes: ABI,
    pub scopes_signals: bool,
}

impl Landlock {
    /// RHEL 9 reports version 6 and has no scopes, so each feature is tried.
    pub(super) fn probe() -> Result<Self, String> {
        const ASK_VERSION: u32 = 1;
        let (call, no_rules) = (libc::SYS_landlock_create_ruleset, ptr::null::<u8>());
        // SAFETY: with this flag the null pointer is not read.
        let version = match retry(|| unsafe { libc::syscall(call, no_rules, 0usize, ASK_VERSION) })
        {
            Ok(version) if version >= OLDEST => version,
            Ok(_) => return Err("Landlock needs Linux 5.19".into()),
            Err(_) => return Err("Landlock is not available".into()),
        };
        let mut refusal = String::new();
        for (since, writes, scopes_signals) in [
            (WITH_SCOPES, ABI::V3, true),
            (WITH_TRUNCATION, ABI::V3, false),
            (OLDEST, ABI::V2, false),
        ] {
            let landlock = Self {
                version,
                writes,
                scopes_signals,
            };
            match (version >= since).then(|| landlock.ruleset(scopes_signals)) {
                Some(Ok(_)) => return Ok(landlock),
                Some(Err(error)) => refusal = error.to_string(),
                None => {}
            }
        }
        Err(format!("Landlock refuses every ruleset: {refusal}"))
    }

    /// Writes are always handled, since any ruleset that says nothing of renames may forbid them
    /// between folders.
    pub(super) fn ruleset(&self, scopes_signals: bool) -> Result<RulesetCreated, RulesetError> {
        let mut ruleset = Ruleset::default().handle_access(AccessFs::from_write(self.writes))?;
        if scopes_signals {
            ruleset = ruleset.scope(Scope::Signal)?;
        }
        ruleset.create()
    }

    /// A container's profile may filter a later call, and the kernel stacks only 16 rulesets.
    pub(super) fn try_on_this_thread(&self) -> io::Result<()> {
        let root = PathFd::new("/").map_err(io::Error::other)?;
        let rule = PathBeneath::new(root, AccessFs::from_write(self.writes));
        let ruleset = self.ruleset(false).and_then(|it| it.add_rule(rule));
        restrict_this_thread(&descriptor_of(ruleset.map_err(io::Error::other)?)?)
    }
}

impl fmt::Display for Landlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Landlock, ABI {}", self.version)?;
        if self.version >= WITH_SCOPES && !self.scopes_signals {
            f.write_str(" without scopes")?;
        }
        Ok(())
    }
}

pub(super) fn descriptor_of(ruleset: RulesetCreated) -> io::Result<OwnedFd> {
    Option::from(ruleset).ok_or_else(|| io::Error::other("Landlock made no ruleset"))
}

pub(super) fn restrict_this_thread(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: no pointers.
    retry(|| unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })
        .map(drop)
}
