//! The table of system calls that the supervisor is asked about, and what their arguments mean.
//! It drives both the seccomp filter and the supervisor, so the two cannot drift apart.

use gofence_policy_core::Access;
use libc::{AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};

// Calls newer than the libc crate. Since Linux 5.1 they have one number on every architecture.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

/// The newest call that was reviewed for this table. Later ones fail as on an older kernel.
pub(super) const NEWEST_KNOWN: c_long = 471;

/// A file, as a system call names it.
#[derive(Clone, Copy)]
pub(super) struct Name {
    /// Where a relative path starts, or the file itself if there is no path.
    pub(super) descriptor: i32,
    /// The path's address in the caller, or 0.
    pub(super) path: u64,
    /// Whether a link in the last place is followed.
    pub(super) follow: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Call {
    Open {
        name: Name,
        flags: i32,
    },
    /// `openat2`, whose flags are in memory.
    OpenHow {
        name: Name,
        how: u64,
    },
    Create(Name, Access),
    /// Removes a file, or changes its size, mode, owner or attributes.
    Change(Name),
    /// Changes its times.
    Touch(Name),
    Rename(Name, Name),
    Link(Name, Name),
    Execute {
        name: Name,
        argv: u64,
    },
    Connect {
        address: u64,
        length: u64,
    },
    Bind {
        address: u64,
        length: u64,
    },
    /// `count` message headers, each of which may hold an address.
    Send {
        headers: u64,
        count: u64,
    },
    Signal {
        pid: i32,
        number: i32,
    },
    SignalByHandle {
        descriptor: i32,
        number: i32,
    },
}

pub(super) type Arguments = [u64; 6];
type Row = (c_long, fn(&Arguments) -> Call);

fn at(descriptor: u64, path: u64) -> Name {
    Name {
        descriptor: descriptor as i32,
        path,
        follow: false,
    }
}

fn here(path: u64) -> Name {
    at(AT_FDCWD as u64, path)
}

impl Name {
    pub(super) fn following(self, follow: bool) -> Self {
        Self { follow, ..self }
    }

