//! Kills a process at an exact point, whatever the machine's speed.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use libc::c_long;

const CHANGING: &[c_long] = &[
    libc::SYS_write,
    libc::SYS_copy_file_range,
    libc::SYS_sendfile,
    libc::SYS_ftruncate,
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_unlinkat,
    libc::SYS_symlinkat,
    libc::SYS_linkat,
    libc::SYS_renameat2,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_lsetxattr,
    libc::SYS_lremovexattr,
];
#[cfg(target_arch = "x86_64")]
const OLDER: &[c_long] = &[
    libc::SYS_mkdir,
    libc::SYS_rmdir,
    libc::SYS_unlink,
    libc::SYS_symlink,
    libc::SYS_link,
    libc::SYS_rename,
    libc::SYS_renameat,
    libc::SYS_chmod,
    libc::SYS_lchown,
];
/// `renameat`, which the libc crate does not name everywhere.
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[38];

/// Lets the command's first thread make `allowed` calls that change files, and kills it before the
/// next. Gives how many it made, if it ended sooner.
pub fn kill_after(mut command: Command, allowed: usize) -> Option<usize> {
    // SAFETY: ptrace is async-signal-safe.
    unsafe {
        command.pre_exec(|| match libc::ptrace(libc::PTRACE_TRACEME, 0, 0, 0) {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        });
    }
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let pid = command.spawn().unwrap().id() as i32;
    assert_eq!(next_stop(pid), Some(libc::SIGTRAP));
    let options = libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_EXITKILL;
    // SAFETY: no pointers.
    unsafe { libc::ptrace(libc::PTRACE_SETOPTIONS, pid, 0usize, options as usize) };
    let (mut made, mut signal) = (0, 0);
    loop {
        // SAFETY: no pointers.
        unsafe { libc::ptrace(libc::PTRACE_SYSCALL, pid, 0usize, signal as usize) };
        signal = match next_stop(pid) {
            None => return Some(made),
            Some(stop) if stop == libc::SIGTRAP | 0x80 => 0,
            Some(signal) => signal,
        };
        made += usize::from(signal == 0 && is_about_to_change(pid));
        if made > allowed {
            crate::launcher::stage::signal(pid as u32, libc::SIGKILL);
            while next_stop(pid).is_some() {}
            return None;
        }
    }
}

/// `None` once it has ended.
fn next_stop(pid: i32) -> Option<i32> {
    let mut status = 0;
    // SAFETY: the status outlives the call.
    assert_eq!(unsafe { libc::waitpid(pid, &mut status, 0) }, pid);
    libc::WIFSTOPPED(status).then(|| libc::WSTOPSIG(status))
}

fn is_about_to_change(pid: i32) -> bool {
    const GET_SYSCALL_INFO: u32 = 0x420e;
    const ENTRY: u8 = 1;
    // The start of `struct ptrace_syscall_info`: the kind of stop, two addresses, the call, its arguments.
    let mut info = [0u64; 10];
    // SAFETY: the kernel writes no more than the size given.
    let size = unsafe { libc::ptrace(GET_SYSCALL_INFO as _, pid, size_of_val(&info), &mut info) };
    assert!(size > 0, "{}", io::Error::last_os_error());
    let call = info[3] as c_long;
    let creates = call == libc::SYS_openat && info[6] as i32 & libc::O_CREAT != 0;
    info[0].to_ne_bytes()[0] == ENTRY
        && (creates || CHANGING.contains(&call) || OLDER.contains(&call))
}
