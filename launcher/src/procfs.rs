//! Reads the `Key: value` files that Linux keeps on each process.

use std::fs;

/// Empty if the process is gone.
pub(crate) fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default())
        .into_owned()
}

/// The number after `key`.
pub(crate) fn number(pid: u32, file: &str, key: &str) -> Option<i32> {
    read(pid, file)
        .lines()
        .find_map(|line| line.strip_prefix(key))?
        .trim()
        .parse()
        .ok()
}
