//! Gives a file its old owner, times, attributes and mode.

use std::io;
use std::path::Path;

use gofence_policy_core::deep::reach;

use crate::stamp::{Attributes, Kind, Stamp};
use crate::system;

pub(super) fn set_metadata(
    path: &Path,
    wanted: &Stamp,
    attributes: Option<&Attributes>,
) -> io::Result<()> {
    set_metadata_of(path, &Stamp::of(path)?, wanted, attributes)
}

/// The owner is set as far as the user may, and first, since that clears the set-id bits.
pub(super) fn set_metadata_of(
    path: &Path,
    found: &Stamp,
    wanted: &Stamp,
    attributes: Option<&Attributes>,
) -> io::Result<()> {
    if found.owner != wanted.owner {
        _ = system::set_owner(path, wanted.owner);
    }
    if found.modified != wanted.modified {
        filetime::set_symlink_file_times(
            reach(path)?,
            wanted.accessed.into(),
            wanted.modified.into(),
        )?;
    }
    let of_attributes = attributes.map_or(Ok(()), |it| system::set_attributes(path, it));
    if !matches!(wanted.kind, Kind::Link(_))
        && (!found.has_same_rights(wanted) || attributes.is_some_and(|it| !it.is_empty()))
    {
        system::set_mode(path, wanted.mode)?;
    }
    of_attributes
}
