//! Builds the seccomp filter. It is written by hand because seccompiler has no action for user
//! notification, and the program is only a search in a table of "this call, that answer".

use std::collections::BTreeMap;
use std::os::fd::{FromRawFd, OwnedFd};
use std::{io, thread};

use libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX};
use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long,
    sock_filter,
};
use libc::{SECCOMP_RET_ALLOW as ALLOW, SECCOMP_RET_USER_NOTIF as ASK};

use super::{calls, refused};
use crate::confine::Plan;
use crate::unix::retry;

#[cfg(target_arch = "x86_64")]
pub(super) const NATIVE_ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
pub(super) const NATIVE_ARCHITECTURE: u32 = 0xC000_00B7;

const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;

/// The steps for each call, all of whose paths answer. Any other call is allowed.
type Table = BTreeMap<c_long, Vec<sock_filter>>;

pub(super) struct Filter {
    /// The answer to a 32-bit call, whose numbers mean something else.
    foreign: u32,
    table: Table,
    pub(super) flags: libc::c_ulong,
}

impl Filter {
    /// Sends every call in the table to the supervisor. If that dies, they all fail.
    pub(super) fn supervised(plan: &Plan, flags: libc::c_ulong) -> Self {
        let mut table = refusals(plan, &[AF_UNIX, AF_NETLINK, AF_INET, AF_INET6]);
        for call in calls::supervised(plan) {
            let steps: &[_] = match call {
                libc::SYS_sendto | libc::SYS_recvfrom => &if_null(4, ALLOW, ASK),
                libc::SYS_openat => &if_has_flag(2, libc::O_PATH, ALLOW, ASK),
                libc::SYS_ioctl => &if_among(1, calls::SUPERVISED_REQUESTS, ASK, ALLOW),
                libc::SYS_mmap => &if_writes_file(ASK, ALLOW),
                libc::SYS_tkill => &if_among(1, calls::IDLE_SIGNALS, ALLOW, ASK),
                libc::SYS_tgkill | libc::SYS_rt_tgsigqueueinfo => {
                    &if_among(2, calls::IDLE_SIGNALS, ALLOW, ASK)
                }
                libc::SYS_ptrace => &if_among(0, calls::ATTACHING, ASK, ALLOW),
                libc::SYS_prlimit64 => &if_limits_another(ASK, ALLOW),
                _ => &[answer(ASK)],
            };
            on(&mut table, call, steps);
        }
        Self {
            foreign: ASK,
            table,
            flags,
        }
    }

    /// Also sends the calls that only look at a file.
    pub(super) fn add_inspecting(&mut self) {
        calls::inspecting().for_each(|call| on(&mut self.table, call, &[answer(ASK)]));
    }

    /// What can be decided without a supervisor: whether there is a network at all.
    pub(super) fn unsupervised(plan: &Plan) -> Self {
        let mut table = refusals(plan, &[AF_UNIX, AF_NETLINK]);
        if !plan.changes_system {
            fail_each(&mut table, refused::ADJUSTING_CLOCK, libc::EPERM);
        }
        Self {
            foreign: libc::SECCOMP_RET_KILL_PROCESS,
            table,
            flags: 0,
        }
    }

    /// Allows every call that gofence knows.
    pub(super) fn idle(flags: libc::c_ulong) -> Self {
        Self {
            foreign: ALLOW,
            table: Table::new(),
            flags,
        }
    }

    pub(super) fn program(&self) -> Vec<sock_filter> {
        let prologue = [
            load(ARCHITECTURE_AT),
            jump(BPF_JEQ, NATIVE_ARCHITECTURE, 1, 0),
            answer(self.foreign),
            load(NUMBER_AT),
            // This also catches x32 calls, whose numbers have a high bit set.
            jump(BPF_JGT, refused::NEWEST_KNOWN as u32, 0, 1),
            answer(fail(libc::ENOSYS)),
        ];
        let rows = Vec::from_iter(self.table.iter().map(|(call, steps)| (*call, &steps[..])));
        prologue.into_iter().chain(search(&rows)).collect()
    }

    /// Binds this thread for good. Returns the listener, if the filter has one.
    pub(super) fn install(&self) -> io::Result<Option<OwnedFd>> {
        let steps = self.program();
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_ptr().cast_mut(),
        };
        let mode = libc::SECCOMP_SET_MODE_FILTER;
        // SAFETY: the kernel copies the program, and with a listener returns a new descriptor.
        unsafe {
            let listener = retry(|| libc::syscall(libc::SYS_seccomp, mode, self.flags, &program))?;
            Ok((self.flags != 0).then(|| OwnedFd::from_raw_fd(listener as i32)))
        }
    }

    /// The program as the kernel reads it.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let bytes = |step: &sock_filter| {
            let (code, value) = (step.code.to_ne_bytes(), step.k.to_ne_bytes());
            [&code[..], &[step.jt, step.jf], &value].concat()
        };
        self.program().iter().flat_map(bytes).collect()
    }
}

