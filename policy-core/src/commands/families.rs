//! The families of effects on other systems, and the rules in `families/` that each name stands for.
//!
//! A policy holds only a family's name. The rules are text in the binary, split when first needed.
//! docs/effects.md gives their format.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// Makes [`Family`] from a row for each: its name, which is also its file's, and what its commands do.
macro_rules! families {
    ($($variant:ident: $name:literal, $does:literal;)*) => {
        /// Compiled policies hold these by number, so a new one goes last.
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Family { $($variant),* }

        impl Family {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// With its `@`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => concat!("@", $name)),* }
            }

            /// A clause, for a denial.
            pub fn reason(self) -> &'static str {
                match self { $(Self::$variant => concat!("it ", $does, ", which cannot be undone")),* }
            }

            /// A noun phrase, for a model's prompt.
            pub fn brief(self) -> &'static str {
                match self { $(Self::$variant => concat!("what ", $does)),* }
            }

            fn text(self) -> &'static str {
                match self { $(Self::$variant => include_str!(concat!("../../families/", $name, ".txt"))),* }
            }
        }
    };
}

families! {
    Database: "database", "destroys a database's data";
    Infrastructure: "infrastructure", "changes live infrastructure";
    CloudDelete: "cloud-delete", "deletes or stops cloud resources";
    Deploy: "deploy", "deploys";
    Containers: "containers", "destroys containers' data";
    CodeHost: "code-host", "merges or deletes on a code host";
    HttpDelete: "http-delete", "asks another machine to delete something";
    Publish: "publish", "publishes";
    Machine: "machine", "changes the machine's services or settings";
    PrintToken: "print-token", "reveals a credential";
}

impl Family {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.name() == name)
    }

    pub fn rules(self) -> &'static [FamilyRule] {
        static RULES: [OnceLock<Vec<FamilyRule>>; Family::ALL.len()] =
            [const { OnceLock::new() }; Family::ALL.len()];
        RULES[self as usize].get_or_init(|| split(self.text()))
    }

    /// The rules that name this program.
    pub fn rules_for(self, program: &str) -> impl Iterator<Item = &'static FamilyRule> {
        let (rules, bit) = (self.rules().iter(), bit_of(program));
        rules.filter(move |rule| rule.bits & bit != 0 && rule.is_one_tool(program, program))
    }
}

#[derive(Debug)]
pub struct FamilyRule {
    /// Tools are separated by `|`, and the names of one tool by `=`.
    pub programs: &'static str,
    /// The operands and flags that follow, separated by spaces.
    pub words: &'static str,
    /// The text from the rule's first indented line to the end of the file.
    onwards: &'static str,
    /// [`bit_of`] each program. Every rule is tried on every command, and this rules out nearly all.
    bits: u128,
}

impl FamilyRule {
    pub fn is_one_tool(&self, a: &str, b: &str) -> bool {
        let is_named = |tool: &str, program| tool.split('=').any(|name| name == program);
        let mut tools = self.programs.split('|');
        tools.any(|tool| is_named(tool, a) && is_named(tool, b))
    }

    /// The indented lines, each as its first word and the rest.
    pub fn lines(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let lines = self.onwards.lines().map_while(|it| it.strip_prefix("  "));
        lines.map(|line| line.split_once(' ').unwrap_or((line, "")))
    }

    pub fn values(&self, key: &str) -> impl Iterator<Item = &'static str> {
        self.lines()
            .filter_map(move |(name, value)| (name == key).then_some(value))
    }
}

fn bit_of(name: &str) -> u128 {
    let hash = name
        .bytes()
        .fold(0, |hash, byte| (hash * 31 + u32::from(byte)) % 127);
    1 << hash
}

fn split(mut text: &'static str) -> Vec<FamilyRule> {
    let mut rules = Vec::new();
    while let Some((line, onwards)) = text.split_once('\n') {
        if !line.is_empty() && !line.starts_with([' ', '#']) {
            let (programs, words) = line.split_once(' ').unwrap_or((line, ""));
            let names = programs.split(['|', '=']);
            rules.push(FamilyRule {
                bits: names.fold(0, |bits, name| bits | bit_of(name)),
                programs,
                words,
                onwards,
            });
        }
        text = onwards;
    }
    rules
}
