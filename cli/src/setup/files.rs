//! Reads and replaces the files of an agent's settings.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use gofence_policy_core::real;
use gofence_policy_core::text::visible;
use tempfile::NamedTempFile;

use crate::outcome::{bad_input, shown};

const LARGEST: u64 = 16 << 20;

pub struct Change {
    path: PathBuf,
    /// `None` removes the file.
    text: Option<String>,
    purpose: &'static str,
    is_program: bool,
}

impl Change {
    pub fn write(path: &Path, text: String, purpose: &'static str) -> Self {
        Self {
            text: Some(text),
            purpose,
            ..Self::remove(path)
        }
    }

    pub fn remove(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            text: None,
            purpose: "",
            is_program: false,
        }
    }

    pub fn executable(self) -> Self {
        Self {
            is_program: true,
            ..self
        }
    }

    /// Beside the file that a link leads to, so that the link stays. It has that file's mode and owner.
    fn draft(&self, text: &str) -> io::Result<NamedTempFile> {
        let file = real(&self.path);
        let folder = file.parent().unwrap_or(&file);
        fs::create_dir_all(folder)?;
        let old = file.metadata().ok();
        if old.as_ref().is_some_and(|it| it.permissions().readonly()) {
            return Err(io::Error::other("it is read-only"));
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(
            if self.is_program { 0o777 } else { 0o666 },
        ));
        let mut draft = builder.prefix(".gofence-").tempfile_in(folder)?;
        if let Some(old) = old.filter(|_| !self.is_program) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft)
    }
}

/// Drafts every file before it replaces any. Gives a line for each that changed.
pub fn commit(changes: &[Change], is_removal: bool) -> anyhow::Result<String> {
    let mut drafts = Vec::new();
    for change in changes {
        let cannot_run = change.is_program && which::which(&change.path).is_err();
        if read_text(&change.path)? != change.text || cannot_run {
            let draft = change.text.as_deref().map(|text| change.draft(text));
            let failed = || format!("nothing was changed: cannot write {}", shown(&change.path));
            drafts.push((change, draft.transpose().with_context(failed)?));
        }
    }
    let mut report = String::new();
    for (Change { path, purpose, .. }, draft) in drafts {
        let (name, is_write) = (shown(path), draft.is_some());
        let done = match draft {
            Some(draft) => draft.persist(real(path)).map(drop).map_err(Into::into),
            None => fs::remove_file(path).inspect(|()| _ = path.parent().map(fs::remove_dir)),
        };
        done.with_context(|| format!("{report}cannot change {name}"))?;
        report += &match is_write {
            true if is_removal => format!("Took gofence out of {name}\n"),
            true => format!("Wrote {name}: {purpose}\n"),
            false => format!("Removed {name}\n"),
        };
    }
    Ok(report)
}

/// `None` if there is no such file. The agents read nothing but UTF-8.
pub fn read_text(path: &Path) -> anyhow::Result<Option<String>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err(unusable(path, "it is no file")),
        Ok(found) if found.len() > LARGEST => Err(unusable(path, "it is over 16 MB")),
        _ => (fs::read_to_string(path).map(Some)).map_err(|error| unusable(path, error)),
    }
}

pub fn unusable(path: &Path, why: impl Display) -> anyhow::Error {
    let why = why.to_string();
    let why = Vec::from_iter(why.lines().map(visible)).join("\n");
    bad_input(format!(
        "cannot use {}: {why}. Nothing was changed; mend the file, and try again",
        shown(path)
    ))
}
