//! A policy in the making, and what each key of a file does to it.

use std::path::{Path, PathBuf};

use super::chain::Layer;
use super::entry::{self, Entry, List};
use super::tree::{Fault, Field, Value};
use super::{expand, keys, mistaken, units, values};
use gofence_policy_core::{
    Audit, AuditDetail, Confinement, ImportAction, ImportPattern, Mode, Policy, Rule, UndoMode,
    wildcard,
};

const MAX_RULES: usize = 100_000;
/// Braces and shared reasons make rules larger than their text.
const MAX_RULE_BYTES: usize = 96 << 20;
const BYTES_PER_CHARACTER: usize = 4;
const BYTES_PER_NAME: usize = 64;

#[derive(Default)]
pub(super) struct Draft {
    pub policy: Policy,
    pub warnings: Vec<String>,
    /// The files in force, and the approver.
    pub files: Vec<PathBuf>,
    /// Whether a file set `limits.timeout`, and not a preset.
    pub has_own_timeout: bool,
    /// Kept apart from the log's file, since either may be inherited without the other.
    audit_detail: AuditDetail,
    rules: usize,
    rule_bytes: usize,
}

impl Draft {
    pub fn apply(&mut self, layer: &Layer) -> Result<(), Fault> {
        // `allowNetwork` goes first: it drops inherited hosts, not the file's own.
        let (network, rest): (Vec<_>, Vec<_>) = values::checked(&layer.fields, keys::POLICY)?
            .partition(|field| &*field.key == "allowNetwork");
        network
            .into_iter()
            .chain(rest)
            .try_for_each(|field| self.set(field, layer))?;
        let is_lost = |field: &&Field| field.overridden && field.key.starts_with("denied");
        for field in layer.fields.iter().filter(is_lost) {
            let message = format!(
                "these {0} have no effect, because `<<` lets another `{0}` replace them. To add to a list, use `extends`",
                field.key
            );
            self.warn(layer, field.line, &message);
        }
        Ok(())
    }

    fn warn(&mut self, layer: &Layer, line: u32, message: &str) {
        self.warnings.push(layer.explain(Fault::at(line, message)));
    }

    fn set(&mut self, field: &Field, layer: &Layer) -> Result<(), Fault> {
        let policy = &mut self.policy;
        match &*field.key {
            "extends" => {}
            "enabled" => policy.disabled = !values::switch(field)?,
            "mode" => {
                policy.mode = values::choice(field, keys::MODES, &[Mode::Enforce, Mode::Audit])?
            }
            "workspace" if values::text(field)? == keys::GIT_ROOT => self.set_workspace(None),
            "workspace" => self.set_workspace(Some(path(field, layer)?)),
            "allowDotenv" => policy.allow_dotenv = values::switch(field)?,
            "allowToolCredentials" => policy.allow_tool_credentials = values::switch(field)?,
            "allowUnknownTargets" => policy.allow_unknown_targets = values::switch(field)?,
            "allowSignals" => policy.allow_signals = values::switch(field)?,
            "allowNetwork" => self.set_network(values::switch(field)?),
            "fetchModules" => policy.fetch_modules = values::switch(field)?,
            "interactive" => policy.interactive = values::switch(field)?,
            "confinement" => {
                let meanings = [Confinement::Auto, Confinement::Require, Confinement::Off];
                policy.confinement = values::choice(field, keys::CONFINEMENTS, &meanings)?;
            }
            "imports" => self.add_imports(field, layer)?,
            "approver" => self.set_approver(field, layer)?,
            "limits" => self.set_limits(field, layer)?,
            "audit" => self.set_audit(field, layer)?,
            "undo" => self.set_undo(field, layer)?,
            "temp" => self.set_temp(field)?,
            "jobs" => self.set_jobs(field)?,
            key => {
                let list = List::named(key)
                    .ok_or_else(|| Fault::at(field.line, keys::unknown(key, keys::POLICY)))?;
                self.add_rules(list, field, layer)?;
            }
        }
        Ok(())
    }

    /// `None` is the git root.
    pub fn set_workspace(&mut self, folder: Option<PathBuf>) {
        self.policy.workspace_is_git_root = folder.is_none();
        self.policy.workspace = folder.map(Into::into);
    }

    /// "Any host" leaves a use only for unix sockets' entries; `false` drops all.
    pub fn set_network(&mut self, allowed: bool) {
        self.policy.allow_network = allowed;
        self.policy
            .allowed_hosts
            .retain(|rule| allowed && is_socket(&rule.text));
    }

