//! What is known about tools, as static tables that cost nothing until a command is looked up.
//!
//! A tool's flags are one string. Each entry lists a flag's spellings and then, after `=`, what its
//! value is: `-o|--output=write`. A bare `=` is data, and a final `?` means that the value is
//! optional and so must be attached. A flag needs an entry if it takes a value, if a rule should
//! hold for its other spelling, or if its name is the start of another entry's. `--*` stands for
//! every long flag without one.

mod builders;
mod converters;
mod files;
pub(super) mod git;
mod runners;
mod services;
pub(super) mod synonyms;
mod text;
pub(crate) mod variables;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tool {
    /// Separated by spaces. A final `*` stands for a version.
    pub names: &'static str,
    pub operands: Operands,
    pub flags: &'static str,
    pub style: Style,
    /// Whether its flags end at the first operand.
    pub in_order: bool,
    /// Whether a long flag may be cut short.
    pub abbreviates: bool,
    /// The subcommands that have operands or flags of their own. The tool's flags hold there too.
    /// The name `*` stands for any word.
    pub verbs: &'static [Tool],
}

/// How a tool reads its flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    /// Letters in bundles, and words after two dashes.
    Gnu,
    /// Whole words after one dash or two.
    Words,
    /// Every argument is an operand.
    NoFlags,
}

/// What a tool does with its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operands {
    /// Any may be a path to read.
    Unknown,
    /// As unknown, and each is a subcommand of its own.
    Goals,
    Data,
    Read,
    /// Lists folders, and opens no file.
    List,
    Write,
    CreateFolder,
    Remove,
    /// Replaces each file, unless one of these flags is given.
    Replace(&'static str),
    /// Rewrites each file, but only with one of these flags; always, if there are none.
    Rewrite(&'static str),
    /// With one of these flags, or always, writes this file in the home folder.
    Configure(&'static str, &'static str),
    /// A new value for the machine, which rules see as the flag `--set`.
    Setting,
    /// A pattern or a filter, unless a flag gives that; then files to read.
    PatternThenRead,
    PatternThenList,
    ReadThenWrite,
    WriteThenRead,
    /// As unknown, and the last is an output if it is a path.
    OutputLast,
    /// A mode or an owner, then the files that get it.
    Own,
    Transfer(Transfer),
    Sed,
    Awk,
    Find,
    Git,
    Tar,
    Dd,
    Download,
    Database,
    /// A container or an image, then a command that runs there.
    Container,
    /// After so many operands, a command by which the wrapper is judged.
    Wrapper(usize),
    /// The same, but an entry that names the tool covers the command, as a launcher's does.
    Prefix(usize),
    /// A command, and the tool needs an allow rule as well.
    Privileged,
    Env,
    Xargs,
    /// The operands, joined, are a script.
    Watch,
    /// After so many operands, a command that the tool's allow rule covers.
    Launcher(usize),
    /// As a launcher, of a package's name and perhaps its version.
    Package,
    /// As a launcher, of the script that the operands make when joined.
    Joined,
    /// As a launcher, of one script in each operand.
    Scripts,
    Parallel,
    Shell(Dialect),
    /// A shell whose scripts cannot be judged.
    ForeignShell,
    Interpreter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transfer {
    Copy,
    Move,
    HardLink,
    SymbolicLink,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Bash,
    /// Whatever `sh` is here.
    Sh,
    Posix,
    /// Read as bash, which it only resembles; so it needs an allow rule as well.
    NearBash,
}

/// What a flag's value is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    NoValue,
    Data,
    /// Two words of data.
    Pair,
    Read,
    /// A name, then a file to read.
    NamedRead,
    Write,
    /// A file to write, then data.
    WriteFormat,
    /// A folder to write in.
    Folder,
    /// A file or a folder to write, which is judged only if the words tell where it is.
    Output,
    /// The folder that the operands go to.
    Into,
    /// The folder that the tool works in.
    Enter,
    /// Takes the place of the first operand.
    Main,
    /// The same, from a file.
    MainFile,
    /// A program that the tool runs.
    Program,
    Script,
    /// The words up to `;` are a command.
    Command,
    /// The rest is a module's command line.
    Module,
    /// No value: with this flag the tool only shows what it would do.
    DryRun,
}

const ROLES: [(&str, Role); 17] = [
    ("", Role::Data),
    ("pair", Role::Pair),
    ("read", Role::Read),
    ("named-read", Role::NamedRead),
    ("write", Role::Write),
    ("write-format", Role::WriteFormat),
    ("folder", Role::Folder),
    ("output", Role::Output),
    ("into", Role::Into),
    ("enter", Role::Enter),
    ("main", Role::Main),
    ("main-file", Role::MainFile),
    ("program", Role::Program),
    ("script", Role::Script),
    ("command", Role::Command),
    ("module", Role::Module),
    ("dry", Role::DryRun),
];

/// One entry of a tool's flags.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FlagEntry {
    /// Separated by `|`.
    pub names: &'static str,
    pub role: Role,
    pub optional: bool,
}

