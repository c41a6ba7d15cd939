//! What starts with `$`, a backquote or `<(`.

use super::word::{push_bare, push_quoted};
use super::{Parsed, Parser};
use crate::shell::Operator;
use crate::shell::syntax::{List, Modifier, Parameter, Part, name_length};

const SPECIAL_PARAMETERS: [char; 7] = ['@', '*', '#', '?', '-', '$', '!'];

/// The signs that may follow a name in `${…}`, longest first, and whether POSIX has them.
const MODIFIERS: [(&str, Modifier, bool); 14] = [
    ("##", Modifier::TrimStart { longest: true }, true),
    ("#", Modifier::TrimStart { longest: false }, true),
    ("%%", Modifier::TrimEnd { longest: true }, true),
    ("%", Modifier::TrimEnd { longest: false }, true),
    ("//", Modifier::Replace { all: true }, false),
    ("/#", Modifier::Other, false),
    ("/%", Modifier::Other, false),
    ("/", Modifier::Replace { all: false }, false),
    ("^^", Modifier::Upper, false),
    (",,", Modifier::Lower, false),
    ("^", Modifier::Other, false),
    (",", Modifier::Other, false),
    (":", Modifier::Other, false),
    ("@", Modifier::Other, false),
];

impl Parser<'_> {
    /// What follows a `$`.
    pub(super) fn dollar(&mut self, parts: &mut Vec<Part>, quoted: bool) -> Parsed<()> {
        if self.sees("[") || self.sees("\\\n") {
            let hint = "Write `$((…))` for arithmetic, or `\\$` for a dollar sign";
            return self.fail("`$` before `[` or a line break", hint);
        }
        if self.eat("((") {
            parts.push(Part::Arithmetic(self.nested(Self::arithmetic)?));
        } else if self.eat("(") {
            self.uses(Operator::Substitution);
            let list = self.substitution()?;
            parts.push(Part::Substitution { list, quoted });
        } else if self.eat("{") {
            let parameter = Box::new(self.nested(|parser| parser.braced(quoted))?);
            parts.push(Part::Parameter { parameter, quoted });
        } else if let Some(name) = self.parameter_name(1) {
            let parameter = Box::new(Parameter {
                name,
                index: None,
                modifier: Modifier::None,
                operand: Vec::new(),
            });
            parts.push(Part::Parameter { parameter, quoted });
        } else {
            push_quoted(parts, '$');
        }
        Ok(())
    }

    fn parameter_name(&mut self, most_digits: usize) -> Option<String> {
        let digits = self.rest().bytes().take(most_digits);
        let digits = digits.take_while(u8::is_ascii_digit).count();
        let special = usize::from(self.rest().starts_with(SPECIAL_PARAMETERS));
        let length = name_length(self.rest()).max(digits).max(special);
        (length > 0).then(|| self.take(length).to_owned())
    }

    pub(super) fn process_substitution(&mut self) -> Parsed<Part> {
        self.needs_bash("`<(…)`");
        self.uses(Operator::ProcessSubstitution);
        self.substitution().map(Part::Process)
    }

    /// The here-documents of the line outside wait until the substitution has ended.
    fn substitution(&mut self) -> Parsed<List> {
        let outer = std::mem::take(&mut self.pending);
        let was_inside = std::mem::replace(&mut self.in_substitution, true);
        let list = self.nested(Self::list)?;
        self.expect(")")?;
        self.no_pending_document()?;
        self.pending = outer;
        self.in_substitution = was_inside;
        Ok(list)
    }

    pub(super) fn backquotes(&mut self, quoted: bool) -> Parsed<Part> {
        self.uses(Operator::Substitution);
        let mut text = String::new();
        loop {
            match self.next() {
                None => {
                    let hint = "Put text that has backquotes in single quotes";
                    return self.fail("a backquote is never closed", hint);
                }
                Some('`') => break,
                Some('\\') if self.eat("\n") => {}
                Some('\\') if self.rest().starts_with(['$', '`', '\\']) => text.extend(self.next()),
                Some('\\') if quoted && self.eat("\"") => text.push('"'),
                Some(c) => text.push(c),
            }
        }
        let list = self.nested(|parser| parser.excerpt(&text, |inner| inner.whole()))?;
        Ok(Part::Substitution { list, quoted })
    }

    /// The rest of `((…))`. Bash would read `((a) | b)` again as two subshells; this parser asks
    /// for a space instead.
    pub(super) fn arithmetic(&mut self) -> Parsed<Vec<Part>> {
        let parts = self.balanced('(', ')')?;
        if !self.eat(")") {
            let hint = "For a subshell, put a space between the brackets: `( (`";
            return self.fail("`((` starts arithmetic, which does not end in `))`", hint);
        }
        Ok(parts)
    }

    /// An array's `[index]`, if one stands here.
    pub(super) fn index(&mut self) -> Parsed<Option<Vec<Part>>> {
        if !self.eat("[") {
            return Ok(None);
        }
        self.needs_bash("an array");
        self.nested(|parser| parser.balanced('[', ']')).map(Some)
    }

    fn balanced(&mut self, opener: char, closer: char) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        let mut open = 0_usize;
        loop {
            match self.peek() {
                None => return self.unexpected(&format!("`{closer}`")),
                Some(c) if c == closer && open == 0 => {
                    self.at += 1;
                    return Ok(parts);
                }
                Some(c) if c == closer => open -= 1,
                Some(c) if c == opener => open += 1,
                Some('\'' | '"') => {
                    self.inner_quotes(&mut parts)?;
                    continue;
                }
                Some('\\') if self.eat_escaped(&mut parts) => continue,
                Some(_) => {}
            }
            self.quoted(&mut parts, true)?;
        }
    }

    fn eat_escaped(&mut self, parts: &mut Vec<Part>) -> bool {
        let escaped = self.rest()[1..].starts_with(['(', ')', '[', ']', '}', '\'']);
        if escaped {
            self.at += 1;
            self.next().into_iter().for_each(|c| push_quoted(parts, c));
        }
        escaped
    }

    /// Quotes within arithmetic or `"${…}"`. Whether single quotes protect their text there depends
    /// on the shell, so only text that reads the same both ways is accepted.
    fn inner_quotes(&mut self, parts: &mut Vec<Part>) -> Parsed<()> {
        if self.next() == Some('"') {
            return self.double_quoted(parts);
        }
        let special = self.rest().find(['\'', '"', '$', '`', '\\', '}']);
        let Some(length) = special.filter(|at| self.rest()[*at..].starts_with('\'')) else {
            let hint = "Put that text in a variable first";
            return self.fail("a single quote inside an expansion", hint);
        };
        parts.push(Part::Quoted(format!("'{}", self.take(length + 1))));
        Ok(())
    }

    /// The rest of `${…}`.
    fn braced(&mut self, quoted: bool) -> Parsed<Parameter> {
        let length = !self.sees("#}") && self.eat("#");
        let indirect = !self.sees("!}") && self.eat("!");
        let Some(name) = self.parameter_name(usize::MAX) else {
            let hint = "Put text that has `${` in single quotes";
            return self.fail("`${` is not followed by a variable's name", hint);
        };
        let index = self.index()?;
        let mut modifier = self.modifier(indirect)?;
        let is_text = quoted && matches!(modifier, Modifier::Fallback { .. } | Modifier::Other);
        let operand = self.operand(is_text)?;
        if length {
            modifier = Modifier::Length;
        }
        Ok(Parameter {
            name,
            index,
            modifier,
            operand,
        })
    }

    fn modifier(&mut self, indirect: bool) -> Parsed<Modifier> {
        if self.sees("@P") {
            return self.fail("`@P` runs the commands in a value", "Leave it out");
        }
        if indirect {
            self.needs_bash("`${!…}`");
            return Ok(Modifier::Other);
        }
        if self.sees("}") {
            return Ok(Modifier::None);
        }
        let colon = self.sees(":");
        let after = self.rest()[usize::from(colon)..].chars().next();
        if let Some(sign @ ('-' | '=' | '?' | '+')) = after {
            self.at += 1 + usize::from(colon);
            return Ok(Modifier::Fallback { sign, colon });
        }
        let Some(&(_, modifier, posix)) = MODIFIERS.iter().find(|(sign, ..)| self.eat(sign)) else {
            return self.unexpected("`}`");
        };
        if !posix {
            self.needs_bash("this form of `${…}`");
        }
        Ok(modifier)
    }

    /// Up to the closing brace: quoted text, or else a word or pattern.
    fn operand(&mut self, is_text: bool) -> Parsed<Vec<Part>> {
        let mut parts = Vec::new();
        while !self.eat("}") {
            match self.peek() {
                None => return self.unexpected("`}`"),
                Some('\'' | '"') if is_text => self.inner_quotes(&mut parts)?,
                Some('\\') if is_text && self.eat_escaped(&mut parts) => {}
                Some(_) if is_text => self.quoted(&mut parts, true)?,
                Some(c @ ('<' | '>')) if !self.at_word() => {
                    self.at += 1;
                    push_bare(&mut parts, c);
                }
                Some(_) => self.unquoted(&mut parts)?,
            }
        }
        Ok(parts)
    }
}
