//! Puts one command to the two lists, and then each of its effects to the rules for that.

use std::cell::LazyCell;
use std::ops::Bound::{Included, Unbounded};

use super::paths::STAND_IN;
use super::{Judge, advice, refusals};
use crate::command::effects::{Effect, Run, Use, effects, work_tree_of};
use crate::command::families::{self, Scene};
use crate::command::git::setting_runs_program;
use crate::command::program::{Program, is_path};
use crate::command::tools::variables::{HAZARDS, Harm, INERT};
use crate::command::tools::{Dialect, Operands, lists};
use crate::command::{
    Allowance, Argument, Call, Check, CommandRule, Match, Rules, SOME_NAME, is_exact,
};
use crate::shell::state::{PARAMETERS, State};
use gofence_policy_core::wording::Wording;

/// What the blocklist refuses for this machine's sake, and is ordinary in a container.
const CONTAINED: &str =
    "apt apt-get aptitude apk yum dnf microdnf zypper pacman dpkg rpm sudo su runuser nohup setsid
    disown sed dd";

impl<'f> Judge<'f> {
    pub(in crate::shell) fn program(&mut self, argv: &[Argument], state: &State) {
        let Some((word, arguments)) = argv.split_first() else {
            return;
        };
        let name = word.text.rsplit('/').next().unwrap_or_default();
        if !word.is_placed() || !is_exact(name) {
            self.printed = None;
            return self.unknown_program(argv, state);
        }
        let search_path = self
            .scalar("PATH", state)
            .filter(|path| self.fence.start().search_path != **path);
        self.spend(search_path.as_ref().map_or(0, |path| path.len() * 4));
        let word = word.text.replace(SOME_NAME, STAND_IN);
        let folder = state.folder.as_deref();
        let program = Program::new(self.fence, &word, folder, search_path.as_deref());
        let call = Call::new(&program.name, arguments, folder);
        self.known_program(&program, argv, &call, state);
    }

    pub(super) fn known_program(
        &mut self,
        program: &Program,
        argv: &[Argument],
        call: &Call,
        state: &State,
    ) {
        let size = |word: &Argument| 10 + word.text.len() + word.shown().len();
        if !self.spend(100 + 30 * call.flags.len() + argv.iter().map(size).sum::<usize>()) {
            return;
        }
        let is_denied = self.is_denied(program, argv, call, |_| true)
            || self.is_in_family(argv, call, state, true);
        let allowance = Rules::new(self.fence, program, call).allowance();
        let rule = match allowance {
            Allowance::By(rule) => Some(rule),
            _ => None,
        };
        if !is_denied && rule.is_some_and(|rule| self.lacks_supervisor(call, rule)) {
            self.refuse(refusals::command_line(argv), refusals::UNSUPERVISED_EDIT);
        }
        self.record(argv, state.folder.as_deref(), rule);
        self.variables(call, rule, state);
        self.runs += 1;
        let runs = self.runs;
        let effects = effects(call);
        let wraps = effects.iter().any(|it| {
            matches!(
                it,
                Effect::Run(_) | Effect::Script(..) | Effect::ScriptFromInput
            )
        });
        self.within(covers_inner(call, rule), false, |judge| {
            judge.effects(effects, call, state)
        });
        let inner_is_judged = wraps && (self.runs > runs || !self.refused.is_empty());
        let is_covered =
            self.scope.launched || inner_is_judged && program.is_installed && is_wrapper(call);
        let needs_rule = !(is_denied || is_covered && matches!(allowance, Allowance::Unlisted));
        if rule.is_none() && needs_rule {
            let wording = advice::for_unlisted(self, program, call, &allowance);
            self.refuse(refusals::command_line(argv), wording);
        }
        self.note_output(program, call, state);
    }

    /// With no supervisor to ask, an inner `gofence edit` would load some other policy than this one.
    fn lacks_supervisor(&self, call: &Call, rule: &CommandRule) -> bool {
        call.name == "gofence"
            && call.operand(0) == "edit"
            && rule.origin.is_preset()
            && !rule.is_any()
            && !self.is_supervised()
    }

