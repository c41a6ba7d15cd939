//! The link step: judges what the gate recorded, and puts the policy into the binary.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use gofence_policy_core::{
    Access, Actor, BoundPolicy, Denial, ImportAction, Kind, Operation, PathRequest, Policy,
    RuntimePolicy, Start, folders,
};
use xxhash_rust::xxh3::Xxh3;

use crate::compile::{Embedded, Record, has_hooks};
use crate::error::Doing;
use crate::response_file::Format;
use crate::toolchain::own_path;
use crate::{Error, PolicyHost, ToolCall, Toolchain, cache_folder};

/// Covers all that a link depends on beyond the packages, so a new policy relinks and no more.
/// Go replays what a link printed, so the warnings count too.
pub(crate) fn key(policy: Policy, warnings: &[String]) -> Result<String, Error> {
    let mut hash = Xxh3::new();
    hash.update(concat!(env!("CARGO_PKG_VERSION"), env!("GOFENCE_COMPILE_KEY")).as_bytes());
    for (_, section) in for_runtime(policy)?.sections() {
        hash.update(section.as_bytes());
    }
    hash.update(warnings.concat().as_bytes());
    Ok(format!("{:032x}", hash.digest128()))
}

/// `go test ./...` links once for each package, all in folders of one that lasts as long as the build.
pub(crate) fn is_first_of_build(call: &ToolCall) -> bool {
    let config = call.value("-importcfg").map(Path::new);
    let Some(work) = config.and_then(|config| config.ancestors().nth(2)) else {
        return true;
    };
    let mark = fs::File::create_new(work.join("gofence-linked"));
    !mark.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists)
}

fn for_runtime(mut policy: Policy) -> Result<RuntimePolicy, Error> {
    let cache = cache_folder()?;
    if !policy.protected.iter().any(|path| **path == cache) {
        policy.protected.push(cache.into());
    }
    if std::env::var_os("GOOS").is_some_and(|os| os == "windows") {
        policy.aim_at_windows();
    }
    let mut runtime = policy.for_runtime();
    runtime.set("gofence", own_path()?.as_os_str().as_encoded_bytes());
    let home = folders::home().unwrap_or_default();
    runtime.set("builderHome", home.as_os_str().as_encoded_bytes());
    Ok(runtime)
}

/// `for_run` is true under `gofence run`, where the program's own notice of a disabled sandbox is enough.
pub(crate) fn run(
    call: ToolCall,
    policy: Policy,
    host: &dyn PolicyHost,
    for_run: bool,
) -> Result<i32, Error> {
    let toolchain = Toolchain::of_caller()?;
    let mut call = call.expand(&toolchain)?;
    let import_config = Path::new(call.required("-importcfg")?).to_owned();
    let records = read_records(&import_config)?;
    let refused = host
        .settle(&policy, gate_denials(&records, &policy, host)?)
        .map_err(Error::Policy)?;
    if !refused.is_empty() {
        return Err(Error::Refused(refused));
    }
    if policy.disabled && !for_run {
        host.note("the sandbox is off: the policy says enabled: false");
    }
    let mut runtime = for_runtime(policy)?;
    for folder in records.iter().flat_map(|record| &record.own) {
        runtime.set("ownFolder", folder);
    }
    let marks_test = |arg: &OsString| arg.as_encoded_bytes().ends_with(b"testing.testBinary=1");
    if call.args.iter().any(marks_test) {
        runtime.set("testBinary", "1");
    }
    // A policy can be longer than a command line may be.
    let flags = runtime
        .sections()
        .map(|(name, section)| format!("-X=syscall.__cpe_{name}={section}"));
    let flags_file = import_config.with_file_name("gofence-policy");
    fs::write(&flags_file, Format::of(&toolchain).encode(&flags)).doing("write", &flags_file)?;
    let mut flag = OsString::from("@");
    flag.push(&flags_file);
    call.args.insert(call.args.len().saturating_sub(1), flag);
    call.hand_over()
}

fn read_records(import_config: &Path) -> Result<Vec<Record>, Error> {
    let config = fs::read_to_string(import_config).doing("read", import_config)?;
    let unchecked = |package: &str| {
        Error::Toolchain(format!(
            "package {package} was compiled without checks; run `go clean -cache` and build again"
        ))
    };
    let mut records = Vec::new();
    for line in config.lines() {
        if line.starts_with("packageshlib ") {
            return Err(Error::Input(
                "-linkshared takes the standard library from a build without checks; build without it".into(),
            ));
        }
        let entry = line.strip_prefix("packagefile ");
        let Some((package, archive)) = entry.and_then(|entry| entry.split_once('=')) else {
            continue;
        };
        let record = Record::read_from(Path::new(archive))?;
        if has_hooks(package) && !record.as_ref().is_some_and(|record| record.hooked) {
            return Err(unchecked(package));
        }
        records.extend(record);
    }
    Ok(records)
}

/// Prints the findings that only warn, and gives the others.
fn gate_denials(
    records: &[Record],
    policy: &Policy,
    host: &dyn PolicyHost,
) -> Result<Vec<Denial>, Error> {
    let mut denials = Vec::new();
    for (action, denial) in gate_findings(records, policy)? {
        match action {
            ImportAction::Warn => host.note(&denial.message("warning")),
            _ => denials.push(denial),
        }
    }
    Ok(denials)
}

pub(crate) fn gate_findings(
    records: &[Record],
    policy: &Policy,
) -> Result<Vec<(ImportAction, Denial)>, Error> {
    let mut findings = Vec::new();
    for record in records {
        for found in &record.uses {
            if let Some((action, denial)) = policy.import(&found.import, &found.usage) {
                let source = found.source.clone();
                findings.push((action, Denial { source, ..denial }));
            }
        }
        if let Some(first) = record.embedded.first() {
            let start = Start {
                folder: first.root.clone(),
                ..Start::here().doing("use", "the current folder")?
            };
            let bind = |workspace| {
                let mut policy = policy.clone();
                policy.workspace = Some(workspace);
                BoundPolicy::new(policy, start.clone())
            };
            let workspaces = [Some(first.root.clone().into()), policy.workspace.clone()];
            let fences: Vec<_> = workspaces.into_iter().flatten().map(bind).collect();
            let denial = |embedded| fences.iter().find_map(|it| denied_embed(embedded, it));
            let denied = record.embedded.iter().filter_map(denial);
            findings.extend(denied.map(|denial| (ImportAction::Deny, denial)));
        }
    }
    Ok(findings)
}

fn denied_embed(embedded: &Embedded, fence: &BoundPolicy) -> Option<Denial> {
    let denial = embedded.files.iter().find_map(|file| {
        let request = PathRequest::new(file, Access::Read, Actor::Argument);
        fence.path(&request).err()
    })?;
    let hint = "//go:embed would copy it into the binary; narrow the pattern.".into();
    Some(Denial {
        operation: Operation::Read,
        kind: Kind::Denied,
        source: embedded.source.clone(),
        hint,
        ..*denial
    })
}
