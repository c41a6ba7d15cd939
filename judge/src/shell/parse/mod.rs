//! A strict parser for bash. It never backtracks, so its time is linear, and it refuses what it
//! does not know: a construct that is guessed at could hide a command.

mod compound;
mod expansion;
mod list;
mod redirect;
mod word;

use super::Operator;
use super::syntax::Script;

pub(crate) use redirect::is_descriptor;

/// How deep scripts may nest.
pub(crate) const MAX_DEPTH: usize = 64;

#[derive(Debug, PartialEq)]
pub(crate) enum ParseError {
    TooDeep,
    Syntax {
        line: usize,
        problem: String,
        hint: &'static str,
    },
}

type Parsed<T> = Result<T, ParseError>;

const CHECK_SYNTAX: &str =
    "Fix the syntax; text with quotes, brackets or other shell characters belongs in single quotes";

/// What is parsed besides plain bash.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tolerance {
    /// The text is the value of a word, in which NUL stands for what is unknown.
    pub unknown_parts: bool,
    /// `!(a|b)` and its like, which then stand for some name.
    pub extended_globs: bool,
}

/// Parses `text`, which itself stands `depth` levels deep in other scripts.
pub(crate) fn parse(text: &str, depth: usize, tolerance: Tolerance) -> Parsed<Script> {
    let mut parser = Parser::new(text, depth, tolerance);
    if let Some(at) = text.find('\0').filter(|_| !tolerance.unknown_parts) {
        parser.at = at;
        return parser.fail("a NUL character", "Remove it");
    }
    let list = parser.whole()?;
    Ok(Script {
        list,
        operators: parser.operators,
        bash_only: parser.bash_only,
    })
}

struct Parser<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
    tolerance: Tolerance,
    in_substitution: bool,
    /// Here-documents whose bodies start on the next line.
    pending: Vec<redirect::Pending>,
    operators: Vec<Operator>,
    bash_only: Option<&'static str>,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str, depth: usize, tolerance: Tolerance) -> Self {
        Parser {
            text,
            at: 0,
            depth,
            tolerance,
            in_substitution: false,
            pending: Vec::new(),
            operators: Vec::new(),
            bash_only: None,
        }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn next(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        if seen {
            self.at += text.len();
        }
        seen
    }

    fn take(&mut self, length: usize) -> &'t str {
        let taken = &self.rest()[..length];
        self.at += length;
        taken
    }

    /// Whether `word` stands here as a whole word.
    fn sees_word(&self, word: &str) -> bool {
        let after = self.rest().strip_prefix(word);
        after.is_some_and(|after| after.chars().next().is_none_or(ends_word))
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.sees_word(word) && self.eat(word)
    }

    fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) {
            return Ok(());
        }
        self.unexpected(&format!("`{word}`"))
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            return Ok(());
        }
        self.unexpected(&format!("`{text}`"))
    }

    /// Skips blanks, continued lines and a comment.
    fn blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.sees("#") {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    /// Skips line ends too, and the here-documents that follow them.
    fn lines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            self.documents()?;
            self.blanks();
        }
        Ok(())
    }

    fn uses(&mut self, operator: Operator) {
        if !self.operators.contains(&operator) {
            self.operators.push(operator);
        }
    }

    fn needs_bash(&mut self, construct: &'static str) {
        self.bash_only.get_or_insert(construct);
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses text that had to be cut out first: backquotes and here-documents.
    fn excerpt<T>(
        &mut self,
        text: &str,
        parse: impl FnOnce(&mut Parser) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut inner = Parser::new(text, self.depth, self.tolerance);
        let parsed = parse(&mut inner);
        inner.operators.into_iter().for_each(|used| self.uses(used));
        self.bash_only = self.bash_only.or(inner.bash_only);
        match parsed {
            Err(ParseError::Syntax { problem, hint, .. }) => self.fail(problem, hint),
            other => other,
        }
    }

    fn fail<T>(&self, problem: impl Into<String>, hint: &'static str) -> Parsed<T> {
        Err(ParseError::Syntax {
            line: self.text[..self.at].matches('\n').count() + 1,
            problem: problem.into(),
            hint,
        })
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let line = self.rest().lines().next();
        let found = match line.map(|line| line.chars().take(20).collect::<String>()) {
            None => "the end of the script".to_owned(),
            Some(text) if text.is_empty() => "the end of the line".to_owned(),
            Some(text) => format!("`{text}`"),
        };
        self.fail(format!("expected {wanted} but found {found}"), CHECK_SYNTAX)
    }
}

fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}