    /// Whether the two lists let these words run, at least once the user has been asked.
    pub(super) fn lists_allow(&self, name: &str, arguments: &[Argument]) -> bool {
        let (program, call) = (Program::builtin(name), Call::new(name, arguments, None));
        let rules = Rules::new(self.fence, &program, &call);
        let is_listed =
            matches!(rules.allowance(), Allowance::By(rule) if !self.lacks_supervisor(&call, rule));
        (is_listed || is_wrapper(&call) || self.fence.policy().interactive)
            && rules.denial(|_| true).is_none()
    }

    /// Judges what is launched, or in a container. Both hold for all that it starts in turn.
    fn within(&mut self, launched: bool, in_container: bool, judge: impl FnOnce(&mut Self)) {
        let outer = (self.scope.launched, self.in_container);
        self.scope.launched |= launched;
        self.in_container |= in_container;
        judge(self);
        (self.scope.launched, self.in_container) = outer;
    }

    fn is_denied(
        &mut self,
        program: &Program,
        argv: &[Argument],
        call: &Call,
        wanted: fn(&CommandRule) -> bool,
    ) -> bool {
        // In `pdm run format`, the name is a task's.
        let is_ordinary = self.in_container && lists(CONTAINED, call.name)
            || self.scope.launched && call.name == "format";
        let is_waived = |rule: &CommandRule| {
            self.in_container && rule.is_any() || is_ordinary && rule.origin.is_preset()
        };
        let rules = Rules::new(self.fence, program, call);
        let Some((rule, found)) = rules.denial(|rule| wanted(rule) && !is_waived(rule)) else {
            return false;
        };
        let wording = match found {
            Match::Yes => advice::for_denied(self, rule),
            _ => return !self.defer(refusals::command_line(argv), refusals::UNKNOWN_COMMAND),
        };
        self.refuse(refusals::command_line(argv), wording);
        true
    }

    /// `is_typed` is false for what a running program starts.
    fn is_in_family(
        &mut self,
        argv: &[Argument],
        call: &Call,
        state: &State,
        is_typed: bool,
    ) -> bool {
        let scene = Scene {
            fence: self.fence,
            folder: state.folder.as_deref(),
            input: self.input.destroys_data,
            in_container: self.in_container,
            is_typed,
        };
        // `service NAME` runs the script of that name.
        let service = argv[0].text.strip_prefix("/etc/init.d/");
        let words = service.map(|name| [&[Argument::new(name)], call.arguments].concat());
        let service = words.as_ref().map(|it| Call::new("service", it, None));
        let wording = match families::denial(service.as_ref().unwrap_or(call), &scene) {
            None => return false,
            Some((wording, Match::Yes)) => wording,
            Some(_) => return !self.defer(refusals::command_line(argv), refusals::UNKNOWN_COMMAND),
        };
        self.refuse(refusals::command_line(argv), wording);
        true
    }

    /// The user's deny rule on a script holds whoever reads it. A preset's rules name installed programs.
    fn run_file(&mut self, argv: &[Argument], state: &State) {
        let Some((file, arguments)) = argv.split_first().filter(|(file, _)| file.is_exact()) else {
            return;
        };
        let word = if is_path(&file.text) {
            file.text.clone()
        } else {
            format!("./{}", file.text)
        };
        let program = Program::for_deny_rules(&word, state.folder.as_deref());
        let call = Call::new(&program.name, arguments, state.folder.as_deref());
        if self.spend(200 + word.len()) {
            self.is_denied(&program, argv, &call, |rule| {
                !rule.is_any() && !rule.origin.is_preset()
            });
        }
    }

    /// For a program that an allowed command starts. What it starts in turn is seen when it does.
    pub(in crate::shell) fn descendant(&mut self, argv: &[Argument], state: &State) {
        let Some((word, arguments)) = argv.split_first() else {
            return;
        };
        let program = Program::for_deny_rules(&word.text, state.folder.as_deref());
        let call = Call::new(&program.name, arguments, state.folder.as_deref());
        if !self.is_denied(&program, argv, &call, |rule| !rule.is_about_spelling()) {
            self.is_in_family(argv, &call, state, false);
        }
        for effect in effects(&call) {
            match effect {
                Effect::Check(
                    check @ (Check::Upload | Check::LocalUpload | Check::DropDatabase),
                    _,
                ) => {
                    self.check(check, refusals::command_line(argv));
                }
                Effect::Path(Use::RemoveTree, tree) => _ = self.removes_root(&tree, state),
                Effect::RunFile(argv) => self.run_file(&argv, state),
                // What is launched may never start under its own name, or not on this machine.
                Effect::Run(run) if run.launched || self.in_container => {
                    self.scope.launched = true;
                    self.within(true, run.in_container, |judge| {
                        judge.nested(|judge| judge.descendant(&run.argv, state));
                    });
                }
                Effect::Script(text, _, parameters) => self.unseen_in(&text, parameters, state),
                _ => {}
            }
        }
    }

