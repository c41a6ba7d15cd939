//! The least that any supervisor costs: one that is asked about the calls that name or change a
//! file, and says yes without looking.

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::mpsc;
use std::thread;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};
use syscalls::Sysno;

const CALLS: &str = "open openat mkdir mkdirat unlink unlinkat rename renameat renameat2 symlinkat \
    chmod fchmod fchmodat fchown fchownat utimensat ftruncate execve connect";

/// What `work` gives on a supervised thread, and how many calls stopped. It needs Linux 6.11.
pub fn supervised<T: Send>(hands_over_cpu: bool, work: impl FnOnce() -> T + Send) -> (T, u32) {
    let (sender, listener) = mpsc::channel();
    thread::scope(|scope| {
        let supervisor = scope.spawn(move || allow_all(listener.recv().unwrap(), hands_over_cpu));
        let worker = scope.spawn(move || {
            sender.send(install()).unwrap();
            work()
        });
        (worker.join().unwrap(), supervisor.join().unwrap())
    })
}

fn install() -> OwnedFd {
    let step = |code: u32, jf, k| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut steps = vec![step(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    for call in CALLS.split_whitespace().flat_map(str::parse::<Sysno>) {
        steps.push(step(BPF_JMP | BPF_JEQ, 1, call.id() as u32));
        steps.push(step(BPF_RET, 0, libc::SECCOMP_RET_USER_NOTIF));
    }
    steps.push(step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW));
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    rustix::thread::set_no_new_privs(true).unwrap();
    let (mode, flags) = (
        libc::SECCOMP_SET_MODE_FILTER,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
    );
    // SAFETY: the kernel copies the program, and returns a new descriptor.
    unsafe {
        let listener = libc::syscall(libc::SYS_seccomp, mode, flags, &program);
        assert!(listener >= 0);
        OwnedFd::from_raw_fd(listener as i32)
    }
}

fn allow_all(listener: OwnedFd, hands_over_cpu: bool) -> u32 {
    let (raw, mut calls) = (listener.as_raw_fd(), 0);
    let flags = libc::c_ulong::from(hands_over_cpu);
    // SAFETY: each request gets the number or the structure that it takes.
    unsafe {
        libc::ioctl(raw, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, flags);
        loop {
            let mut question: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(raw, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut question) != 0 {
                if has_hung_up(&listener) {
                    return calls;
                }
                continue;
            }
            let mut answer = libc::seccomp_notif_resp {
                id: question.id,
                val: 0,
                error: 0,
                flags: libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            };
            libc::ioctl(raw, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer);
            calls += 1;
        }
    }
}

/// Otherwise a signal has interrupted one call.
fn has_hung_up(listener: &OwnedFd) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut polled = [PollFd::new(listener, PollFlags::IN)];
    poll(&mut polled, None).unwrap();
    polled[0].revents().contains(PollFlags::HUP)
}
