//! The table of system calls that the supervisor is asked about, and what their arguments mean.
//! It drives both the seccomp filter and the supervisor, so the two cannot drift apart.

use gofence_policy_core::Access;
use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};

use Call::*;

use crate::confine::Plan;

// Calls newer than the libc crate. Since Linux 5.1 they have one number on every architecture.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

/// A file, as a system call names it.
#[derive(Clone, Copy)]
pub(super) struct Name {
    /// Where a relative path starts, or the file itself if there is no path.
    pub(super) descriptor: i32,
    /// The path's address in the caller, or 0.
    pub(super) path: u64,
    /// Whether a link in the last place is followed.
    pub(super) follow: bool,
    /// `AT_EMPTY_PATH`
    may_be_empty: bool,
    /// `RESOLVE_IN_ROOT`: the descriptor stands for `/`.
    pub(super) in_root: bool,
}

/// Where a socket's address is in the caller.
#[derive(Clone, Copy)]
pub(super) struct Socket {
    pub(super) descriptor: i32,
    pub(super) address: u64,
    pub(super) length: u32,
    /// What `AF_UNSPEC` means: IPv4 to all but `connect`, which then disconnects.
    pub(super) default_family: i32,
}

/// Where a call that receives wants the sender's address.
#[derive(Clone, Copy)]
pub(super) enum Sender {
    /// `room` is where it says how many bytes there are for that.
    At {
        address: u64,
        room: u64,
    },
    InHeader(u64),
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
    Remove(Name),
    Truncate(Name),
    /// Changes a file in place through a descriptor, which may have been opened only to append.
    Rewrite(Name),
    Attributes(Name),
    Times(Name),
    /// With the flags of `renameat2`.
    Rename(Name, Name, u32),
    Link(Name, Name),
    Execute {
        name: Name,
        argv: u64,
    },
    Connect(Socket),
    Bind(Socket),
    Listen(i32),
    /// `count` message headers, each of which may hold an address.
    Send {
        descriptor: u64,
        headers: u64,
        count: u64,
    },
    Receive(i32, Sender),
    /// A pid and a signal's number.
    Signal(i32, i32),
    /// The same for the calls that know no groups, where the number may be a thread's.
    SignalOne(i32, i32),
    /// A descriptor, a signal's number and flags.
    SignalByHandle(i32, i32, u32),
    /// Traces, limits or looks into the process that has this number.
    Control(i32),
    ControlByHandle(i32),
    /// With the request's address.
    AdjustClock(u64),
    /// The descriptor of a request from a gofence inside the sandbox, or -1 to see if anyone answers.
    Ask(i32),
    /// With the address for the answer.
    Inspect(Name, Sought, u64),
}

/// What a call that changes nothing wants to know of a file.
#[derive(Clone, Copy)]
pub(super) enum Sought {
    Status,
    ExtendedStatus { mask: u32 },
    Target { room: i32 },
}

pub(super) type Arguments = [u64; 6];
type Row = (c_long, fn(&Arguments) -> Call);

fn at(descriptor: u64, path: u64) -> Name {
    Name {
        descriptor: descriptor as i32,
        path,
        follow: false,
        may_be_empty: false,
        in_root: false,
    }
}

pub(super) fn here(path: u64) -> Name {
    at(AT_FDCWD as u64, path)
}

impl Name {
    pub(super) fn following(self, follow: bool) -> Self {
        Self { follow, ..self }
    }

    /// Whether, without a path, the call acts on the descriptor and does not just fail.
    pub(super) fn means_descriptor(&self) -> bool {
        self.may_be_empty || self.path == 0 && self.descriptor != AT_FDCWD
    }

    fn with_flags(self, flags: u64) -> Self {
        let has = |flag| flags as i32 & flag != 0;
        Self {
            follow: !has(AT_SYMLINK_NOFOLLOW),
            may_be_empty: has(AT_EMPTY_PATH),
            ..self
        }
    }

    /// `linkat` alone follows a link only when it is told to.
    fn with_link_flags(self, flags: u64) -> Self {
        self.with_flags(flags)
            .following(flags as i32 & AT_SYMLINK_FOLLOW != 0)
    }
}

impl Socket {
    pub(super) fn named(descriptor: u64, address: u64, length: u64) -> Self {
        Self {
            descriptor: descriptor as i32,
            address,
            length: length as u32,
            default_family: libc::AF_INET,
        }
    }

    fn connected(descriptor: u64, address: u64, length: u64) -> Self {
        Self {
            default_family: libc::AF_UNSPEC,
            ..Self::named(descriptor, address, length)
        }
    }

    /// Whether the call is `connect`, which sends no datagram.
    pub(super) fn is_connecting(&self) -> bool {
        self.default_family == libc::AF_UNSPEC
    }
}

/// An `ioctl` request of gofence's own.
pub(super) const ASK_SUPERVISOR: i32 = 0x0000_67fe;

