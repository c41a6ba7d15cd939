//! `gofence policy init`: a commented policy to start from, with its JSON Schema beside it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use gofence_policy_core::{Start, folders};
use gofence_policy_file::authoring;
use gofence_policy_file::project::{self, Place};

use crate::outcome::{bad_input, note, print, shown};

const SCHEMA_FILE: &str = "gofence.schema.json";

/// Write a commented policy, and beside it the schema that editors complete it from. Never overwrites
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gofence policy init\n  gofence policy init --user\n  gofence policy init ci.yaml --extends develop"
)]
pub struct Args {
    /// Where to write it, or - for stdout [default: .gofence.yaml at the git root; outside a repository, as --user]
    file: Option<PathBuf>,
    /// Write gofence/policy.yaml in the user's config folder
    #[arg(long, conflicts_with = "file")]
    user: bool,
    /// The preset to start from [default: agent for the project's file, else workspace]
    #[arg(long, value_name = "PRESET")]
    #[arg(value_parser = PossibleValuesParser::new(authoring::preset_names()))]
    extends: Option<String>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let default = folders::default_policy();
    let of_project = match &args.file {
        None if !args.user => {
            let place = Place::new(Start::here()?);
            place.git_root().map(|root| root.join(project::FILE))
        }
        _ => None,
    };
    let usual = of_project.as_ref().map_or("workspace", |_| "agent");
    let preset = args.extends.as_deref().unwrap_or(usual);
    let advice = "there is no config folder. Set HOME, or name the file to write";
    let path = [&args.file, &of_project, &default]
        .into_iter()
        .flatten()
        .next();
    let path = path.ok_or_else(|| bad_input(advice))?;
    if path.as_os_str() == "-" {
        return print(authoring::template(preset, None));
    }
    let name = shown(path);
    let template = authoring::template(preset, Some(SCHEMA_FILE));
    create(path, &template).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => bad_input(format!(
            "{name} exists, and was left as it is. Edit it, or name another file"
        )),
        _ => bad_input(format!("cannot write {name}: {error}")),
    })?;
    if let Err(error) = create(&path.with_file_name(SCHEMA_FILE), &authoring::schema())
        && error.kind() != io::ErrorKind::AlreadyExists
    {
        note(&format!(
            "warning: cannot write {SCHEMA_FILE} beside it: {error}"
        ));
    }
    let how = if Some(path) == default.as_ref() {
        "It applies whenever no other policy is named."
    } else if path.ends_with(project::FILE) {
        "It applies in this project once you have read it and run `gofence policy trust`."
    } else {
        "Name it with --policy, or by its absolute path in GOFENCE_POLICY."
    };
    print(format!("Wrote {name}. {how}\n"))
}

/// Half a policy could lack its deny rules, so a failed write leaves no file.
fn create(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
        fs::create_dir_all(folder)?;
    }
    let mut file = fs::File::create_new(path)?;
    file.write_all(text.as_bytes())
        .inspect_err(|_| _ = fs::remove_file(path))
}
