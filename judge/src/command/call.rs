//! A command's arguments, sorted into flags and operands as its tool would read them.

use std::path::Path;

use super::tools::{FlagEntry, Operands, Role, Style, Tool, lists};
use super::{Argument, git};

pub(crate) struct Call<'a> {
    /// The program's name, without its folder.
    pub name: &'a str,
    /// The subcommand's entry, if it has one.
    pub tool: Tool,
    /// The entries that lead to it.
    outer: Vec<Tool>,
    /// How many operands lead to it.
    pub verbs: usize,
    pub arguments: &'a [Argument],
    pub flags: Vec<Flag>,
    /// For git, the first is the subcommand.
    pub operands: Vec<Argument>,
    /// How many operands stand before `--`.
    pub separator: Option<usize>,
    pub git: Option<git::Context>,
}

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    /// One letter of a bundle, or a long name without its value.
    pub typed: String,
    pub entry: Option<FlagEntry>,
    pub values: Vec<Argument>,
    /// How many operands stand before it.
    pub position: usize,
}

impl Flag {
    pub fn implied(name: &str, entry: Option<FlagEntry>) -> Self {
        Self {
            typed: name.to_owned(),
            entry,
            values: Vec::new(),
            position: usize::MAX,
        }
    }

    pub fn role(&self) -> Role {
        self.entry.map_or(Role::NoValue, |entry| entry.role)
    }

    /// Whether the tables cannot tell if the next word is its value.
    pub fn may_take_next(&self) -> bool {
        self.entry.is_none() && self.values.is_empty()
    }

    /// Whether this is the flag `name`, in any spelling that the tool's entry lists.
    pub fn is(&self, name: &str) -> bool {
        let is_spelling = |entry: FlagEntry| entry.names.split('|').any(|known| known == name);
        self.typed == name || self.entry.is_some_and(is_spelling)
    }
}

impl<'a> Call<'a> {
    /// `folder` is where the command runs, if that is known.
    pub fn new(name: &'a str, arguments: &'a [Argument], folder: Option<&Path>) -> Self {
        let tool = Tool::named(name);
        let mut call = Self::read_as(tool, name, arguments);
        match (tool.operands, arguments) {
            (Operands::Git, _) => return git::refine(call, folder),
            // Without a dash, tar's first argument is a bundle whose values follow in order.
            (Operands::Tar, [bundle, rest @ ..]) if !bundle.text.starts_with('-') => {
                let words = dashed(&tool, bundle, rest);
                let spelt_out = Call::read_as(tool, name, &words);
                (call.flags, call.operands) = (spelt_out.flags, spelt_out.operands);
            }
            (Operands::Setting, _) => {
                // date's other operand is a format, and with `-j` it only converts.
                let is_new =
                    |word: &Argument| name != "date" || word.text.starts_with(char::is_numeric);
                if call.operands.iter().any(is_new) && !call.has("-j") {
                    call.flags.push(Flag::implied("--set", tool.flag("--set")));
                }
            }
            _ => {}
        }
        call
    }

    pub fn read_as(tool: Tool, name: &'a str, arguments: &'a [Argument]) -> Self {
        let mut call = Self {
            name,
            tool,
            outer: vec![],
            verbs: 0,
            arguments,
            flags: vec![],
            operands: vec![],
            separator: None,
            git: None,
        };
        let (mut rest, mut expects_verb) = (arguments, true);
        while let Some(argument) = rest.split_off_first() {
            let text = argument.text.as_str();
            let flags_ended = call.separator.is_some()
                || tool.style == Style::NoFlags
                || call.tool.in_order && call.operands.len() > call.verbs;
            // A shell turns an option off with `+`.
            let is_plus = matches!(tool.operands, Operands::Shell(_)) && text.starts_with('+');
            if flags_ended || text.len() < 2 || !(text.starts_with('-') || is_plus) {
                let is_typed = |verb: &&Tool| verb.names == "*" || lists(verb.names, text);
                let verbs = if expects_verb { call.tool.verbs } else { &[] };
                let verb = verbs.iter().find(is_typed);
                expects_verb &= verb.is_some() || call.may_skip(call.operands.len(), argument);
                call.operands.push(argument.clone());
                if let Some(verb) = verb {
                    call.outer.push(call.tool);
                    call.tool = Tool {
                        style: tool.style,
                        abbreviates: tool.abbreviates,
                        ..*verb
                    };
                    call.verbs = call.operands.len();
                }
            } else if text == "--" {
                call.separator = Some(call.operands.len());
            } else if text.starts_with("--") || tool.style == Style::Words {
                call.long_flag(argument, &mut rest);
            } else {
                call.bundle(argument, &mut rest);
            }
        }
        call
    }

    /// Whether the operand at this place may be a flag's value or a toolchain, and no subcommand.
    pub fn may_skip(&self, at: usize, operand: &Argument) -> bool {
        let before = self.flags.partition_point(|flag| flag.position <= at);
        let follows_flag = self.flags[..before]
            .last()
            .is_some_and(|flag| flag.position == at && flag.may_take_next());
        follows_flag && self.git.is_none() || operand.text.starts_with('+')
    }

    pub fn entry(&self, typed: &str) -> Option<FlagEntry> {
        let mut tools = [&self.tool].into_iter().chain(self.outer.iter().rev());
        tools.find_map(|tool| tool.flag(typed))
    }

