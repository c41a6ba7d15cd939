//! One entry of `allowedCommands` or `deniedCommands`.

mod families;

pub use families::{Family, FamilyRule};

use serde::{Deserialize, Serialize};

use crate::{PatternError, Policy, Rule};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandPattern(pub Shape);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    /// `*`
    Any,
    Check(Check),
    Words(Words),
    Family(Family),
}

/// `git restore --staged:--worktree|-p`. Each string holds alternatives, separated by `|`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub program: String,
    /// The words after the program. One that starts with `-` is a flag that must be there.
    pub words: Vec<String>,
    /// The flags after the colon, which both lists refuse. May be empty.
    pub refused_flags: String,
}

/// A kind of accident that leading words cannot express, written as `@name`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Check {
    ChmodOutside,
    DeviceWrite,
    DownloadToShell,
    DropDatabase,
    ForkBomb,
    HiddenCommand,
    RmRoot,
    Upload,
    /// The uploads that stay on this machine. An entry for `Upload` is one for these too.
    LocalUpload,
}

const CHECKS: [(&str, Check); 9] = [
    ("@chmod-outside", Check::ChmodOutside),
    ("@device-write", Check::DeviceWrite),
    ("@download-to-shell", Check::DownloadToShell),
    ("@drop-database", Check::DropDatabase),
    ("@fork-bomb", Check::ForkBomb),
    ("@hidden-command", Check::HiddenCommand),
    ("@local-upload", Check::LocalUpload),
    ("@rm-root", Check::RmRoot),
    ("@upload", Check::Upload),
];

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let shape = match text.trim() {
            "*" => Shape::Any,
            name if name.starts_with('@') => named(name)?,
            text => Shape::Words(words(text).map_err(|problem| PatternError(problem.into()))?),
        };
        Ok(Self(shape))
    }

    /// Whether this is an `@name`, which means something only in `deniedCommands`.
    pub fn is_check(&self) -> bool {
        matches!(self.0, Shape::Check(_) | Shape::Family(_))
    }

    /// Whether some command may match both. An exception that overlaps no earlier entry does nothing.
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = |a: &String, b: &String| {
            let differ =
                |a: &str, b: &str| a != b && ![a, b].iter().any(|word| word.contains(['*', '/']));
            a.starts_with('-')
                || b.starts_with('-')
                || a.split('|').any(|a| b.split('|').any(|b| !differ(a, b)))
        };
        match (&self.0, &other.0) {
            (Shape::Any, _) | (_, Shape::Any) => true,
            (Shape::Words(a), Shape::Words(b)) => {
                meet(&a.program, &b.program)
                    && a.words.iter().zip(&b.words).all(|(a, b)| meet(a, b))
            }
            (Shape::Family(family), Shape::Words(words))
            | (Shape::Words(words), Shape::Family(family)) => {
                let mut names = words.tails().map(|(name, _)| name);
                names.any(|name| family.rules_for(name).next().is_some())
            }
            (Shape::Check(Check::Upload), Shape::Check(Check::LocalUpload))
            | (Shape::Check(Check::LocalUpload), Shape::Check(Check::Upload)) => true,
            (a, b) => a == b,
        }
    }
}

impl Words {
    /// Each word that may name a program, as `prisma` does after `npx`, with the words after it.
    pub fn tails(&self) -> impl Iterator<Item = (&str, &[String])> {
        let all = [&self.program].into_iter().chain(&self.words).enumerate();
        all.flat_map(move |(at, word)| {
            let names = word.split('|').filter_map(|it| it.rsplit('/').next());
            names.map(move |name| (name, &self.words[at..]))
        })
    }
}

pub type CommandRule = Rule<CommandPattern>;

impl CommandRule {
    pub fn is_any(&self) -> bool {
        self.pattern.0 == Shape::Any
    }

    /// `sed -i` is refused to steer a model to a better tool, not because a build may not use it.
    pub fn is_about_spelling(&self) -> bool {
        let Shape::Words(pattern) = &self.pattern.0 else {
            return false;
        };
        let mut flags = pattern
            .words
            .iter()
            .chain([&pattern.refused_flags])
            .flat_map(|word| word.split('|'));
        pattern.program.split('|').any(|name| name == "sed")
            && flags.any(|flag| ["-i", "--in-place"].contains(&flag))
    }
}

impl Policy {
    /// The entry that turns a check on, or the exception that lifts it.
    pub fn check_rule(&self, check: Check) -> Option<&CommandRule> {
        let decides = |rule: &&CommandRule| match rule.pattern.0 {
            Shape::Check(Check::Upload) if check == Check::LocalUpload => true,
            Shape::Check(own) => own == check,
            _ => rule.exception && rule.is_any(),
        };
        self.denied_commands.iter().rev().find(decides)
    }

    /// Each family in force, with its entry and the entries after that, which may lift a part of it.
    pub fn families(&self) -> impl Iterator<Item = (Family, &CommandRule, &[CommandRule])> {
        let rules = self.denied_commands.iter().enumerate();
        rules.filter_map(|(at, rule)| {
            let Shape::Family(family) = rule.pattern.0 else {
                return None;
            };
            let later = &self.denied_commands[at + 1..];
            let replaces =
                |it: &CommandRule| it.pattern == rule.pattern || it.exception && it.is_any();
            (!rule.exception && !later.iter().any(replaces)).then_some((family, rule, later))
        })
    }