/// Apart from that one, the `ioctl` requests that change a file through a descriptor that only reads:
/// `FS_IOC_` and `SETFLAGS`, `FSSETXATTR`, `SETVERSION`, `ENABLE_VERITY` and `SET_ENCRYPTION_POLICY`.
pub(super) const SUPERVISED_REQUESTS: &[i32] = &[
    ASK_SUPERVISOR,
    0x4008_6602,
    0x401c_5820,
    0x4008_7602,
    0x4080_6685,
    0x800c_6613_u32 as i32,
];

/// These stop no process. Go sends its own threads `SIGURG` all the time.
pub(super) const IDLE_SIGNALS: &[i32] = &[0, libc::SIGURG];

/// The `ptrace` requests that take hold of a running process.
pub(super) const ATTACHING: &[i32] = &[libc::PTRACE_ATTACH as _, libc::PTRACE_SEIZE as _];

#[rustfmt::skip]
const EVERYWHERE: &[Row] = &[
    // The filter lets `O_PATH` pass, which only names a file.
    (libc::SYS_openat, |a| Open { name: at(a[0], a[1]), flags: a[2] as i32 }),
    (libc::SYS_openat2, |a| OpenHow { name: at(a[0], a[1]), how: a[2] }),
    (libc::SYS_mkdirat, |a| Create(at(a[0], a[1]), Access::CreateFolder)),
    (libc::SYS_mknodat, |a| Create(at(a[0], a[1]), Access::Write)),
    (libc::SYS_symlinkat, |a| Create(at(a[1], a[2]), Access::Write)),
    (libc::SYS_unlinkat, |a| Remove(at(a[0], a[1]))),
    (SYS_RENAMEAT, |a| Rename(at(a[0], a[1]), at(a[2], a[3]), 0)),
    (libc::SYS_renameat2, |a| Rename(at(a[0], a[1]), at(a[2], a[3]), a[4] as u32)),
    (libc::SYS_linkat, |a| Link(at(a[0], a[1]).with_link_flags(a[4]), at(a[2], a[3]))),
    (libc::SYS_truncate, |a| Truncate(here(a[0]).following(true))),
    (libc::SYS_ftruncate, |a| Rewrite(at(a[0], 0))),
    (libc::SYS_fallocate, |a| Rewrite(at(a[0], 0))),
    // The filter passes on only a shared mapping that can be written.
    (libc::SYS_mmap, |a| Rewrite(at(a[4], 0))),
    (libc::SYS_fchmod, |a| Attributes(at(a[0], 0))),
    (libc::SYS_fchmodat, |a| Attributes(at(a[0], a[1]).following(true))),
    (SYS_FCHMODAT2, |a| Attributes(at(a[0], a[1]).with_flags(a[3]))),
    (libc::SYS_fchown, |a| Attributes(at(a[0], 0))),
    (libc::SYS_fchownat, |a| Attributes(at(a[0], a[1]).with_flags(a[4]))),
    (libc::SYS_utimensat, |a| Times(at(a[0], a[1]).with_flags(a[3]))),
    (libc::SYS_setxattr, |a| Attributes(here(a[0]).following(true))),
    (libc::SYS_lsetxattr, |a| Attributes(here(a[0]))),
    (libc::SYS_fsetxattr, |a| Attributes(at(a[0], 0))),
    (SYS_SETXATTRAT, |a| Attributes(at(a[0], a[1]).with_flags(a[2]))),
    (libc::SYS_removexattr, |a| Attributes(here(a[0]).following(true))),
    (libc::SYS_lremovexattr, |a| Attributes(here(a[0]))),
    (libc::SYS_fremovexattr, |a| Attributes(at(a[0], 0))),
    (SYS_REMOVEXATTRAT, |a| Attributes(at(a[0], a[1]).with_flags(a[2]))),
    (SYS_FILE_SETATTR, |a| Attributes(at(a[0], a[1]).with_flags(a[4]))),
    // The filter passes on only `SUPERVISED_REQUESTS`.
    (libc::SYS_ioctl, |a| if a[1] as i32 == ASK_SUPERVISOR { Ask(a[0] as i32) } else { Attributes(at(a[0], 0)) }),
    (libc::SYS_execve, |a| Execute { name: here(a[0]).following(true), argv: a[1] }),
    (libc::SYS_execveat, |a| Execute { name: at(a[0], a[1]).with_flags(a[4]), argv: a[2] }),
    (libc::SYS_connect, |a| Connect(Socket::connected(a[0], a[1], a[2]))),
    (libc::SYS_bind, |a| Bind(Socket::named(a[0], a[1], a[2]))),
    (libc::SYS_listen, |a| Listen(a[0] as i32)),
    // The filter passes on only a `sendto` that has an address.
    (libc::SYS_sendto, |a| Connect(Socket::named(a[0], a[4], a[5]))),
    (libc::SYS_sendmsg, |a| Call::Send { descriptor: a[0], headers: a[1], count: 1 }),
    (libc::SYS_sendmmsg, |a| Call::Send { descriptor: a[0], headers: a[1], count: u64::from(a[2] as u32) }),
    (libc::SYS_kill, |a| Signal(a[0] as i32, a[1] as i32)),
    (libc::SYS_rt_sigqueueinfo, |a| SignalOne(a[0] as i32, a[1] as i32)),
    // For these three the filter passes on every signal but `IDLE_SIGNALS`.
    (libc::SYS_tkill, |a| SignalOne(a[0] as i32, a[1] as i32)),
    (libc::SYS_tgkill, |a| SignalOne(a[0] as i32, a[2] as i32)),
    (libc::SYS_rt_tgsigqueueinfo, |a| SignalOne(a[0] as i32, a[2] as i32)),
    (libc::SYS_pidfd_send_signal, |a| SignalByHandle(a[0] as i32, a[1] as i32, a[3] as u32)),
    // The filter passes on only `ATTACHING`.
    (libc::SYS_ptrace, |a| Control(a[1] as i32)),
    // The filter passes on only a new limit for a process that is named by its number.
    (libc::SYS_prlimit64, |a| Control(a[0] as i32)),
    (libc::SYS_process_vm_readv, |a| Control(a[0] as i32)),
    (libc::SYS_process_vm_writev, |a| Control(a[0] as i32)),
    (libc::SYS_pidfd_getfd, |a| ControlByHandle(a[0] as i32)),
    (libc::SYS_adjtimex, |a| AdjustClock(a[0])),
    (libc::SYS_clock_adjtime, |a| AdjustClock(a[1])),
];

