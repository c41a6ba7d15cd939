//! Catches the signals that ask gofence to stop, so that they can be passed on.

use std::sync::atomic::{AtomicI32, Ordering};

#[derive(Clone, Copy)]
pub(crate) struct Signal {
    pub(crate) number: i32,
    /// The terminal sent it, so the whole foreground group has it already.
    pub(crate) from_terminal: bool,
}

impl Signal {
    pub(crate) const INTERRUPT: Self = Self::own(2);
    pub(crate) const KILL: Self = Self::own(9);
    pub(crate) const TERMINATE: Self = Self::own(15);

    const fn own(number: i32) -> Self {
        Self {
            number,
            from_terminal: false,
        }
    }
}

/// The last signal caught, negated if the terminal sent it. A handler can reach only a static.
static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// The signal caught since the last call.
pub(crate) fn take() -> Option<Signal> {
    let caught = CAUGHT.swap(0, Ordering::Relaxed);
    (caught != 0).then(|| Signal {
        number: caught.abs(),
        from_terminal: caught < 0,
    })
}

pub(crate) fn is_pending() -> bool {
    CAUGHT.load(Ordering::Relaxed) != 0
}

/// Catches the signals while gofence has work of its own to clear away. One that is left pending
/// reaches the next program that is launched.
pub struct Interruptions(());

impl Interruptions {
    pub fn catch() -> Self {
        catch();
        Self(())
    }

    /// The number of the signal that has come.
    pub fn pending(&self) -> Option<i32> {
        Some(CAUGHT.load(Ordering::Relaxed).abs()).filter(|number| *number != 0)
    }
}

impl Drop for Interruptions {
    fn drop(&mut self) {
        release();
    }
}

/// Starts catching. A signal that was ignored when gofence started, as under `nohup`, stays so.
#[cfg(unix)]
pub(crate) fn catch() {
    extern "C" fn note(number: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
        // SAFETY: the kernel passes a valid `info` to a handler with SA_SIGINFO.
        let from_terminal =
            number != libc::SIGHUP && unsafe { (*info).si_code > 0 && (*info).si_pid() == 0 };
        let caught = if from_terminal { -number } else { number };
        CAUGHT.store(caught, Ordering::Relaxed);
    }
    handle_with(note as *const () as usize);
}

/// Lets those signals end gofence again.
#[cfg(unix)]
pub(crate) fn release() {
    handle_with(libc::SIG_DFL);
}

#[cfg(unix)]
fn handle_with(handler: libc::sighandler_t) {
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        // SAFETY: the handler only stores to an atomic.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(number, std::ptr::null(), &mut action);
            if action.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = handler;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(number, &action, std::ptr::null_mut());
            }
        }
    }
}

/// The console sends Ctrl-C to every process that is attached to it.
#[cfg(windows)]
pub(crate) fn catch() {
    extern "system" fn note(_event: u32) -> i32 {
        CAUGHT.store(-Signal::INTERRUPT.number, Ordering::Relaxed);
        1
    }
    // SAFETY: the handler only stores to an atomic.
    unsafe { windows_sys::Win32::System::Console::SetConsoleCtrlHandler(Some(note), 1) };
}

#[cfg(not(unix))]
pub(crate) fn release() {}
