//! What the journal asks of Windows. A file's mode there is whether it is read-only.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::Path;

use filetime::FileTime;

use crate::stamp::{Attributes, Kind, Stamp, Status};

pub(crate) const LONGEST_PATH: usize = 32_767;

const WRITABLE: u32 = 0o200;
const LINK_TO_FOLDER: u32 = 0o40000;

pub(crate) fn status(path: &Path, metadata: &Metadata) -> io::Result<Status> {
    const OPEN_FOLDERS_AND_LINKS: u32 = 0x0200_0000 | 0x0020_0000;
    let mut options = File::options();
    options.access_mode(0).custom_flags(OPEN_FOLDERS_AND_LINKS);
    let found = winapi_util::file::information(options.open(path)?)?;
    let writable = u32::from(!metadata.permissions().readonly()) * WRITABLE;
    let leads_to_folder = u32::from(metadata.file_type().is_symlink_dir()) * LINK_TO_FOLDER;
    Ok(Status {
        device: found.volume_serial_number(),
        inode: found.file_index(),
        device_number: 0,
        mode: 0o555 | writable | leads_to_folder,
        owner: (0, 0),
        names: found.number_of_links(),
        touched: FileTime::from_last_modification_time(metadata).into(),
    })
}

pub(crate) fn open_unnoticed(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub(crate) fn is_unused(_: &Path, _at_all: bool) -> Option<bool> {
    None
}

pub(crate) fn reflink(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn survive_size_limit() {}

/// The user's folder for application data is private already.
pub(crate) fn make_private_folder(path: &Path, with_parents: bool) -> io::Result<()> {
    fs::DirBuilder::new().recursive(with_parents).create(path)
}

pub(crate) fn make(path: &Path, stamp: &Stamp) -> io::Result<()> {
    match &stamp.kind {
        Kind::Link(target) if stamp.mode & LINK_TO_FOLDER != 0 => symlink_dir(target, path),
        Kind::Link(target) => symlink_file(target, path),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// A link to a folder is removed as a folder is.
pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.file_type().is_symlink_dir() {
        fs::remove_dir(path)
    } else {
        fs::remove_file(path)
    }
}

/// The standard library removes read-only files too, and follows no link.
pub fn remove_tree(top: &Path) -> io::Result<()> {
    fs::remove_dir_all(top)
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.symlink_metadata()?.permissions();
    permissions.set_readonly(mode & WRITABLE == 0);
    fs::set_permissions(path, permissions)
}

pub(crate) fn set_owner(_: &Path, _: (u32, u32)) -> io::Result<()> {
    Ok(())
}

pub(crate) fn attributes(_: &Path) -> Attributes {
    Attributes::new()
}

pub(crate) fn set_attributes(_: &Path, _: &Attributes) -> io::Result<()> {
    Ok(())
}

pub(crate) fn listed_inode(_: &walkdir::DirEntry) -> Option<u64> {
    None
}

/// Only trying tells more than that it is a folder.
pub(crate) fn check_writable(folder: &Path) -> io::Result<()> {
    folder.read_dir().map(drop)
}