    /// Finds in a running shell's script the families' members that no later start will show: those
    /// in a container, and those that depend on a pipe. All else may be in a branch that is not taken.
    fn unseen_in(&mut self, script: &Argument, parameters: Vec<Argument>, state: &State) {
        let may_hold = match self.in_container {
            true => self.fence.policy().families().next().is_some(),
            false => families::may_depend_on_input(self.fence, &script.text),
        };
        if !may_hold {
            return;
        }
        let mut judge = Judge::new(self.fence, Default::default());
        (judge.in_container, judge.depth) = (self.in_container, self.depth);
        judge.inner_script(script, Dialect::Bash, parameters, state);
        let mut denials = judge.findings.denials;
        denials.retain(|denial| match self.in_container {
            true => denial.rule.starts_with("deniedCommands"),
            false => families::depends_on_input(&denial.rule),
        });
        denials.into_iter().for_each(|denial| self.deny(denial));
    }

    pub(super) fn effects(&mut self, effects: Vec<Effect>, call: &Call, state: &State) {
        let whole = LazyCell::new(|| {
            refusals::command_line(&[&[Argument::new(call.name)], call.arguments].concat())
        });
        let line = || whole.clone();
        let mut state = state.clone();
        for effect in effects.into_iter().chain(git_folders(call, &state)) {
            if !self.spend(10) {
                return;
            }
            match effect {
                Effect::Enter(folder) => self.enter(&folder, &mut state),
                Effect::Path(used, path) => self.argument(call.name, used, &path, &state),
                Effect::WriteHome(name) => {
                    let file = Argument::new(&self.home("", &state)).join(name);
                    self.path(Use::Write, &file, &state);
                }
                Effect::Transfer(transfer) => self.transfer(&transfer, &state),
                Effect::Run(run) => _ = self.nested(|judge| judge.run(run, state.clone())),
                Effect::RunFile(argv) => self.run_file(&argv, &state),
                Effect::Script(text, dialect, parameters) => {
                    self.inner_script(&text, dialect, parameters, &state)
                }
                Effect::ScriptFromInput if self.input.download => {
                    self.runs_download(line(), refusals::SCRIPT_ON_INPUT)
                }
                Effect::ScriptFromInput => {
                    if let Some((text, parameters)) = self.script_on_input(line(), call) {
                        self.inner_script(&text, Dialect::Bash, parameters, &state)
                    }
                }
                Effect::CodeFromInput if self.input.download => {
                    _ = self.check(Check::DownloadToShell, line())
                }
                Effect::SqlFromInput if self.input.destroys_data.database => {
                    _ = self.check(Check::DropDatabase, line())
                }
                Effect::CodeFromInput | Effect::SqlFromInput => {}
                Effect::Downloads => self.output.download = true,
                Effect::Opaque(reason) => _ = self.defer(line(), refusals::opaque(reason)),
                Effect::Check(Check::HiddenCommand, word) => {
                    let target = format!("{word} in {}", refusals::excerpt(&whole));
                    self.check(Check::HiddenCommand, target);
                }
                Effect::Check(check, _) => _ = self.check(check, line()),
            }
        }
    }

    /// Lifting the check says that downloads may run, although they cannot be judged.
    fn runs_download(&mut self, target: String, otherwise: Wording) {
        match self.fence.policy().check_rule(Check::DownloadToShell) {
            Some(rule) if rule.exception && !rule.is_any() => {}
            Some(rule) if !rule.exception => _ = self.check(Check::DownloadToShell, target),
            _ => self.refuse(target, otherwise),
        }
    }

    fn enter(&mut self, folder: &Argument, state: &mut State) {
        self.path(Use::List, folder, state);
        state.enter(folder);
    }

