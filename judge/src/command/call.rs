//! A command's arguments, sorted into flags and operands as its tool would read them.

use std::path::Path;

use super::tools::{FlagEntry, Operands, Role, Style, Tool};
use super::{Argument, git};

pub(crate) struct Call<'a> {
    /// The program's name, without its folder.
    pub name: &'a str,
    /// For git, the subcommand's entry.
    pub tool: Tool,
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
    pub fn implied(name: &str) -> Self {
        Self {
            typed: name.to_owned(),
            entry: None,
            values: Vec::new(),
            position: usize::MAX,
        }
    }

    pub fn role(&self) -> Role {
        self.entry.map_or(Role::NoValue, |entry| entry.role)
    }

    /// Whether this is the flag `name`, in any spelling that the tool's entry lists.
    pub fn is(&self, name: &str) -> bool {
        self.typed == name
            || self
                .entry
                .is_some_and(|entry| entry.names.split('|').any(|known| known == name))
    }
}

impl<'a> Call<'a> {
    /// `folder` is where the command runs, if that is known.
    pub fn new(name: &'a str, arguments: &'a [Argument], folder: Option<&Path>) -> Self {
        let tool = Tool::named(name);
        match tool.operands {
            Operands::Git => git::refine(Self::read_as(tool, name, arguments), folder),
            // Without a dash, tar's first argument is a bundle whose values follow in order.
            Operands::Tar
                if arguments
                    .first()
                    .is_some_and(|first| !first.text.starts_with('-')) =>
            {
                let Call {
                    flags, operands, ..
                } = Call::read_as(tool, name, &dashed(&tool, arguments));
                Self {
                    flags,
                    operands,
                    ..Self::read_as(tool, name, arguments)
                }
            }
            // A launcher's own flags may follow its subcommand.
            Operands::Launcher(verbs) if !verbs.is_empty() => Self::read_as(
                Tool {
                    style: Style::Gnu,
                    ..tool
                },
                name,
                arguments,
            ),
            _ => Self::read_as(tool, name, arguments),
        }
    }

    pub fn read_as(tool: Tool, name: &'a str, arguments: &'a [Argument]) -> Self {
        let mut call = Self {
            name,
            tool,
            arguments,
            flags: vec![],
            operands: vec![],
            separator: None,
            git: None,
        };
        let mut rest = arguments;
        while let Some(argument) = rest.split_off_first() {
            let text = argument.text.as_str();
            let flags_ended = call.separator.is_some()
                || tool.style == Style::NoFlags
                || tool.style == Style::InOrder && !call.operands.is_empty();
            // A shell turns an option off with `+`.
            let is_plus = matches!(tool.operands, Operands::Shell(_)) && text.starts_with('+');
            if flags_ended || text.len() < 2 || !(text.starts_with('-') || is_plus) {
                call.operands.push(argument.clone());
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

    fn long_flag(&mut self, argument: &Argument, rest: &mut &[Argument]) {
        let text = argument.text.as_str();
        let (mut typed, value) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(value)));
        if self.tool.style == Style::Words && typed.starts_with("--") {
            typed = &typed[1..];
        }
        self.push_flag(
            typed.to_owned(),
            value.map(|value| argument.with(value)),
            rest,
        );
    }

    fn bundle(&mut self, argument: &Argument, rest: &mut &[Argument]) {
        for (at, letter) in argument.text.char_indices().skip(1) {
            let typed = format!("-{letter}");
            let entry = self.tool.flag(&typed);
            let after = &argument.text[at + letter.len_utf8()..];
            let takes_value = match entry {
                Some(entry) => entry.role != Role::NoValue,
                None => after.starts_with(|next: char| !next.is_ascii_alphanumeric()),
            };
            if takes_value {
                return self.push_flag(
                    typed,
                    (!after.is_empty()).then(|| argument.with(after)),
                    rest,
                );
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
        let entry = self.tool.flag(&typed);
        let mut values = Vec::from_iter(attached);
        let (wanted, closer) = match entry
            .filter(|entry| !entry.optional)
            .map_or(Role::NoValue, |entry| entry.role)
        {
            Role::NoValue => (0, 0),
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

    /// The operands that the tool's entry describes: for git, those after the subcommand.
    pub fn own_operands(&self) -> &[Argument] {
        self.operands
            .get(usize::from(self.git.is_some())..)
            .unwrap_or_default()
    }
}

/// The number of words before `;`, or before the `+` of `{} +`.
fn command_length(words: &[Argument]) -> usize {
    let ends = |at: &usize| {
        words[*at].text == ";" || words[*at].text == "+" && *at > 0 && words[at - 1].text == "{}"
    };
    (0..words.len()).find(ends).unwrap_or(words.len())
}

fn dashed(tool: &Tool, mut arguments: &[Argument]) -> Vec<Argument> {
    let mut dashed = Vec::new();
    if let Some(bundle) = arguments.split_off_first() {
        for flag in bundle.text.chars().map(|letter| format!("-{letter}")) {
            let takes_value = tool
                .flag(&flag)
                .is_some_and(|entry| entry.role != Role::NoValue);
            dashed.push(bundle.with(flag));
            dashed.extend(
                takes_value
                    .then(|| arguments.split_off_first().cloned())
                    .flatten(),
            );
        }
    }
    dashed.extend_from_slice(arguments);
    dashed
}