    fn with_flags(self, flags: u64) -> Self {
        self.following(flags as i32 & AT_SYMLINK_NOFOLLOW == 0)
    }
}

const EVERYWHERE: &[Row] = &[
    (libc::SYS_openat, |a| Call::Open {
        name: at(a[0], a[1]),
        flags: a[2] as i32,
    }),
    (libc::SYS_openat2, |a| Call::OpenHow {
        name: at(a[0], a[1]),
        how: a[2],
    }),
    (libc::SYS_mkdirat, |a| {
        Call::Create(at(a[0], a[1]), Access::CreateFolder)
    }),
    (libc::SYS_mknodat, |a| {
        Call::Create(at(a[0], a[1]), Access::Write)
    }),
    (libc::SYS_symlinkat, |a| {
        Call::Create(at(a[1], a[2]), Access::Write)
    }),
    (libc::SYS_unlinkat, |a| Call::Change(at(a[0], a[1]))),
    (SYS_RENAMEAT, |a| {
        Call::Rename(at(a[0], a[1]), at(a[2], a[3]))
    }),
    (libc::SYS_renameat2, |a| {
        Call::Rename(at(a[0], a[1]), at(a[2], a[3]))
    }),
    (libc::SYS_linkat, |a| {
        Call::Link(
            at(a[0], a[1]).following(a[4] as i32 & AT_SYMLINK_FOLLOW != 0),
            at(a[2], a[3]),
        )
    }),
    (libc::SYS_truncate, |a| {
        Call::Change(here(a[0]).following(true))
    }),
    (libc::SYS_fchmod, |a| Call::Change(at(a[0], 0))),
    (libc::SYS_fchmodat, |a| {
        Call::Change(at(a[0], a[1]).following(true))
    }),
    (SYS_FCHMODAT2, |a| {
        Call::Change(at(a[0], a[1]).with_flags(a[3]))
    }),
    (libc::SYS_fchown, |a| Call::Change(at(a[0], 0))),
    (libc::SYS_fchownat, |a| {
        Call::Change(at(a[0], a[1]).with_flags(a[4]))
    }),
    (libc::SYS_utimensat, |a| {
        Call::Touch(at(a[0], a[1]).with_flags(a[3]))
    }),
    (libc::SYS_setxattr, |a| {
        Call::Change(here(a[0]).following(true))
    }),
    (libc::SYS_lsetxattr, |a| Call::Change(here(a[0]))),
    (libc::SYS_fsetxattr, |a| Call::Change(at(a[0], 0))),
    (SYS_SETXATTRAT, |a| {
        Call::Change(at(a[0], a[1]).with_flags(a[2]))
    }),
    (libc::SYS_removexattr, |a| {
        Call::Change(here(a[0]).following(true))
    }),
    (libc::SYS_lremovexattr, |a| Call::Change(here(a[0]))),
    (libc::SYS_fremovexattr, |a| Call::Change(at(a[0], 0))),
    (SYS_REMOVEXATTRAT, |a| {
        Call::Change(at(a[0], a[1]).with_flags(a[2]))
    }),
    (SYS_FILE_SETATTR, |a| {
        Call::Change(at(a[0], a[1]).with_flags(a[4]))
    }),
    // The filter passes on only the request that sets a file's attributes, as `chattr` does.
    (libc::SYS_ioctl, |a| Call::Change(at(a[0], 0))),
    (libc::SYS_execve, |a| Call::Execute {
        name: here(a[0]).following(true),
        argv: a[1],
    }),
    (libc::SYS_execveat, |a| Call::Execute {
        name: at(a[0], a[1]).with_flags(a[4]),
        argv: a[2],
    }),
    (libc::SYS_connect, |a| Call::Connect {
        address: a[1],
        length: a[2],
    }),
    (libc::SYS_bind, |a| Call::Bind {
        address: a[1],
        length: a[2],
    }),
    // The filter passes on only a `sendto` that has an address.
    (libc::SYS_sendto, |a| Call::Connect {
        address: a[4],
        length: a[5],
    }),
    (libc::SYS_sendmsg, |a| Call::Send {
        headers: a[1],
        count: 1,
    }),
    (libc::SYS_sendmmsg, |a| Call::Send {
        headers: a[1],
        count: u64::from(a[2] as u32),
    }),
    (libc::SYS_kill, |a| Call::Signal {
        pid: a[0] as i32,
        number: a[1] as i32,
    }),
    (libc::SYS_rt_sigqueueinfo, |a| Call::Signal {
        pid: a[0] as i32,
        number: a[1] as i32,
    }),
    (libc::SYS_pidfd_send_signal, |a| Call::SignalByHandle {
        descriptor: a[0] as i32,
        number: a[1] as i32,
    }),
];

#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

/// The calls from before `*at`, which newer architectures never had.
#[cfg(target_arch = "x86_64")]
const LEGACY: &[Row] = &[
    (libc::SYS_open, |a| Call::Open {
        name: here(a[0]),
        flags: a[1] as i32,
    }),
    (libc::SYS_creat, |a| Call::Open {
        name: here(a[0]),
        flags: libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
    }),
    (libc::SYS_mkdir, |a| {
        Call::Create(here(a[0]), Access::CreateFolder)
    }),
    (libc::SYS_mknod, |a| Call::Create(here(a[0]), Access::Write)),
    (libc::SYS_symlink, |a| {
        Call::Create(here(a[1]), Access::Write)
    }),
    (libc::SYS_unlink, |a| Call::Change(here(a[0]))),
    (libc::SYS_rmdir, |a| Call::Change(here(a[0]))),
    (libc::SYS_rename, |a| Call::Rename(here(a[0]), here(a[1]))),
    (libc::SYS_link, |a| Call::Link(here(a[0]), here(a[1]))),
    (libc::SYS_chmod, |a| {
        Call::Change(here(a[0]).following(true))
    }),
    (libc::SYS_chown, |a| {
        Call::Change(here(a[0]).following(true))
    }),
    (libc::SYS_lchown, |a| Call::Change(here(a[0]))),
    (libc::SYS_utime, |a| Call::Touch(here(a[0]).following(true))),
    (libc::SYS_utimes, |a| {
        Call::Touch(here(a[0]).following(true))
    }),
    (libc::SYS_futimesat, |a| {
        Call::Touch(at(a[0], a[1]).following(true))
    }),
];
#[cfg(target_arch = "aarch64")]
const LEGACY: &[Row] = &[];

/// Calls that would act without passing the filter. Their users all fall back on `ENOSYS`.
pub(super) const HIDDEN: &[c_long] = &[libc::SYS_io_uring_setup, libc::SYS_open_by_handle_at];

/// Calls by which root changes the whole machine, or what a path means. No rule can allow them.
pub(super) const ADMINISTRATIVE: &[c_long] = &[
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_move_mount,
    libc::SYS_mount_setattr,
    libc::SYS_pivot_root,
    libc::SYS_chroot,
    libc::SYS_swapon,
    libc::SYS_swapoff,
    libc::SYS_acct,
    libc::SYS_reboot,
    libc::SYS_kexec_load,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
    libc::SYS_settimeofday,
    libc::SYS_clock_settime,
    libc::SYS_sethostname,
    libc::SYS_setdomainname,
];

pub(super) fn supervised() -> impl Iterator<Item = c_long> {
    EVERYWHERE.iter().chain(LEGACY).map(|row| row.0)
}

pub(super) fn decode(number: i32, arguments: &Arguments) -> Option<Call> {
    let row = EVERYWHERE
        .iter()
        .chain(LEGACY)
        .find(|row| row.0 == c_long::from(number))?;
    Some(row.1(arguments))
}
