//! Follows `extends` down to a preset, and applies each file on the way back up.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::draft::Draft;
use super::presets::{self, Part, Preset};
use super::source::{self, Source};
use super::tree::{Fault, Field};
use super::{encoding, expand, layout, values, yaml};
use gofence_policy_core::Origin;

const MAX_FILES: usize = 64;

/// One file's keys, and where they were written.
pub(super) struct Layer {
    pub fields: Rc<[Field]>,
    name: Arc<str>,
    /// `None` for a part of a preset.
    path: Option<PathBuf>,
}

impl Layer {
    fn of_file(bytes: &[u8], name: &str, path: PathBuf) -> Result<Self, String> {
        let empty = "the file is empty. Start it with a preset, as in `extends: workspace`";
        let fields = encoding::decode(bytes)
            .and_then(|(text, is_lossy)| yaml::parse(&text, is_lossy))
            .and_then(|root| layout::policy_fields(&root.ok_or_else(|| Fault::at(1, empty))?));
        Ok(Self {
            fields: fields.map_err(|fault| fault.in_file(name))?,
            name: name.into(),
            path: Some(path),
        })
    }

    fn of_part(part: &Part) -> Self {
        Self {
            fields: part.fields(),
            name: part.name.into(),
            path: None,
        }
    }

    pub fn is_preset(&self) -> bool {
        self.path.is_none()
    }

    /// Where the file's relative `extends`, `workspace`, log and approver start.
    pub fn folder(&self) -> &Path {
        self.path
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""))
    }

    pub fn origin(&self, line: u32) -> Origin {
        let name = self.name.clone();
        match self.path {
            Some(_) => Origin::File { path: name, line },
            None => Origin::Preset { name, line },
        }
    }

    pub fn explain(&self, fault: Fault) -> String {
        format!("{}: {}", self.origin(fault.line), fault.message)
    }

    /// What it extends, and the line that says so.
    fn parent(&self) -> Result<Option<(Source, u32)>, String> {
        let Some(field) = self.fields.iter().find(|field| &*field.key == "extends") else {
            return Ok(None);
        };
        let name = values::text(field).map_err(|fault| self.explain(fault))?;
        expand::path(name)
            .and_then(|name| Source::named(&name, self.folder()))
            .map(|source| Some((source, field.line)))
            .map_err(|cause| self.explain(Fault::at(field.line, format!("extends: {cause}"))))
    }
}

/// Gives a file's bytes.
pub(super) type Read<'a> = &'a mut dyn FnMut(&Path) -> Result<Vec<u8>, String>;

pub(super) fn apply(source: &Source, draft: &mut Draft) -> Result<(), String> {
    apply_with(source, draft, &mut source::read)
}

pub(super) fn apply_with(source: &Source, draft: &mut Draft, read: Read) -> Result<(), String> {
    let (files, preset) = read_files(source.clone(), read)?;
    apply_preset(preset, draft)?;
    for layer in files.iter().rev() {
        draft.apply(layer).map_err(|fault| layer.explain(fault))?;
        draft
            .files
            .extend(layer.path.clone().filter(|path| path.is_file()));
    }
    Ok(())
}

fn apply_preset(preset: &'static Preset, draft: &mut Draft) -> Result<(), String> {
    draft.policy.open = std::ptr::eq(preset, &presets::OPEN);
    for part in preset.parts {
        let layer = Layer::of_part(part);
        if let Some((Source::Preset(parent), _)) = layer.parent()? {
            apply_preset(parent, draft)?;
        }
        draft.apply(&layer).map_err(|fault| layer.explain(fault))?;
    }
    Ok(())
}

/// The files from `source` down, and the preset beneath them.
fn read_files(mut source: Source, read: Read) -> Result<(Vec<Layer>, &'static Preset), String> {
    let (mut layers, mut seen, mut total) = (Vec::<Layer>::new(), Vec::new(), 0);
    loop {
        let path = match source {
            Source::Preset(preset) => return Ok((layers, preset)),
            Source::File(path) => path,
        };
        let (name, bytes) = (path.display().to_string(), read(&path)?);
        total += bytes.len();
        if total > encoding::MAX_BYTES {
            return Err(format!(
                "{name}: with the files that extend it, the policy is over the limit of 4 MB"
            ));
        }
        seen.push(identity(&path));
        let layer = Layer::of_file(&bytes, &name, path)?;
        let (parent, line) = layer
            .parent()?
            .unwrap_or((Source::Preset(&presets::LOCKED), 0));
        if let Source::File(next) = &parent {
            check_link(&seen, identity(next))
                .map_err(|cause| layer.explain(Fault::at(line, cause)))?;
        }
        layers.push(layer);
        source = parent;
    }
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn check_link(seen: &[PathBuf], next: PathBuf) -> Result<(), String> {
    if let Some(start) = seen.iter().position(|path| *path == next) {
        let names: Vec<_> = seen[start..]
            .iter()
            .chain([&next])
            .map(|path| path.display().to_string())
            .collect();
        return Err(format!(
            "`extends` forms a cycle: {}. Make one of them extend a preset",
            names.join(" -> ")
        ));
    }
    if seen.len() == MAX_FILES {
        return Err(format!(
            "`extends` goes more than {MAX_FILES} levels deep. Merge some of the files"
        ));
    }
    Ok(())
}