#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

#[cfg(target_arch = "x86_64")]
const CREAT_FLAGS: i32 = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;

/// The calls from before `*at`, which newer architectures never had.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const LEGACY: &[Row] = &[
    (libc::SYS_open, |a| Open { name: here(a[0]), flags: a[1] as i32 }),
    (libc::SYS_creat, |a| Open { name: here(a[0]), flags: CREAT_FLAGS }),
    (libc::SYS_mkdir, |a| Create(here(a[0]), Access::CreateFolder)),
    (libc::SYS_mknod, |a| Create(here(a[0]), Access::Write)),
    (libc::SYS_symlink, |a| Create(here(a[1]), Access::Write)),
    (libc::SYS_unlink, |a| Remove(here(a[0]))),
    (libc::SYS_rmdir, |a| Remove(here(a[0]))),
    (libc::SYS_rename, |a| Rename(here(a[0]), here(a[1]), 0)),
    (libc::SYS_link, |a| Link(here(a[0]), here(a[1]))),
    (libc::SYS_chmod, |a| Attributes(here(a[0]).following(true))),
    (libc::SYS_chown, |a| Attributes(here(a[0]).following(true))),
    (libc::SYS_lchown, |a| Attributes(here(a[0]))),
    (libc::SYS_utime, |a| Times(here(a[0]).following(true))),
    (libc::SYS_utimes, |a| Times(here(a[0]).following(true))),
    (libc::SYS_futimesat, |a| Times(at(a[0], a[1]).following(true))),
];
#[cfg(target_arch = "aarch64")]
const LEGACY: &[Row] = &[];

/// These are too frequent to ask about, but for a command that looks for jobs.
#[rustfmt::skip]
const INSPECTING: &[Row] = &[
    (libc::SYS_newfstatat, |a| Inspect(at(a[0], a[1]).with_flags(a[3]), Sought::Status, a[2])),
    (libc::SYS_statx, |a| Inspect(at(a[0], a[1]).with_flags(a[2]), Sought::ExtendedStatus { mask: a[3] as u32 }, a[4])),
    (libc::SYS_readlinkat, |a| Inspect(at(a[0], a[1]), Sought::Target { room: a[3] as i32 }, a[2])),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_stat, |a| Inspect(here(a[0]).following(true), Sought::Status, a[1])),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_readlink, |a| Inspect(here(a[0]), Sought::Target { room: a[2] as i32 }, a[1])),
];

/// These matter only where lookups are screened.
#[rustfmt::skip]
const RECEIVING: &[Row] = &[
    // The filter passes on only a `recvfrom` that wants the address.
    (libc::SYS_recvfrom, |a| Receive(a[0] as i32, Sender::At { address: a[4], room: a[5] })),
    (libc::SYS_recvmsg, |a| Receive(a[0] as i32, Sender::InHeader(a[1]))),
];

pub(super) fn supervised(plan: &Plan) -> impl Iterator<Item = c_long> {
    let receiving = if plan.screens_lookups { RECEIVING } else { &[] };
    let rows = EVERYWHERE.iter().chain(LEGACY).chain(receiving);
    rows.map(|row| row.0)
}

pub(super) fn inspecting() -> impl Iterator<Item = c_long> {
    INSPECTING.iter().map(|row| row.0)
}

pub(super) fn decode(number: i32, arguments: &Arguments) -> Option<Call> {
    let mut rows = EVERYWHERE
        .iter()
        .chain(LEGACY)
        .chain(RECEIVING)
        .chain(INSPECTING);
    let row = rows.find(|row| row.0 == c_long::from(number))?;
    Some(row.1(arguments))
}
