//! Which tools have subcommands, and those that a tool knows by several names.

use super::lists;
use crate::command::{Argument, Call};

/// Programs whose first operand says what they do.
const WITH_SUBCOMMANDS: &str =
    "aws az bun bundle cargo deno docker dotnet gcloud gem gh git go helm
    kubectl make npm pip pip3 pnpm poetry terraform uv yarn";

/// The word of `argv` that says what its program is to do, if it has subcommands.
pub fn subcommand(argv: &[String]) -> Option<String> {
    let (name, words) = argv
        .split_first()
        .filter(|(name, _)| lists(WITH_SUBCOMMANDS, name))?;
    let arguments: Vec<_> = words.iter().map(|word| Argument::new(word)).collect();
    let call = Call::new(name, &arguments, None);
    // After a flag that the tables do not list, the next word may be that flag's value.
    let first = if call.git.is_some() {
        call.operands.first()
    } else {
        arguments.first()
    };
    first.map(|word| word.text.clone())
}

/// Tools, and the names of each such subcommand, joined by `|`.
const SYNONYMS: &[(&str, &str)] = &[
    ("git", "add|stage"),
    (
        "npm",
        "install|i|add uninstall|un|unlink|remove|rm|r run|run-script test|t update|up|upgrade exec|x ci|clean-install",
    ),
    (
        "pnpm",
        "install|i remove|rm|uninstall|un run|run-script test|t update|up|upgrade",
    ),
    ("bun", "install|i add|a remove|rm"),
    ("cargo", "build|b check|c doc|d run|r test|t remove|rm"),
    ("helm", "uninstall|un|delete|del"),
];

/// Whether `typed` is another name for one of `alternatives`, which are joined by `|`.
pub(crate) fn is_same_subcommand(tool: &str, alternatives: &str, typed: &str) -> bool {
    let subcommands = SYNONYMS.iter().filter(|(tools, _)| lists(tools, tool));
    let mut subcommands =
        subcommands.flat_map(|(_, subcommands)| subcommands.split_ascii_whitespace());
    let names = subcommands.find(|names| names.split('|').any(|name| name == typed));
    names.is_some_and(|names| {
        names
            .split('|')
            .any(|name| alternatives.split('|').any(|wanted| wanted == name))
    })
}
