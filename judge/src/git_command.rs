//! The command line of a git that is running, read as the judge reads one that is about to.

use crate::command::tools::lists;
use crate::command::{Argument, Call};

pub struct GitCommand(Vec<Argument>);

impl GitCommand {
    /// `argv[0]` is `git`, or one of its `git-SUBCOMMAND` programs.
    pub fn new(argv: &[String]) -> Self {
        let program = argv.first().and_then(|path| path.rsplit('/').next());
        let dashed = program.and_then(|name| name.strip_prefix("git-"));
        let words = argv.iter().skip(1).map(String::as_str);
        Self(dashed.into_iter().chain(words).map(Argument::new).collect())
    }

    /// Whether it has one of `subcommands`, and none of the flags and verbs in `unless`. Both
    /// lists are separated by spaces.
    pub fn is(&self, subcommands: &str, unless: &str) -> bool {
        let call = Call::new("git", &self.0, None);
        let mut operands = call.operands.iter().map(|operand| operand.text.as_str());
        operands.next().is_some_and(|name| lists(subcommands, name))
            && !operands.any(|operand| lists(unless, operand))
            && !call.has(unless)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subcommand_is_found_behind_options() {
        for (line, subcommand, expected) in [
            ("git stash -u", "stash", true),
            ("/usr/bin/git -C stash -c a=b --no-pager up", "stash", false),
            ("git --super-prefix sub/ status", "status", true),
            ("/usr/lib/git-core/git-receive-pack x", "receive-pack", true),
            ("git diff --no-index a b", "diff", false),
            (
                "git submodule--helper foreach ls",
                "submodule--helper",
                false,
            ),
        ] {
            let argv: Vec<_> = line.split(' ').map(String::from).collect();
            let found = GitCommand::new(&argv).is(subcommand, "--no-index foreach");
            assert_eq!(found, expected, "{line}");
        }
    }
}
