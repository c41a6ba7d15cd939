//! Lists, pipelines and simple commands.

use super::{Parsed, Parser, ends_word};
use crate::shell::Operator;
use crate::shell::syntax::{
    Assigned, Assignment, Command, Form, List, Part, Pipeline, Simple, Statement, Word, name_length,
};

/// The reserved words that end a list.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// The other reserved words. None can name a program.
const OPENERS: [&str; 14] = [
    "if", "while", "until", "for", "select", "case", "function", "coproc", "in", "{", "[[", "]]",
    "!", "time",
];
/// The builtins whose operands are assignments.
const DECLARERS: [&str; 5] = ["export", "local", "declare", "typeset", "readonly"];

impl Parser<'_> {
    pub(super) fn whole(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if self.peek().is_some() {
            return self.unexpected("a command");
        }
        self.no_pending_document()?;
        Ok(list)
    }

    /// Statements up to a closing word or sign, which is left for the caller.
    pub(super) fn list(&mut self) -> Parsed<List> {
        let mut list = List::new();
        loop {
            self.lines()?;
            if self.at_list_end() {
                return Ok(list);
            }
            if list.last().is_some_and(|previous| !previous.background) {
                self.uses(Operator::Sequence);
            }
            let statement = self.statement()?;
            let separated =
                statement.background || self.sees("\n") || self.at_list_end() || self.eat(";");
            if !separated {
                return self.unexpected("the end of the command");
            }
            list.push(statement);
        }
    }

    /// A list that must hold a command.
    pub(super) fn body(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() {
            return self.unexpected("a command");
        }
        Ok(list)
    }

    fn at_list_end(&self) -> bool {
        matches!(self.peek(), None | Some(')'))
            || self.sees(";;")
            || self.sees(";&")
            || CLOSERS.iter().any(|word| self.sees_word(word))
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let operator = match () {
                () if self.eat("&&") => Operator::And,
                () if self.eat("||") => Operator::Or,
                () => break,
            };
            self.uses(operator);
            self.lines()?;
            rest.push((operator, self.pipeline()?));
        }
        let background = self.eat("&");
        if background {
            self.uses(Operator::Background);
        }
        Ok(Statement {
            first,
            rest,
            background,
        })
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        let mut negated = false;
        loop {
            self.blanks();
            if self.eat_word("!") {
                negated = !negated;
            } else if !self.time_keyword() {
                break;
            }
        }
        let mut stages = vec![self.command()?];
        while !self.sees("||") && self.eat("|") {
            if self.eat("&") {
                self.needs_bash("`|&`");
            }
            self.uses(Operator::Pipe);
            self.lines()?;
            stages.push(self.command()?);
        }
        Ok(Pipeline { negated, stages })
    }

    /// With options other than `-p`, `time` is left to be judged as the program of that name.
    fn time_keyword(&mut self) -> bool {
        let start = self.at;
        if !self.eat_word("time") {
            return false;
        }
        self.blanks();
        self.eat_word("-p");
        self.blanks();
        if self.sees("-") {
            self.at = start;
        }
        self.at != start
    }

    fn command(&mut self) -> Parsed<Command> {
        self.blanks();
        if self.eat_word("function") {
            self.needs_bash("`function`");
            self.blanks();
            let name = self.word()?;
            return self.function(&name);
        }
        match self.compound()? {
            Some(command) => Ok(command),
            None => self.simple(),
        }
    }

    fn simple(&mut self) -> Parsed<Command> {
        let mut simple = Simple::default();
        let mut redirects = Vec::new();
        let start = self.at;
        loop {
            self.blanks();
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else {
                self.simple_word(&mut simple)?;
            }
        }
        let only_words = simple.assignments.is_empty() && redirects.is_empty();
        match simple.words.as_slice() {
            [] if only_words => return self.unexpected("a command"),
            [name] if only_words && self.sees("(") => return self.function(name),
            [name, ..] if name.bare().is_some_and(is_reserved) => {
                self.at = start;
                return self.unexpected("a command");
            }
            _ => {}
        }
        Ok(Command {
            form: Form::Simple(simple),
            redirects,
        })
    }

    fn simple_word(&mut self, simple: &mut Simple) -> Parsed<()> {
        let start = self.at;
        let name = simple.words.first();
        let declares = name.is_none_or(|name| name.bare().is_some_and(|n| DECLARERS.contains(&n)));
        match if declares { self.assignment()? } else { None } {
            Some(assignment) if simple.words.is_empty() => simple.assignments.push(assignment),
            Some(assignment) => simple.words.push(Word {
                parts: vec![Part::Assignment(Box::new(assignment))],
                source: self.text[start..self.at].into(),
            }),
            None => {
                let word = self.word()?;
                if declares && word.source.contains("\\\n") && word.source.contains('=') {
                    return self.fail("a line break in a variable's name", "Join the lines");
                }
                simple.words.push(word);
            }
        }
        Ok(())
    }

    pub(super) fn at_word(&self) -> bool {
        self.peek().is_some_and(|c| !ends_word(c)) || self.sees("<(") || self.sees(">(")
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let length = name_length(self.rest());
        let after = &self.rest()[length..];
        if length == 0 || !["=", "+=", "["].iter().any(|sign| after.starts_with(sign)) {
            return Ok(None);
        }
        let name = self.take(length).to_owned();
        let index = self.index()?;
        let append = self.eat("+");
        if append {
            self.needs_bash("`+=`");
        }
        self.expect("=")?;
        let value = if self.eat("(") {
            Assigned::Array(self.array()?)
        } else {
            Assigned::Scalar(self.word_or_nothing()?)
        };
        Ok(Some(Assignment {
            name,
            index,
            append,
            value,
        }))
    }

    fn array(&mut self) -> Parsed<Vec<Word>> {
        self.needs_bash("an array");
        let mut words = Vec::new();
        loop {
            self.lines()?;
            if self.eat(")") {
                if self.at_word() {
                    return self.unexpected("a space after the array");
                }
                return Ok(words);
            }
            words.push(self.word()?);
        }
    }
}

fn is_reserved(word: &str) -> bool {
    word != "time" && (CLOSERS.contains(&word) || OPENERS.contains(&word))
}
