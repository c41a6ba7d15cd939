//! Which processes are running, and whose children they are.

pub(super) struct Process {
    pub pid: u32,
    pub parent: u32,
    /// With its number, this tells it from all others.
    pub started: u64,
}

pub(super) fn all() -> Vec<Process> {
    numbers().into_iter().filter_map(find).collect()
}

#[cfg(target_os = "linux")]
fn numbers() -> Vec<u32> {
    let mut numbers = Vec::new();
    crate::procfs::for_each_process(|pid| numbers.push(pid as u32));
    numbers
}

/// `None` if it has ended.
#[cfg(target_os = "linux")]
pub(super) fn find(pid: u32) -> Option<Process> {
    use crate::procfs;
    let stat = procfs::read(pid, "stat");
    let field = |number| procfs::stat_field(&stat, number);
    // A process whose first thread has ended shows as a zombie while its other threads still run.
    if matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1") {
        return None;
    }
    Some(Process {
        pid,
        parent: procfs::number_here(field(4)?.parse().ok()?).unwrap_or(0),
        started: field(22)?.parse().ok()?,
    })
}

#[cfg(target_os = "macos")]
fn numbers() -> Vec<u32> {
    // More than the highest number that macOS gives.
    let mut numbers = vec![0u32; 100_000];
    let size = size_of_val(numbers.as_slice()) as i32;
    // SAFETY: the size is that of `numbers`.
    let count = unsafe { libc::proc_listallpids(numbers.as_mut_ptr().cast(), size) };
    numbers.truncate(count.max(0) as usize);
    numbers
}

#[cfg(target_os = "macos")]
pub(super) fn find(pid: u32) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: all zeros is a valid `proc_bsdinfo`, and the flavour and the size are its own.
    let (filled, info) = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let buffer = (&raw mut info).cast();
        let filled = libc::proc_pidinfo(pid as i32, libc::PROC_PIDTBSDINFO, 0, buffer, size);
        (filled, info)
    };
    (filled == size && info.pbi_status != libc::SZOMB).then(|| Process {
        pid,
        parent: info.pbi_ppid,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
    })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn numbers() -> Vec<u32> {
    Vec::new()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub(super) fn find(pid: u32) -> Option<Process> {
    crate::unix::kill(pid as i32, 0).then_some(Process {
        pid,
        parent: 0,
        started: 0,
    })
}
