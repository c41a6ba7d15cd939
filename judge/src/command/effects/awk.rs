//! The statements of an awk program that read, write or run something.

use super::{Effect, Effects, Use, after_main, main_words, script};
use crate::command::tools::lists;
use crate::command::{Argument, Call, Check, UNKNOWN};
use crate::unknown;

#[derive(Clone, Debug, PartialEq)]
enum Token<'a> {
    /// A name or a number; empty for a regular expression.
    Word(&'a str),
    Text(String),
    /// `&&`, `||` or `>=`.
    Other,
    Sign(char),
}

pub(super) fn effects(call: &Call, effects: &mut Effects) {
    let mut libraries = call.values("--include");
    let in_place = libraries.any(|library| library.text.starts_with("inplace"));
    let is_file = |operand: &&Argument| {
        let (name, value) = operand.name_and_value();
        value.is_none() || name.contains(['/', '.'])
    };
    let used = if in_place { Use::Write } else { Use::Read };
    effects.files(used, after_main(call).iter().filter(is_file));
    for word in main_words(call) {
        let is_unknown = !word.text.is_empty() && word.text.chars().all(unknown::is_unknown);
        match tokens(&word.text).filter(|_| !is_unknown) {
            Some(tokens) => statements(&tokens, word, effects),
            None => effects.push(Effect::Opaque("its awk program is unknown or not valid")),
        }
    }
}

fn statements(tokens: &[Token], word: &Argument, effects: &mut Effects) {
    use Token::{Sign, Text, Word};
    // The value of an expression that is one string and nothing more.
    let value = |tokens: &[Token]| match tokens {
        [Text(text)] | [Text(text), Sign(';' | '}' | ')' | '\n'), ..] => word.with(text),
        [Sign('('), Text(text), Sign(')'), Sign(';' | '}' | '\n'), ..] => word.with(text),
        _ => word.with(UNKNOWN),
    };
    // The depth of brackets at which a `print` is under way.
    let (mut depth, mut printing) = (0_usize, None);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Word("print" | "printf"), ..] => printing = Some(depth),
            [Word("system"), Sign('('), rest @ ..] => effects.push(script(&value(rest))),
            [Word("getline"), Sign('<'), Text(file), ..]
            | [Word("getline"), Word(_), Sign('<'), Text(file), ..] => {
                effects.push(Effect::Path(Use::Read, word.with(file)));
            }
            [Sign('@'), Word(name @ ("load" | "include")), ..] => {
                effects.check(Check::HiddenCommand, &format!("@{name}"));
            }
            [Sign('(' | '['), ..] => depth += 1,
            [Sign(')' | ']'), ..] => depth = depth.saturating_sub(1),
            [Sign(';' | '{' | '}' | '\n'), ..] => printing = None,
            [Sign('>'), Sign('>'), rest @ ..] | [Sign('>'), rest @ ..]
                if printing == Some(depth) =>
            {
                printing = None;
                effects.push(Effect::Path(Use::Write, value(rest)));
            }
            [Sign('|'), Word("getline"), ..] => effects.push(script(&match &tokens[..at] {
                [.., Sign('(' | '{' | ';' | '\n'), Text(command)] => word.with(command),
                _ => word.with(UNKNOWN),
            })),
            [Sign('|'), rest @ ..] => effects.push(script(&value(rest))),
            _ => {}
        }
    }
}

fn tokens(mut rest: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.' || unknown::is_unknown(c);
    while let Some(c) = rest.chars().next() {
        let after = &rest[c.len_utf8()..];
        let (token, after) = match c {
            ' ' | '\t' | '\r' => (None, after),
            '\\' => (None, after.strip_prefix('\n').unwrap_or(after)),
            '\n' if matches!(tokens.last(), Some(Token::Sign(',') | Token::Other)) => (None, after),
            '#' => (None, &after[after.find('\n').unwrap_or(after.len())..]),
            '"' => string(after).map(|(text, after)| (Some(Token::Text(text)), after))?,
            '/' if !ends_value(&tokens) => (Some(Token::Word("")), regex(after)?),
            '|' | '&' if after.starts_with(c) => (Some(Token::Other), &after[1..]),
            '>' if after.starts_with('=') => (Some(Token::Other), &after[1..]),
            c if in_word(c) => {
                let (word, after) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
                (Some(Token::Word(word)), after)
            }
            sign => (Some(Token::Sign(sign)), after),
        };
        tokens.extend(token);
        rest = after;
    }
    Some(tokens)
}

/// After a value, `/` divides; anywhere else it starts a regular expression.
fn ends_value(tokens: &[Token]) -> bool {
    match tokens {
        [.., Token::Word(word)] => !lists("print printf return else in case", word),
        [.., Token::Text(_) | Token::Sign(')' | ']')] => true,
        [.., Token::Sign('+'), Token::Sign('+')] | [.., Token::Sign('-'), Token::Sign('-')] => true,
        _ => false,
    }
}

/// An escape other than `\"` and `\\` makes the value unknown, which only matters in a target.
fn string(text: &str) -> Option<(String, &str)> {
    let (mut value, mut chars) = (String::new(), text.chars());
    loop {
        match chars.next()? {
            '"' => return Some((value, chars.as_str())),
            '\\' => match chars.next()? {
                c @ ('"' | '\\') => value.push(c),
                _ => value.push(UNKNOWN),
            },
            c => value.push(c),
        }
    }
}

fn regex(text: &str) -> Option<&str> {
    let (mut chars, mut in_bracket) = (text.chars(), false);
    loop {
        match chars.next()? {
            '/' if !in_bracket => return Some(chars.as_str()),
            '\\' => _ = chars.next()?,
            '[' => in_bracket = true,
            ']' => in_bracket = false,
            _ => {}
        }
    }
}
