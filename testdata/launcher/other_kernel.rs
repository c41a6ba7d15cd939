//! A library for `LD_PRELOAD` that answers Landlock's and seccomp's calls as another kernel would.
//!
//! `KERNEL_LANDLOCK` is the version that it reports, and `KERNEL_LANDLOCK_HAS` the one that it has, if
//! that is another. `KERNEL_SECCOMP_FLAGS` is how many of the flags it knows. With `KERNEL_PRETENDS`,
//! rulesets and filters are accepted and not enforced.

use std::ffi::{c_char, c_long, c_void};

const LANDLOCK_CREATE_RULESET: c_long = 444;
const LANDLOCK_RESTRICT_SELF: c_long = 446;
const SECCOMP: c_long = if cfg!(target_arch = "x86_64") {
    317
} else {
    277
};
const E2BIG: i32 = 7;
const EINVAL: i32 = 22;
const RTLD_NEXT: *mut c_void = -1isize as _;

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Syscall;
    fn __errno_location() -> *mut i32;
}

type Word = c_long;
type Syscall = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word) -> Word;

fn setting(name: &str) -> Option<c_long> {
    std::env::var(name).ok()?.parse().ok()
}

/// A ruleset's attributes are the rights on files, those on the network, and the scopes.
fn refusal_of(attributes: &[u64], version: c_long) -> Option<i32> {
    let rights = [13, 14, 15, 15, 16, 16][version.clamp(1, 6) as usize - 1];
    let fields = 1 + usize::from(version >= 4) + usize::from(version >= 6);
    if attributes.iter().skip(fields).any(|&field| field != 0) {
        return Some(E2BIG);
    }
    (attributes[0] >> rights != 0).then_some(EINVAL)
}

/// # Safety
///
/// As for the C library's `syscall`, whose arguments are all passed like these.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn syscall(
    call: Word,
    a: Word,
    b: Word,
    c: Word,
    d: Word,
    e: Word,
    f: Word,
) -> Word {
    let refusal = match call {
        LANDLOCK_CREATE_RULESET => match setting("KERNEL_LANDLOCK") {
            Some(version) if a == 0 => return version,
            Some(version) => refusal_of(
                // SAFETY: the caller passes a structure and its size.
                unsafe { std::slice::from_raw_parts(a as *const u64, b as usize / 8) },
                setting("KERNEL_LANDLOCK_HAS").unwrap_or(version),
            ),
            None => None,
        },
        LANDLOCK_RESTRICT_SELF if setting("KERNEL_PRETENDS").is_some() => return 0,
        SECCOMP if c != 0 && setting("KERNEL_PRETENDS").is_some() => return 0,
        SECCOMP => setting("KERNEL_SECCOMP_FLAGS")
            .filter(|known| b as u32 >> known != 0)
            .map(|_| EINVAL),
        _ => None,
    };
    // SAFETY: the place of `errno` is the thread's own, and the call is passed on as it came.
    unsafe {
        match refusal {
            Some(errno) => {
                *__errno_location() = errno;
                -1
            }
            None => dlsym(RTLD_NEXT, c"syscall".as_ptr())(call, a, b, c, d, e, f),
        }
    }
}
