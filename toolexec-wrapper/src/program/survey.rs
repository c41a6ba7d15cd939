//! Looks through a program for `gofence check`. It is compiled, so that types resolve and the gate's
//! records are the ones that a link would judge, but neither linked nor run.

use std::collections::BTreeMap;
use std::path::Path;

use gofence_policy_core::{BoundPolicy, Denial, ImportAction};
use serde::Deserialize;
use serde_json::json;

use super::listing::{list, unreadable};
use super::{BuildFailure, Module, Source};
use crate::compile::Record;
use crate::{BundledTool, Toolchain, link};

pub struct Survey {
    /// The imports and embedded files that the policy denies or warns of.
    pub gate: Vec<(ImportAction, Denial)>,
    pub usage: Usage,
    /// What the toolchain said, such as the modules that it downloaded.
    pub notes: String,
}

/// The sensitive calls in the program's own code, and what it does anywhere that bears on them.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub calls: Vec<Call>,
    pub changes_folder: bool,
    pub sets_variables: bool,
    pub sets_command_folder: bool,
    pub sets_command_variables: bool,
}

#[derive(Debug, Deserialize)]
pub struct Call {
    /// Such as `main.go:12`.
    pub source: String,
    pub function: String,
    pub action: Action,
    /// The paths, the command's words, the address or the name; `None` if the source does not tell.
    pub operands: Option<Vec<String>>,
}

/// The checker's `table.go` gives each function one of these.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Read,
    Write,
    /// A write that does not follow a link at the end of the path.
    WriteLink,
    MakeFolder,
    MakeFolders,
    RemoveTree,
    Rename,
    HardLink,
    Exec,
    Connect,
    Listen,
    Env,
    Signal,
}

impl Survey {
    pub fn new(source: &Source, fence: &BoundPolicy) -> Result<Self, BuildFailure> {
        let module = Module::new(source, fence.policy())?;
        let (packages, notes) = list(&module, &["-export"])?;
        let (mut records, mut exports, mut own) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for package in &packages {
            let Some(archive) = &package.export else {
                continue;
            };
            exports.insert(&package.import_path, archive);
            let Some(record) = Record::read_from(archive)? else {
                continue;
            };
            if !record.own.is_empty() {
                let names = package.go_files.iter().chain(&package.cgo_files);
                let files = names.map(|name| module.files_of(&package.dir).join(name));
                own.insert(&package.import_path, files.collect::<Vec<_>>());
            }
            records.push(record);
        }
        let start = fence.start();
        let home = start.home.as_deref().unwrap_or(Path::new(""));
        let temp = fence.scratch().map_or(&start.temp, |_| &start.scratch);
        let request = json!({"exports": exports, "packages": own, "home": home.to_string_lossy(), "temp": temp.to_string_lossy()});
        let answer = BundledTool::new("checker", &Toolchain::find(module.folder())?)
            .ask(&[request.to_string()])?;
        let usage = serde_json::from_str(&answer.concat())
            .map_err(|error| unreadable("the checker", &error))?;
        let gate = link::gate_findings(&records, fence.policy())?;
        Ok(Self { gate, usage, notes })
    }
}
