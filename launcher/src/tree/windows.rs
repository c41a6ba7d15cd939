//! Process trees on Windows: a Job Object for the forest, and one inside it for each command.
//!
//! A process starts suspended and joins its job before it runs, so no descendant is left outside.

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::{io, mem, ptr};

use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, HANDLE};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicProcessIdList,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    CREATE_SUSPENDED, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SET_QUOTA,
    PROCESS_SUSPEND_RESUME, PROCESS_TERMINATE,
};

use crate::signals::Signal;

pub(crate) fn tracking() -> Result<&'static str, &'static str> {
    Ok("a Job Object")
}

// Rust closes a child's thread handle, which the documented ResumeThread would need.
#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: HANDLE) -> i32;
}

pub(crate) struct Forest(Arc<Job>);

impl Forest {
    pub(crate) fn new() -> io::Result<Self> {
        let job = Job::new()?;
        job.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        Ok(Self(Arc::new(job)))
    }

    pub(crate) fn whole(&self) -> Tree {
        Tree {
            forest: self.0.clone(),
            part: None,
        }
    }

    /// The root cannot be told from the rest here.
    pub(crate) fn commands(&self) -> Vec<u32> {
        self.whole().members()
    }

    pub(crate) fn new_tree(&self) -> Tree {
        Tree {
            forest: self.0.clone(),
            part: Some(Arc::default()),
        }
    }

    /// The process waits until [`Self::whole`] adopts it.
    pub(crate) fn plant(&self, command: &mut Command) {
        command.creation_flags(CREATE_SUSPENDED);
    }

    pub(crate) fn reap_orphans(&self, _root: u32) {}
}

/// Only gofence's death kills the forest. What an orderly end leaves running, the policy allows.
impl Drop for Forest {
    fn drop(&mut self) {
        _ = self.0.set_limits(0);
    }
}

#[derive(Clone)]
pub(crate) struct Tree {
    forest: Arc<Job>,
    /// One command's job, made when its process is adopted.
    part: Option<Arc<OnceLock<Job>>>,
}

impl Tree {
    pub(crate) fn adopt(&self, pid: u32) -> io::Result<()> {
        let rights = PROCESS_QUERY_LIMITED_INFORMATION
            | PROCESS_SET_QUOTA
            | PROCESS_TERMINATE
            | PROCESS_SUSPEND_RESUME;
        let process = open(pid, rights)?;
        let joined = self.forest.take(&process);
        let Some(part) = &self.part else {
            // SAFETY: the handle is open.
            unsafe { NtResumeProcess(process.as_raw_handle()) };
            return joined;
        };
        let job = joined.and_then(|()| Job::new())?;
        part.get_or_init(|| job).take(&process)
    }

    fn job(&self) -> Option<&Job> {
        self.part
            .as_ref()
            .map_or(Some(&self.forest), |part| part.get())
    }

    pub(crate) fn contains(&self, pid: u32) -> bool {
        self.members().contains(&pid)
    }

    pub(crate) fn members(&self) -> Vec<u32> {
        self.job().map(Job::members).unwrap_or_default()
    }

    /// Counts committed private memory.
    pub(crate) fn holds_more_than(members: &[u32], limit: u64) -> bool {
        let private_bytes = |&pid: &u32| {
            let process = open(pid, PROCESS_QUERY_LIMITED_INFORMATION).ok()?;
            let mut counters = PROCESS_MEMORY_COUNTERS::default();
            // SAFETY: the size is that of `counters`.
            unsafe {
                K32GetProcessMemoryInfo(
                    process.as_raw_handle(),
                    &mut counters,
                    size_of_val(&counters) as u32,
                )
            };
            Some(counters.PagefileUsage as u64)
        };
        members.iter().filter_map(private_bytes).sum::<u64>() > limit
    }

    /// Only the console can interrupt a process, so any other signal kills.
    pub(crate) fn signal(&self, signal: Signal) {
        if !signal.from_terminal {
            self.kill();
        }
    }

    pub(crate) fn kill(&self) {
        if let Some(job) = self.job() {
            // SAFETY: the handle is open.
            unsafe {
                TerminateJobObject(job.0.as_raw_handle(), (128 + Signal::KILL.number) as u32)
            };
        }
    }
}

struct Job(OwnedHandle);

impl Job {
    fn new() -> io::Result<Self> {
        // SAFETY: null stands for the default attributes, and for no name.
        owned(unsafe { CreateJobObjectW(ptr::null(), ptr::null()) }).map(Self)
    }

    fn set_limits(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        let (class, size) = (
            JobObjectExtendedLimitInformation,
            size_of_val(&limits) as u32,
        );
        // SAFETY: the class and the size are those of `limits`.
        succeeded(unsafe {
            SetInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw const limits).cast(),
                size,
            )
        })
    }

    fn take(&self, process: &OwnedHandle) -> io::Result<()> {
        // SAFETY: both handles are open.
        succeeded(unsafe {
            AssignProcessToJobObject(self.0.as_raw_handle(), process.as_raw_handle())
        })
    }

    fn members(&self) -> Vec<u32> {
        // A JOBOBJECT_BASIC_PROCESS_ID_LIST: two 32-bit counts in the first word, and then a pid in each.
        let mut list = vec![0u64; 64];
        loop {
            let (class, size) = (
                JobObjectBasicProcessIdList,
                mem::size_of_val(list.as_slice()) as u32,
            );
            // SAFETY: the size is that of `list`.
            let asked = succeeded(unsafe {
                QueryInformationJobObject(
                    self.0.as_raw_handle(),
                    class,
                    list.as_mut_ptr().cast(),
                    size,
                    ptr::null_mut(),
                )
            });
            if asked.is_err_and(|error| error.raw_os_error() == Some(ERROR_MORE_DATA as i32)) {
                list = vec![0; list.len() * 4];
            } else {
                return list[1..]
                    .iter()
                    .take((list[0] >> 32) as usize)
                    .map(|&pid| pid as u32)
                    .collect();
            }
        }
    }
}

fn open(pid: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: no pointers.
    owned(unsafe { OpenProcess(rights, 0, pid) })
}

/// Takes what a call that makes a handle has just returned.
fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    succeeded((!handle.is_null()).into())?;
    // SAFETY: the handle is new, so nothing else owns it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
