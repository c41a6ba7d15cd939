//! One command's words: how a tool reads them, which rules they match, and what they will do.
//! Scripts, variables and the findings are `crate::shell`'s.

mod argument;
mod call;
pub(crate) mod effects;
pub(crate) mod families;
pub(crate) mod git;
mod matching;
mod pattern;
pub(crate) mod program;
mod spellings;
pub(crate) mod tools;

pub(crate) use argument::{Argument, SOME_NAME, UNKNOWN, is_exact, texts};
pub(crate) use call::Call;
pub(crate) use gofence_policy_core::commands::{Check, CommandRule};
pub(crate) use matching::{Allowance, Rules};
pub(crate) use pattern::Match;
pub use tools::synonyms::subcommand;

/// Whether the tables know a program of this name that does more than run another.
pub fn is_plain_tool(name: &str) -> bool {
    use tools::Operands::{Env, Watch, Wrapper, Xargs};
    let tool = tools::Tool::named(name);
    !tool.names.is_empty() && !matches!(tool.operands, Env | Watch | Wrapper(_) | Xargs)
}
