//! Where a policy comes from, unless it is a project's own.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fmt, io};

use super::presets::{self, Preset};
use super::{Request, encoding, expand, keys};
use gofence_policy_core::folders;

#[derive(Clone)]
pub(super) enum Source {
    Preset(&'static Preset),
    /// Absolute.
    File(PathBuf),
}

impl Source {
    pub fn asked_for(request: &Request) -> Result<Option<Self>, String> {
        let (name, given_by) = match (request.policy.clone(), named_by_variable()) {
            (Some(name), _) => (name, "--policy"),
            (None, Some(name)) => (name.into(), "GOFENCE_POLICY"),
            (None, None) => return Ok(None),
        };
        let name = expand::home(&name)?;
        let is_preset = name.to_str().and_then(presets::find).is_some();
        let source = if is_preset || name.is_absolute() {
            Self::named(&name, Path::new(""))
        } else if request.absolute_only {
            Err(format!(
                "`{0}` is a relative path, and Go starts gofence in other folders. Make it absolute, \
                 as in \"$PWD/{0}\", or name a preset: {1}",
                name.display(),
                preset_advice(&name),
            ))
        } else {
            Self::named(&name, &expand::current_folder()?)
        };
        source
            .map(Some)
            .map_err(|cause| format!("{given_by}: {cause}"))
    }

    /// A preset's name wins over a file of that name, which `./name` still reaches.
    pub fn named(name: &Path, folder: &Path) -> Result<Self, String> {
        if let Some(preset) = name.to_str().and_then(presets::find) {
            return Ok(Self::Preset(preset));
        }
        let path: PathBuf = folder.join(name).components().collect();
        match path.metadata() {
            _ if name.as_os_str().is_empty() => {
                Err(format!("name a file or a preset: {}", preset_advice(name)))
            }
            Ok(metadata) if metadata.is_dir() => Err(format!(
                "{} is a folder. Name the policy file in it",
                path.display()
            )),
            Ok(_) => Ok(Self::File(path)),
            Err(error) if is_absent(&error) && name.components().count() == 1 => Err(format!(
                "`{}` is no preset, and there is no file {}: {}",
                name.display(),
                path.display(),
                preset_advice(name)
            )),
            Err(error) if is_absent(&error) => Err(format!(
                "there is no file {}. Correct the path, or create it with `gofence policy init FILE`",
                path.display()
            )),
            Err(error) => Err(unreadable(&path, &error)),
        }
    }

    /// The user's policy, or else `default`.
    pub fn of_user(default: &'static Preset) -> Result<Self, String> {
        let Some(path) = folders::default_policy() else {
            return Ok(Self::Preset(default));
        };
        let misnamed = path.with_extension("yml");
        match path.symlink_metadata() {
            Ok(_) => Ok(Self::File(path)),
            Err(error) if !is_absent(&error) => Err(format!(
                "{}. Set HOME to a folder of your own, or set GOFENCE_POLICY",
                unreadable(&path, &error)
            )),
            Err(_) if misnamed.exists() => Err(format!(
                "{} is not read under that name. Rename it to policy.yaml",
                misnamed.display()
            )),
            Err(_) => Ok(Self::Preset(default)),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preset(preset) => write!(f, "preset {}", preset.name),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// The policy that `GOFENCE_POLICY` names.
pub fn named_by_variable() -> Option<OsString> {
    env::var_os("GOFENCE_POLICY").filter(|name| !name.is_empty())
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::File::open(path)
        .and_then(encoding::read_bounded)
        .map_err(|error| unreadable(path, &error))
}

pub(super) fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read {}: {error}", path.display())
}

pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn preset_advice(name: &Path) -> String {
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    match keys::closest(&stem, presets::names().into_iter()) {
        Some(preset) => format!("did you mean `{preset}`?"),
        None => format!("the presets are {}", presets::names().join(", ")),
    }
}
