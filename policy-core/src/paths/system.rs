//! How the system at hand spells paths, compares names and links one path to another.
//! Every system's part is compiled on all of them, so that its tests run anywhere.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};
use std::{fs, io, path};

use super::{deep, folding, windows};

/// A name as the file system compares it.
pub(super) fn fold(name: &[u8]) -> Cow<'_, [u8]> {
    let fold = if cfg!(windows) {
        folding::case_alone
    } else if cfg!(target_os = "macos") {
        folding::case_and_accents
    } else {
        return name.into();
    };
    fold(&String::from_utf8_lossy(name)).into_bytes().into()
}

/// The names of a path as the tree of rules spells them.
#[cfg(unix)]
pub(crate) fn names(path: &Path) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let names = path.as_os_str().as_encoded_bytes().split(|&it| it == b'/');
    names.filter(|name| !matches!(name, [] | [b'.'])).map(fold)
}

#[cfg(not(unix))]
pub(crate) fn names(path: &Path) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let mut components = path.components().peekable();
    let volume = components
        .next_if(|first| matches!(first, Component::Prefix(_)))
        .map(|prefix| {
            let volume = windows::to_portable(&format!(r"{}\", prefix.as_os_str().display()));
            volume
                .split('/')
                .skip(1)
                .map(|name| fold(name.as_bytes()).into_owned().into())
                .collect::<Vec<_>>()
        });
    let names = components.filter(|name| *name != Component::RootDir);
    volume
        .into_iter()
        .flatten()
        .chain(names.map(|name| fold(name.as_os_str().as_encoded_bytes())))
}

/// Puts a rule's fixed prefix beneath its anchor.
pub(super) fn anchored(anchor: &Path, prefix: &str) -> PathBuf {
    if cfg!(windows) && anchor == Path::new("/") {
        windows::from_portable(&format!("/{prefix}")).into()
    } else {
        anchor.join(prefix)
    }
}

/// On Windows, the one plain spelling of a path. The system says which names are devices.
pub(super) fn spelt(path: &Path) -> Cow<'_, Path> {
    if !cfg!(windows) || !matches!(path.components().next(), Some(Component::Prefix(_))) {
        return path.into();
    }
    let full = path::absolute(path).unwrap_or_else(|_| path.into());
    let portable = windows::to_portable(&full.to_string_lossy());
    PathBuf::from(windows::from_portable(&portable)).into()
}

/// Whether the last name of `path` may be another spelling of the file itself, such as an 8.3 name,
/// which holds even for a call that follows no link.
pub(super) fn ends_in_alias(path: &Path) -> bool {
    cfg!(windows) && !path.is_symlink()
}

/// Where `path` leads, if that is elsewhere; `InvalidInput` if it is not.
pub(super) fn read_link(path: &Path) -> io::Result<PathBuf> {
    match mac_link(path) {
        Some(target) if cfg!(target_os = "macos") => Ok(target.into()),
        _ if cfg!(windows) => windows_link(path),
        _ => deep::read_link(path),
    }
}

/// The target of what leads elsewhere on macOS without being a symlink.
pub(super) fn mac_link(path: &Path) -> Option<&'static str> {
    // Firmlinks show the data volume's folders at the root.
    if path
        .as_os_str()
        .eq_ignore_ascii_case("/System/Volumes/Data")
    {
        return Some("/");
    }
    // The descriptor is a command's that has not started, so all that can be known is that it holds it.
    let descriptor = path.to_str()?.strip_prefix("/dev/fd/")?;
    descriptor.parse::<u32>().is_ok().then_some("pipe")
}

/// Takes for a link every name that Windows spells otherwise, so that one walk resolves symlinks,
/// junctions, mapped drives and 8.3 names.
fn windows_link(path: &Path) -> io::Result<PathBuf> {
    // Merely opening a device or a pipe can disturb it.
    if !windows::is_on_volume(&windows::to_portable(&path.to_string_lossy())) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let error = match fs::canonicalize(path).map(|real| spelt(&real).into_owned()) {
        Ok(real) if real != path => return Ok(real),
        Ok(_) => return Err(io::ErrorKind::InvalidInput.into()),
        Err(error) => error,
    };
    match fs::read_link(path) {
        Ok(target) => Ok(spelt(&path.with_file_name(target)).into_owned()),
        Err(_) if error.kind() == io::ErrorKind::NotFound => Err(error),
        Err(_) => Err(io::ErrorKind::InvalidInput.into()),
    }
}