    fn run(&mut self, run: Run, mut state: State) {
        if let Some(folder) = &run.folder {
            self.enter(folder, &mut state);
        }
        if run.in_container {
            state.folder = None;
        }
        if run.clears_environment || run.in_container {
            state.variables = Default::default();
            state.options.without_environment = true;
        }
        for variable in &run.variables {
            let (name, value) = variable.name_and_value();
            self.set(name, Vec::from_iter(value.map(str::to_owned)), &mut state);
            self.export(name, &mut state);
        }
        self.within(run.launched, run.in_container, |judge| {
            judge.program(&run.argv, &state)
        });
    }

    fn inner_script(
        &mut self,
        text: &Argument,
        dialect: Dialect,
        parameters: Vec<Argument>,
        state: &State,
    ) {
        if !text.is_exact() {
            let target = refusals::excerpt(text.shown());
            if self.input.download {
                return self.runs_download(target, refusals::UNKNOWN_SCRIPT);
            }
            if !self.defer_code(&text.text, target, refusals::UNKNOWN_SCRIPT) {
                return;
            }
        }
        self.spend(state.size());
        let mut child = state.child();
        let mut parameters = parameters.into_iter().map(|word| word.text);
        if let Some(name) = parameters.next() {
            self.set("0", vec![name], &mut child);
        }
        self.set(PARAMETERS, parameters.collect(), &mut child);
        self.nested(|judge| judge.script(&text.text, dialect, child));
    }

    /// Refuses the variables that the script or program has set to make the tool run other code.
    fn variables(&mut self, call: &Call, rule: Option<&CommandRule>, state: &State) {
        let applies = |tools: &str| tools.is_empty() || lists(tools, call.name);
        for hazard in HAZARDS.iter().filter(|hazard| applies(hazard.tools)) {
            for pattern in hazard.names.split_ascii_whitespace() {
                let start = pattern.trim_end_matches('*');
                let is_meant =
                    |name: &str| name == pattern || pattern != start && name.starts_with(start);
                let onwards = (Included(start), Unbounded);
                let variables = state.variables.range::<str, _>(onwards);
                for (name, variable) in variables.take_while(|(it, _)| is_meant(it)) {
                    let value = variable.values.first();
                    let Some(value) = value.filter(|_| variable.exported && self.spend(1)) else {
                        continue;
                    };
                    let is_harmful = match hazard.harm {
                        Harm::Runs => true,
                        Harm::RunsUnlessInert => !INERT.contains(&value.as_str()),
                        Harm::GitSetting => setting_runs_program(value),
                        Harm::WidensRule => rule.is_some_and(|rule| !rule.is_any()),
                    };
                    if is_harmful && self.environment.get(name) != Some(value) {
                        self.check(Check::HiddenCommand, format!("the variable {name}"));
                    }
                }
            }
        }
    }
}

/// The folders that variables point a writing git to.
fn git_folders(call: &Call, state: &State) -> Vec<Effect> {
    if !call.git.as_ref().is_some_and(|git| git.writes) {
        return Vec::new();
    }
    let changed = |name| Some(Argument::new(name).with(state.variables.get(name)?.values.first()?));
    let repository = changed("GIT_DIR").as_ref().map(work_tree_of);
    let folders = repository.into_iter().chain(changed("GIT_WORK_TREE"));
    folders.map(|it| Effect::Path(Use::WriteIn, it)).collect()
}

/// Whether the tool's allow rule is enough for the commands and scripts that it is given.
fn covers_inner(call: &Call, rule: Option<&CommandRule>) -> bool {
    use Operands::*;
    match call.tool.operands {
        Prefix(_) => rule.is_some_and(|rule| !rule.is_any() && !rule.origin.is_preset()),
        Launcher(_) | Package | Joined | Scripts | Parallel | Unknown => call.git.is_none(),
        _ => false,
    }
}

/// Whether the tool does nothing but run another command, and so is judged by that alone.
fn is_wrapper(call: &Call) -> bool {
    use Operands::*;
    match call.tool.operands {
        Shell(dialect) => dialect != Dialect::NearBash,
        Wrapper(_) | Prefix(_) | Env | Xargs | Watch => true,
        _ => false,
    }
}