    fn add_rules(&mut self, list: List, field: &Field, layer: &Layer) -> Result<(), Fault> {
        let is_empty = values::items(&field.node).is_empty();
        if list == List::AllowedHosts && self.policy.allow_network {
            let moot = || {
                let message = "allowedHosts only adds hosts, and `allowNetwork` is true (here or in the extended \
                               policy), which allows them all. Set `allowNetwork: false`";
                Fault::at(field.line, message)
            };
            if is_empty {
                return Err(moot());
            }
            entry::for_each(field, &mut |entry| {
                if is_socket(entry.text) {
                    Ok(())
                } else {
                    Err(moot())
                }
            })?;
        }
        if is_empty && list.len(&self.policy) > 0 && !layer.is_preset() {
            let message = format!(
                "an empty `{0}` changes nothing: the inherited entries stay. To clear them, write `{0}: [\"!*\"]`",
                field.key
            );
            self.warn(layer, field.line, &message);
        }
        let mut is_first = true;
        entry::for_each(field, &mut |entry| {
            if !std::mem::take(&mut is_first) && entry.text == "!*" && list.len(&self.policy) > 0 {
                let message = format!(
                    "\"!*\" also clears the entries above it in this `{}`. Put it first",
                    field.key
                );
                self.warn(layer, entry.line, &message);
            }
            if layer.is_preset() && !names_absolute_path(entry.text) {
                return Ok(());
            }
            let fault = |cause| Fault::at(entry.line, format!("{}: {cause}", field.key));
            if !layer.is_preset() {
                self.count(entry)
                    .map_err(|cause| Fault::at(entry.line, cause))?;
                let warning = mistaken::warning(list, entry.text);
                self.warnings
                    .extend(warning.map(|cause| layer.explain(fault(cause))));
            }
            list.add(&mut self.policy, entry, layer.origin(entry.line))
                .map_err(fault)
        })
    }

    /// Holds the policy to its size, before `entry` takes any memory.
    fn count(&mut self, entry: &Entry) -> Result<(), String> {
        let text = entry.text;
        if text.len() > entry::MAX_LENGTH {
            return Err(format!("`{text}`: it is too long for one entry"));
        }
        let forms = if text.contains('{') {
            wildcard::expand_braces(text).map_or(1, |forms| forms.len())
        } else {
            1
        };
        let names = text.bytes().filter(|byte| b"/ ".contains(byte)).count();
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        let explanation = length(&entry.reason) + length(&entry.hint);
        self.rules += forms;
        self.rule_bytes +=
            forms * (BYTES_PER_CHARACTER * text.len() + BYTES_PER_NAME * names) + explanation;
        let cause = match (self.rules > MAX_RULES, self.rule_bytes > MAX_RULE_BYTES) {
            (true, _) => "the policy has more than 100,000 rules",
            (_, true) => "the policy's rules are too large once written out",
            _ => return Ok(()),
        };
        Err(format!(
            "{cause}. Use folders and wildcards in place of long lists"
        ))
    }

    fn add_imports(&mut self, field: &Field, layer: &Layer) -> Result<(), Fault> {
        let fields = values::fields(field, "{unsafe: deny, reflect: allow}")?;
        for field in fields.iter().filter(|field| !field.overridden) {
            let meanings = [ImportAction::Deny, ImportAction::Warn, ImportAction::Allow];
            let action = values::choice(field, keys::IMPORT_VERDICTS, &meanings)?;
            let fault =
                |cause: &str| Fault::at(field.line, format!("imports: `{}`: {cause}", field.key));
            if field.key.starts_with('!') {
                return Err(fault("there is no `!` here. Give the import path `allow`"));
            }
            if !layer.is_preset() {
                self.count(&Entry::of(&field.key))
                    .map_err(|cause| Fault::at(field.line, cause))?;
            }
            if let Some(cause) = mistaken::import_warning(&field.key) {
                self.warn(layer, field.line, &format!("imports: {cause}"));
            }
            let pattern =
                ImportPattern::parse(&field.key, action).map_err(|error| fault(&error.0))?;
            let rule = Rule::new(pattern, &*field.key, layer.origin(field.line));
            self.policy.imports.push(rule);
        }
        Ok(())
    }

    fn set_approver(&mut self, field: &Field, layer: &Layer) -> Result<(), Fault> {
        let fault = |cause| Fault::at(field.line, format!("approver: {cause}"));
        let mut words = Vec::new();
        for item in values::items(&field.node) {
            let word = match &item.value {
                Value::Quoted(word) if !words.is_empty() => word,
                _ => values::node_text(item, "approver")?,
            };
            words.push(word.to_owned());
        }
        if let Some(program) = words.first_mut() {
            let mut path = expand::path(program).map_err(fault)?;
            // A relative program must not be looked for in the workspace, where it could be replaced.
            if path.components().count() > 1 {
                path = absolute(layer, &path);
                self.files.push(path.clone());
            }
            if program.contains(' ')
                && !matches!(field.node.value, Value::List(_))
                && !path.is_file()
            {
                return Err(fault(
                    "write the program and its arguments as a list, as in `[my-ui, --ask]`".into(),
                ));
            }
            *program = path
                .into_os_string()
                .into_string()
                .map_err(|_| fault("its path is not UTF-8".into()))?;
        }
        self.policy.approver = words;
        Ok(())
    }