    /// The allow entries that name this program and have further words.
    pub fn allowed_forms(&self, name: &str) -> impl Iterator<Item = (&CommandRule, &[String])> {
        let rules = self.allowed_commands.iter().filter(|rule| !rule.exception);
        rules.filter_map(move |rule| match &rule.pattern.0 {
            Shape::Words(pattern) if pattern.program.split('|').any(|program| program == name) => {
                Some((rule, pattern.words.as_slice()))
            }
            _ => None,
        })
    }
}

fn named(name: &str) -> Result<Shape, PatternError> {
    let check = CHECKS.iter().find(|(known, _)| *known == name);
    let shape = check.map(|(_, check)| Shape::Check(*check));
    shape
        .or(Family::named(name).map(Shape::Family))
        .ok_or_else(|| {
            let families = Vec::from_iter(Family::ALL.iter().map(|it| it.name()));
            PatternError(format!(
                "no check has this name; they are {}, and the families {}",
                CHECKS.map(|(name, _)| name).join(", "),
                families.join(", ")
            ))
        })
}

fn words(text: &str) -> Result<Words, &'static str> {
    let colon = text
        .match_indices(':')
        .map(|(at, _)| at)
        .find(|at| text[at + 1..].trim_start().starts_with('-'));
    let (leading, flags) = colon.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
    let flags: Vec<&str> = flags.split('|').map(str::trim).collect();
    if colon.is_some()
        && flags
            .iter()
            .any(|flag| !flag.starts_with('-') || flag.contains([' ', ',']))
    {
        return Err("after the colon, write flags separated by `|`, as in `find:-exec|-delete`");
    }
    if leading.ends_with(":*") || (leading.ends_with(':') && leading != ":") {
        return Err(
            "write the leading words alone, as in `git log`; any arguments may follow them",
        );
    }
    let mut words = split(leading)?;
    if words
        .first()
        .is_some_and(|program| program.starts_with('^'))
        || words.iter().any(|word| is_regex(word))
    {
        return Err(
            "an entry is no regular expression; write the leading words, with `*` for any text within a word",
        );
    }
    if words.first().is_some_and(|program| {
        program
            .split('/')
            .next()
            .is_some_and(|name| name.contains('('))
    }) {
        return Err(
            "write the leading words alone, as in `git log`, with no `Bash(…)` around them",
        );
    }
    // Any arguments may follow already, and a deny rule must hold without them too.
    while words.len() > 1 && words.last().is_some_and(|word| word == "*") {
        words.pop();
    }
    if words
        .iter()
        .any(|word| word.split('|').any(str::is_empty) || matches!(word.as_str(), "&&" | ">" | "&"))
    {
        return Err(
            "an entry is one command's leading words; write alternatives without spaces, as in `git add|commit`",
        );
    }
    if words.first().is_none_or(|program| program.starts_with('-')) {
        return Err("start with a program's name, as in `git status`");
    }
    Ok(Words {
        program: words.remove(0),
        words,
        refused_flags: flags.join("|"),
    })
}

fn is_regex(word: &str) -> bool {
    word == ".*"
        || word.ends_with(".*$")
        || [r"\s+", r"\s*"].iter().any(|space| word.contains(space))
}

/// Splits at white space outside quotes.
fn split(text: &str) -> Result<Vec<String>, &'static str> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    for c in text.chars().chain([' ']) {
        match quote {
            Some(open) if c == open => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            None if c.is_whitespace() => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)))
            }
            _ => word.push(c),
        }
    }
    if quote.is_some() {
        Err("a quote is never closed")
    } else {
        Ok(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> CommandPattern {
        CommandPattern::parse(text).unwrap()
    }

    #[test]
    fn forms_that_people_type_read_alike() {
        assert_eq!(
            parsed(" find : -exec | -delete "),
            parsed("find:-exec|-delete")
        );
        assert_eq!(parsed("git  push *"), parsed("git push"));
        assert_eq!(parsed("'git' \"push\""), parsed("git push"));
        let Shape::Words(words) = parsed("npm run test:unit").0 else {
            panic!("not words")
        };
        assert_eq!(
            (words.words, words.refused_flags),
            (vec!["run".into(), "test:unit".into()], String::new())
        );
    }

    #[test]
    fn an_entry_that_could_never_match_is_an_error() {
        for text in [
            "",
            "-rf",
            "curl | sh",
            "a && b",
            "git push:*",
            "find:-a|b",
            "find:-a, -b",
            "@uplod",
            "a 'b",
        ] {
            assert!(CommandPattern::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn another_tools_notation_is_an_error() {
        for text in [
            "Bash(rm:*)",
            "Bash(git push *)",
            "^rm.*",
            "rm .*",
            r"git\s+push",
            "git push.*$",
        ] {
            assert!(CommandPattern::parse(text).is_err(), "{text}");
        }
        for text in ["mkfs.*", "'./tools (old)/run'", "git diff HEAD^"] {
            parsed(text);
        }
    }

    #[test]
    fn overlap_follows_the_leading_words() {
        assert!(parsed("git push origin").overlaps(&parsed("git push|send-pack")));
        assert!(parsed("mkfs.ext4").overlaps(&parsed("mkfs.*")));
        assert!(!parsed("git pull").overlaps(&parsed("git push")));
        assert!(!parsed("@upload").overlaps(&parsed("@rm-root")));
    }
}
