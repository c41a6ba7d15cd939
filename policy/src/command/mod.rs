//! One command's words: how a tool reads them, which rules they match, and what they will do.
//! Scripts, variables and the verdict itself are `crate::shell`'s.

mod argument;
mod call;
pub(crate) mod effects;
pub(crate) mod git;
mod matching;
mod pattern;
pub(crate) mod program;
pub(crate) mod tools;
mod verdict;

pub(crate) use argument::{Argument, SOME_NAME, UNKNOWN, is_exact};
pub(crate) use call::Call;
pub(crate) use matching::{Allowance, CommandRule, Match, Rules};
pub(crate) use pattern::Check;
pub use pattern::CommandPattern;
pub use verdict::{FoundCommand, Invocation, Variables, Verdict};