/// For work that leaves its thread confined.
pub(super) fn on_own_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let joined = thread::Builder::new().spawn_scoped(scope, work)?.join();
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Without a network, only sockets of `families` can be made.
fn refusals(plan: &Plan, families: &[i32]) -> Table {
    let mut table = Table::new();
    fail_each(&mut table, refused::HIDDEN, libc::ENOSYS);
    if !plan.changes_system {
        fail_each(&mut table, refused::ADMINISTRATIVE, libc::EPERM);
        let steps = if_among(0, refused::READING_LOG, ALLOW, fail(libc::EPERM));
        on(&mut table, libc::SYS_syslog, &steps);
    }
    if !plan.has_network && plan.enforces {
        let steps = if_among(0, families, ALLOW, fail(libc::EACCES));
        on(&mut table, libc::SYS_socket, &steps);
    }
    table
}

/// The first steps that are given for a call hold.
fn on(table: &mut Table, call: c_long, steps: &[sock_filter]) {
    table.entry(call).or_insert_with(|| steps.to_vec());
}

fn fail_each(table: &mut Table, calls: &[c_long], errno: i32) {
    for &call in calls {
        on(table, call, &[answer(fail(errno))]);
    }
}

/// A binary search of sorted rows. The kernel runs it for every number as it installs the filter.
fn search(rows: &[(c_long, &[sock_filter])]) -> Vec<sock_filter> {
    let over = |steps: &[_]| u8::try_from(steps.len()).expect("half of the table is one jump long");
    if rows.len() <= 8 {
        let row = |&(call, steps): &(c_long, &[_])| {
            [&[jump(BPF_JEQ, call as u32, 0, over(steps))], steps].concat()
        };
        return rows.iter().flat_map(row).chain([answer(ALLOW)]).collect();
    }
    let (low, high) = rows.split_at(rows.len() / 2);
    let (highest_low, low) = (low[low.len() - 1].0 as u32, search(low));
    [
        vec![jump(BPF_JGT, highest_low, over(&low), 0)],
        low,
        search(high),
    ]
    .concat()
}

fn if_among(argument: u32, values: &[i32], then: u32, otherwise: u32) -> Vec<sock_filter> {
    let mut steps = vec![load(low_half(argument))];
    for (index, &value) in values.iter().enumerate() {
        steps.push(jump(BPF_JEQ, value as u32, (values.len() - index) as u8, 0));
    }
    steps.extend([answer(otherwise), answer(then)]);
    steps
}

fn if_has_flag(argument: u32, flag: i32, then: u32, otherwise: u32) -> [sock_filter; 4] {
    [
        load(low_half(argument)),
        jump(BPF_JSET, flag as u32, 0, 1),
        answer(then),
        answer(otherwise),
    ]
}

fn if_null(argument: u32, then: u32, otherwise: u32) -> [sock_filter; 6] {
    let low = low_half(argument);
    [
        load(low),
        jump(BPF_JEQ, 0, 0, 3),
        load(low + 4),
        jump(BPF_JEQ, 0, 0, 1),
        answer(then),
        answer(otherwise),
    ]
}

/// For `prlimit64`, which is also how a process reads and sets its own limits.
fn if_limits_another(then: u32, otherwise: u32) -> Vec<sock_filter> {
    let mut steps = vec![load(low_half(0)), jump(BPF_JEQ, 0, 0, 1), answer(otherwise)];
    steps.extend(if_null(2, otherwise, then));
    steps
}

/// For `mmap`: a mapping that is writable and shared, and not anonymous.
fn if_writes_file(then: u32, otherwise: u32) -> [sock_filter; 7] {
    [
        load(low_half(2)),
        jump(BPF_JSET, libc::PROT_WRITE as u32, 0, 4),
        load(low_half(3)),
        jump(BPF_JSET, libc::MAP_SHARED as u32, 0, 2),
        jump(BPF_JSET, libc::MAP_ANONYMOUS as u32, 1, 0),
        answer(then),
        answer(otherwise),
    ]
}

/// Both supported architectures are little-endian.
fn low_half(argument: u32) -> u32 {
    16 + 8 * argument
}

fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

fn load(offset: u32) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    step(BPF_JMP | test | BPF_K, value, if_true, if_false)
}

fn answer(action: u32) -> sock_filter {
    step(BPF_RET | BPF_K, action, 0, 0)
}

fn step(code: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    let code = code as u16;
    sock_filter { code, jt, jf, k }
}