const fn tool(names: &'static str, operands: Operands, flags: &'static str) -> Tool {
    Tool {
        names,
        operands,
        flags,
        style: Style::Gnu,
        in_order: false,
        abbreviates: true,
        verbs: &[],
    }
}

/// A tool whose flags end where its command starts.
const fn runner(names: &'static str, operands: Operands, flags: &'static str) -> Tool {
    Tool {
        in_order: true,
        ..tool(names, operands, flags)
    }
}

/// A tool whose operands may be anything.
const fn plain(names: &'static str, flags: &'static str) -> Tool {
    tool(names, Operands::Unknown, flags)
}

const UNKNOWN_TOOL: Tool = tool("", Operands::Unknown, "");
const TABLES: [&[Tool]; 6] = [
    text::TOOLS,
    files::TOOLS,
    runners::TOOLS,
    builders::TOOLS,
    services::TOOLS,
    converters::TOOLS,
];

impl Tool {
    pub fn named(name: &str) -> Self {
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let is_named = |known: &str| known == name || known.strip_suffix('*') == Some(unversioned);
        let mut tools = TABLES
            .iter()
            .copied()
            .flatten()
            .filter(|tool| tool.names.contains(unversioned));
        tools
            .find(|tool| tool.names.split_ascii_whitespace().any(is_named))
            .copied()
            .unwrap_or(UNKNOWN_TOOL)
    }

    const fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    const fn unabbreviated(self) -> Self {
        Self {
            abbreviates: false,
            ..self
        }
    }

    const fn with(self, verbs: &'static [Tool]) -> Self {
        Self { verbs, ..self }
    }

    /// The entry for a flag as typed: by its name, or else by the long name that it abbreviates.
    pub fn flag(&self, typed: &str) -> Option<FlagEntry> {
        let find = |matches: &dyn Fn(&str) -> bool| {
            self.flags.split_ascii_whitespace().find(|entry| {
                let names = entry.split_once('=').map_or(*entry, |(names, _)| names);
                names.split('|').any(matches)
            })
        };
        let is_cut = |name: &str| name == "--*" || self.abbreviates && name.starts_with(typed);
        // Most look-ups are for flags that the tool does not list.
        if self.flags.contains(typed)
            && let Some(entry) = find(&|name| name == typed)
        {
            return FlagEntry::parse(entry);
        }
        if !typed.starts_with("--") {
            return None;
        }
        FlagEntry::parse(find(&is_cut)?)
    }
}

impl FlagEntry {
    pub fn takes_value(self) -> bool {
        !matches!(self.role, Role::NoValue | Role::DryRun)
    }

    fn parse(entry: &'static str) -> Option<Self> {
        let Some((names, role)) = entry.split_once('=') else {
            return Some(Self {
                names: entry,
                role: Role::NoValue,
                optional: false,
            });
        };
        let (_, found) = ROLES
            .iter()
            .find(|(name, _)| *name == role.trim_end_matches('?'))?;
        Some(Self {
            names,
            role: *found,
            optional: role.ends_with('?'),
        })
    }
}

/// Whether a space-separated list holds `word`.
pub(crate) fn lists(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_tables_are_well_formed() {
        let tools = TABLES.iter().copied().flatten();
        let subcommands = git::SUBCOMMANDS.iter().map(|subcommand| &subcommand.tool);
        let mut tables = vec![tools.collect::<Vec<_>>(), subcommands.collect()];
        while let Some(table) = tables.pop() {
            tables.extend(table.iter().map(|tool| tool.verbs.iter().collect()));
            let mut names = HashSet::new();
            for tool in table {
                tool.names
                    .split_whitespace()
                    .for_each(|name| assert!(names.insert(name), "{name} is listed twice"));
                let mut flags = HashSet::new();
                for entry in tool.flags.split_whitespace() {
                    let parsed = FlagEntry::parse(entry)
                        .unwrap_or_else(|| panic!("{}: {entry}", tool.names));
                    for flag in parsed.names.split('|') {
                        assert!(
                            flag.starts_with('-') && flags.insert(flag),
                            "{}: {flag}",
                            tool.names
                        );
                    }
                }
            }
        }
    }
}