    fn set_limits(&mut self, field: &Field, layer: &Layer) -> Result<(), Fault> {
        let limits = &mut self.policy.limits;
        for field in values::checked(values::fields(field, "{timeout: 30s}")?, keys::LIMITS)? {
            match &*field.key {
                "timeout" => {
                    limits.timeout = values::amount(field, units::duration)?;
                    self.has_own_timeout = !layer.is_preset();
                }
                "maxOutput" => limits.max_output = values::amount(field, units::size)?,
                "maxProcesses" => limits.max_processes = values::amount(field, units::count)?,
                "maxMemory" => limits.max_memory = values::amount(field, units::size)?,
                "maxCommandLength" => {
                    limits.max_command_length = values::amount(field, units::count)?
                }
                key => return Err(Fault::at(field.line, keys::unknown(key, keys::LIMITS))),
            }
        }
        Ok(())
    }

    fn set_undo(&mut self, field: &Field, layer: &Layer) -> Result<(), Fault> {
        if values::text(field).is_ok_and(|text| values::as_switch(text) == Some(false)) {
            self.policy.undo.mode = UndoMode::Off;
            return Ok(());
        }
        for field in values::checked(values::fields(field, "{mode: auto}")?, keys::UNDO)? {
            let undo = &mut self.policy.undo;
            match &*field.key {
                "mode" => {
                    let meanings = [UndoMode::Auto, UndoMode::Require, UndoMode::Off];
                    undo.mode = values::choice(field, keys::UNDO_MODES, &meanings)?;
                }
                "skipPaths" => self.add_rules(List::SkipPaths, field, layer)?,
                "keep" => undo.keep = values::amount(field, units::age)?,
                "maxSize" => undo.max_size = values::amount(field, units::size)?,
                "announce" => undo.announce = values::switch(field)?,
                "maxFileSize" => undo.max_file_size = values::amount(field, units::size)?,
                key => return Err(Fault::at(field.line, keys::unknown(key, keys::UNDO))),
            }
        }
        Ok(())
    }

    fn set_temp(&mut self, field: &Field) -> Result<(), Fault> {
        let temp = &mut self.policy.temp;
        for field in values::checked(values::fields(field, "{lasting: true}")?, keys::TEMP)? {
            match &*field.key {
                "lasting" => temp.lasting = values::switch(field)?,
                "allowNewNames" => temp.allow_new_names = values::switch(field)?,
                key => return Err(Fault::at(field.line, keys::unknown(key, keys::TEMP))),
            }
        }
        Ok(())
    }

    fn set_jobs(&mut self, field: &Field) -> Result<(), Fault> {
        let jobs = &mut self.policy.jobs;
        for field in values::checked(values::fields(field, "{enabled: true}")?, keys::JOBS)? {
            match &*field.key {
                "enabled" => jobs.enabled = values::switch(field)?,
                "lifetime" => jobs.lifetime = values::amount(field, units::age)?,
                "maxLog" => jobs.max_log = values::amount(field, units::size)?,
                key => return Err(Fault::at(field.line, keys::unknown(key, keys::JOBS))),
            }
        }
        Ok(())
    }

    fn set_audit(&mut self, field: &Field, layer: &Layer) -> Result<(), Fault> {
        let is_off = |field| {
            values::text(field)
                .is_ok_and(|text| text == "none" || values::as_switch(text) == Some(false))
        };
        if is_off(field) {
            self.policy.audit = None;
            return Ok(());
        }
        let mut file = self.policy.audit.take().map(|audit| audit.file);
        let mut detail_line = None;
        let fields = values::fields(field, "{file: ~/gofence.jsonl}")?;
        for field in values::checked(fields, keys::AUDIT)? {
            match &*field.key {
                "file" if is_off(field) => file = None,
                "file" => file = Some(path(field, layer)?.into()),
                _ => {
                    let meanings = [AuditDetail::Patterns, AuditDetail::Full];
                    self.audit_detail = values::choice(field, keys::DETAILS, &meanings)?;
                    detail_line = Some(field.line);
                }
            }
        }
        if let (None, Some(line)) = (&file, detail_line) {
            self.warn(layer, line, "nothing is logged until `audit` has a `file`");
        }
        self.policy.audit = file.map(|file| Audit {
            file,
            detail: self.audit_detail,
        });
        Ok(())
    }
}

fn is_socket(entry: &str) -> bool {
    entry::split_exception(entry).1.starts_with("unix:")
}

/// False for a preset's entry such as `${GOCACHE}` unless the variable holds an absolute path.
fn names_absolute_path(entry: &str) -> bool {
    let variable = entry
        .strip_prefix("${")
        .and_then(|rest| rest.split_once('}'));
    variable.is_none_or(|(name, _)| {
        std::env::var(name).is_ok_and(|value| Path::new(&value).is_absolute())
    })
}

fn path(field: &Field, layer: &Layer) -> Result<PathBuf, Fault> {
    let path = expand::path(values::text(field)?)
        .map_err(|cause| Fault::at(field.line, format!("{}: {cause}", field.key)))?;
    Ok(absolute(layer, &path))
}

fn absolute(layer: &Layer, path: &Path) -> PathBuf {
    layer.folder().join(path).components().collect()
}
