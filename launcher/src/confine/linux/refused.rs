//! The system calls that the filter answers by itself. `verdicts.txt` has the reason for each.

use libc::c_long;

/// The newest call that was reviewed. Later ones fail as on an older kernel.
pub(super) const NEWEST_KNOWN: c_long = 471;

const SYS_OPEN_TREE_ATTR: c_long = 467;
#[cfg(target_arch = "x86_64")]
const SYS_KEXEC_FILE_LOAD: c_long = libc::SYS_kexec_file_load;
#[cfg(target_arch = "aarch64")]
const SYS_KEXEC_FILE_LOAD: c_long = 294;

/// Calls that would act without passing the filter. Their users all fall back on `ENOSYS`.
pub(super) const HIDDEN: &[c_long] = &[libc::SYS_io_uring_setup, libc::SYS_open_by_handle_at];

/// Calls by which root changes the whole machine, or what a path means. No rule can allow them.
pub(super) const ADMINISTRATIVE: &[c_long] = &[
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_move_mount,
    libc::SYS_mount_setattr,
    libc::SYS_open_tree,
    SYS_OPEN_TREE_ATTR,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_pivot_root,
    libc::SYS_chroot,
    libc::SYS_setns,
    libc::SYS_swapon,
    libc::SYS_swapoff,
    libc::SYS_acct,
    libc::SYS_quotactl,
    libc::SYS_quotactl_fd,
    libc::SYS_reboot,
    libc::SYS_kexec_load,
    SYS_KEXEC_FILE_LOAD,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_delete_module,
    libc::SYS_bpf,
    libc::SYS_settimeofday,
    libc::SYS_clock_settime,
    libc::SYS_sethostname,
    libc::SYS_setdomainname,
    libc::SYS_vhangup,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_iopl,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_ioperm,
];

/// These are administrative too, unless a supervisor can see that they only read the clock.
pub(super) const ADJUSTING_CLOCK: &[c_long] = &[libc::SYS_adjtimex, libc::SYS_clock_adjtime];

/// The actions of `syslog` that leave the kernel's log as it is: close, open, read all, and the two sizes.
pub(super) const READING_LOG: &[i32] = &[0, 1, 3, 9, 10];
