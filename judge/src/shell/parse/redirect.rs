//! Redirects and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{ParseError, Parsed, Parser};
use crate::shell::Operator;
use crate::shell::syntax::{Part, Redirect, Word, name_length};

/// A here-document whose body is still to come.
pub(super) struct Pending {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Vec<Part>>>,
}

type Sign = (&'static str, Option<Operator>, fn(Word) -> Redirect);

/// Longer signs stand before those that they start with.
const SIGNS: [Sign; 10] = [
    ("<<<", Some(Operator::HereDocument), Redirect::Text),
    ("&>>", Some(Operator::Append), Redirect::Write),
    ("&>", Some(Operator::Output), Redirect::Write),
    (">>", Some(Operator::Append), Redirect::Write),
    (">|", Some(Operator::Output), Redirect::Write),
    ("<>", Some(Operator::Output), Redirect::Write),
    (">&", None, Redirect::Duplicate),
    ("<&", None, Redirect::Text),
    (">", Some(Operator::Output), Redirect::Write),
    ("<", Some(Operator::Input), Redirect::Read),
];

const END_DOCUMENT: &str = "End it with a line that holds the delimiter alone, not indented";

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let descriptor = descriptor_length(self.rest());
        let after = &self.rest()[descriptor..];
        let starts = after.starts_with(['<', '>']) || (descriptor == 0 && after.starts_with("&>"));
        if !starts || after[1..].starts_with('(') {
            return Ok(None);
        }
        if descriptor > 1 {
            // Past the range of descriptors, bash takes the digits for a word.
            if descriptor > 4 && !self.sees("{") {
                return self.fail("a number runs into a redirect", "Put a space before `>`");
            }
            self.needs_bash("a descriptor above 9");
        }
        self.at += descriptor;
        if !self.sees("<<<") && self.eat("<<") {
            return self.document().map(Some);
        }
        let Some(&(sign, operator, redirect)) = SIGNS.iter().find(|(sign, ..)| self.eat(sign))
        else {
            return self.unexpected("a redirect");
        };
        self.blanks();
        let target = self.word()?;
        let to_file = sign == ">&" && !target.bare().is_some_and(is_descriptor);
        match sign {
            "<<<" => self.needs_bash("`<<<`"),
            "&>" | "&>>" => self.needs_bash("`&>`"),
            _ => {}
        }
        if let Some(operator) = operator.or(to_file.then_some(Operator::Output)) {
            self.uses(operator);
        }
        Ok(Some(redirect(target)))
    }

    fn document(&mut self) -> Parsed<Redirect> {
        self.uses(Operator::HereDocument);
        let strips_tabs = self.eat("-");
        self.blanks();
        let word = self.word()?;
        let mut delimiter = String::new();
        for part in &word.parts {
            match part {
                Part::Bare(text) | Part::Quoted(text) if !text.contains('\n') => {
                    delimiter.push_str(text);
                }
                _ => return self.fail("an unusual here-document delimiter", "Use `<<'EOF'`"),
            }
        }
        let body = Rc::new(OnceCell::new());
        self.pending.push(Pending {
            delimiter,
            expands: word.bare().is_some(),
            strips_tabs,
            body: Rc::clone(&body),
        });
        Ok(Redirect::Document(body))
    }

    /// Reads the bodies that start here.
    pub(super) fn documents(&mut self) -> Parsed<()> {
        for pending in std::mem::take(&mut self.pending) {
            let text = self.document_text(&pending)?;
            let parts = if pending.expands {
                self.excerpt(&text, |inner| inner.document_parts())
                    .map_err(suggest_quoting)?
            } else {
                vec![Part::Quoted(text)]
            };
            pending.body.get_or_init(|| parts);
        }
        Ok(())
    }

    fn document_text(&mut self, pending: &Pending) -> Parsed<String> {
        let mut text = String::new();
        while self.peek().is_some() {
            while pending.strips_tabs && self.eat("\t") {}
            let start = self.at;
            let (line, joined) = self.document_line(pending.expands);
            match line.strip_prefix(&pending.delimiter) {
                // Shells disagree on whether a delimiter counts when it spans lines.
                Some("") if joined => break,
                Some("") => return Ok(text),
                // Within `$(…)`, bash also stops at a line that has the delimiter and a `)`.
                Some(after) if self.in_substitution && after.contains(')') => {
                    if joined || !after.trim_start().starts_with(')') {
                        break;
                    }
                    self.needs_bash("a here-document that ends at `)`");
                    self.at = start + pending.delimiter.len();
                    return Ok(text);
                }
                _ => text.extend([&line, "\n"]),
            }
        }
        self.unended(pending)
    }

    /// The next line, and whether it was joined from several.
    fn document_line(&mut self, joins: bool) -> (String, bool) {
        let mut line = String::new();
        let mut joined = false;
        loop {
            let piece = self.take(self.rest().find('\n').unwrap_or(self.rest().len()));
            let backslashes = piece.len() - piece.trim_end_matches('\\').len();
            line.push_str(piece);
            if !self.eat("\n") || !joins || backslashes.is_multiple_of(2) {
                return (line, joined);
            }
            line.pop();
            joined = true;
        }
    }

    pub(super) fn no_pending_document(&self) -> Parsed<()> {
        self.pending.first().map_or(Ok(()), |it| self.unended(it))
    }

    fn unended<T>(&self, pending: &Pending) -> Parsed<T> {
        let problem = format!("the here-document `{}` has no clear end", pending.delimiter);
        self.fail(problem, END_DOCUMENT)
    }
}

fn suggest_quoting(error: ParseError) -> ParseError {
    match error {
        ParseError::Syntax { line, problem, .. } => ParseError::Syntax {
            line,
            problem: format!("in the here-document above, {problem}"),
            hint: "Quote the delimiter, as in `<<'EOF'`, so that the body is plain text",
        },
        ParseError::TooDeep => error,
    }
}

/// The length of the `2` or `{name}` that may stand before a redirect's sign.
fn descriptor_length(text: &str) -> usize {
    match text.strip_prefix('{') {
        Some(inner) => match name_length(inner) {
            length if length > 0 && inner[length..].starts_with('}') => length + 2,
            _ => 0,
        },
        None => text.bytes().take_while(u8::is_ascii_digit).count(),
    }
}

/// Whether the word after `>&` names a descriptor to copy, move or close.
pub(crate) fn is_descriptor(text: &str) -> bool {
    let digits = text.strip_suffix('-').unwrap_or(text);
    digits.bytes().all(|byte| byte.is_ascii_digit())
}