    /// Whether the last word on it switches a dry run on.
    pub fn is_dry_run(&self) -> bool {
        let is_dry = |entry: FlagEntry| entry.role == Role::DryRun;
        let negates = |flag: &Flag| {
            let name = flag.typed.strip_prefix("--no-");
            name.and_then(|name| self.entry(&format!("--{name}")))
                .is_some_and(is_dry)
        };
        let is_on = |value: &Argument| lists("true client server", &value.text);
        let mut flags = self.flags.iter();
        let last = flags.rfind(|flag| flag.role() == Role::DryRun || negates(flag));
        // npm takes a switch's value from the next word too.
        last.is_some_and(|flag| {
            !negates(flag)
                && flag.values.iter().all(is_on)
                && self.operand(flag.position) != "false"
        })
    }

    fn long_flag(&mut self, argument: &Argument, rest: &mut &[Argument]) {
        let (mut typed, value) = argument.name_and_value();
        if self.tool.style == Style::Words && typed.starts_with("--") {
            typed = &typed[1..];
        }
        // A compiler takes `-o/path` too.
        let is_attached = typed
            .get(2..)
            .is_some_and(|path| path.starts_with(['/', '.']));
        if is_attached && self.tool.style == Style::Words && self.entry(&typed[..2]).is_some() {
            return self.bundle(argument, rest);
        }
        let attached = value.map(|value| argument.with(value));
        self.push_flag(typed.to_owned(), attached, rest);
    }

    fn bundle(&mut self, argument: &Argument, rest: &mut &[Argument]) {
        for (at, letter) in argument.text.char_indices().skip(1) {
            let typed = format!("-{letter}");
            let entry = self.entry(&typed);
            let after = &argument.text[at + letter.len_utf8()..];
            let takes_value = match entry {
                Some(entry) => entry.takes_value() || after.starts_with('='),
                None => after.starts_with(|next: char| !next.is_ascii_alphanumeric()),
            };
            if takes_value {
                // The parsers that take no abbreviations read `-n=x` as `-n x`.
                let after = after
                    .strip_prefix('=')
                    .filter(|_| !self.tool.abbreviates)
                    .unwrap_or(after);
                let attached = (!after.is_empty()).then(|| argument.with(after));
                return self.push_flag(typed, attached, rest);
            }
            self.flags.push(Flag {
                typed,
                entry,
                values: Vec::new(),
                position: self.operands.len(),
            });
        }
    }

    fn push_flag(&mut self, typed: String, attached: Option<Argument>, rest: &mut &[Argument]) {
        let entry = self.entry(&typed);
        let mut values = Vec::from_iter(attached);
        let required = entry.filter(|entry| !entry.optional);
        let (wanted, closer) = match required.map_or(Role::NoValue, |entry| entry.role) {
            Role::NoValue | Role::DryRun => (0, 0),
            Role::Pair | Role::NamedRead | Role::WriteFormat => {
                (2_usize.saturating_sub(values.len()), 0)
            }
            Role::Module => (rest.len(), 0),
            Role::Command => (command_length(rest), 1),
            _ => (1_usize.saturating_sub(values.len()), 0),
        };
        values.extend(rest.iter().take(wanted).cloned());
        *rest = rest.get(wanted + closer..).unwrap_or_default();
        self.flags.push(Flag {
            typed,
            entry,
            values,
            position: self.operands.len(),
        });
    }

    /// Whether it has one of these flags, which are separated by spaces.
    pub fn has(&self, names: &str) -> bool {
        self.flags_named(names).next().is_some()
    }

    pub fn flags_named(&self, names: &str) -> impl Iterator<Item = &Flag> {
        self.flags
            .iter()
            .filter(move |flag| names.split_ascii_whitespace().any(|name| flag.is(name)))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Argument> {
        self.flags_named(names).flat_map(|flag| &flag.values)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Flag> {
        self.flags.iter().filter(move |flag| flag.role() == role)
    }

    pub fn role_values(&self, role: Role) -> impl Iterator<Item = &Argument> {
        self.with_role(role).flat_map(|flag| &flag.values)
    }

    /// Empty if there is none.
    pub fn operand(&self, at: usize) -> &str {
        self.operands.get(at).map_or("", |operand| &operand.text)
    }

    /// The operands that the tool's entry describes: those after the subcommand.
    pub fn own_operands(&self) -> &[Argument] {
        &self.operands[self.verbs..]
    }
}

/// The number of words before `;`, or before the `+` of `{} +`.
fn command_length(words: &[Argument]) -> usize {
    let ends = |at: &usize| {
        words[*at].text == ";" || words[*at].text == "+" && *at > 0 && words[at - 1].text == "{}"
    };
    (0..words.len()).find(ends).unwrap_or(words.len())
}

fn dashed(tool: &Tool, bundle: &Argument, mut rest: &[Argument]) -> Vec<Argument> {
    let mut dashed = Vec::new();
    for flag in bundle.text.chars().map(|letter| format!("-{letter}")) {
        dashed.push(bundle.with(&flag));
        if tool.flag(&flag).is_some_and(FlagEntry::takes_value) {
            dashed.extend(rest.split_off_first().cloned());
        }
    }
    dashed.extend_from_slice(rest);
    dashed
}
