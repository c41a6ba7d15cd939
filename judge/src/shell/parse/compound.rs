//! Subshells, groups, conditionals, loops and functions.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::shell::syntax::{Arm, Command, Form, Function, List, Word, is_name};

const TEST_SIGNS: [&str; 6] = ["&&", "||", "(", ")", "<", ">"];

impl Parser<'_> {
    /// The compound command that starts here, if any, with its redirects.
    pub(super) fn compound(&mut self) -> Parsed<Option<Command>> {
        let parse: fn(&mut Self) -> Parsed<Form> = match () {
            () if self.eat("((") => Self::arithmetic_command,
            () if self.eat("(") => Self::subshell,
            () if self.eat_word("{") => Self::group,
            () if self.eat_word("[[") => Self::test,
            () if self.eat_word("if") => Self::conditional,
            () if self.eat_word("while") || self.eat_word("until") => Self::while_loop,
            () if self.eat_word("for") => Self::for_loop,
            () if self.eat_word("case") => Self::case,
            () if self.sees_word("coproc") || self.sees_word("select") => {
                let hint = "Use a pipeline or a `for` loop";
                return self.fail("`coproc` and `select` are not supported", hint);
            }
            () => return Ok(None),
        };
        let form = self.nested(parse)?;
        let mut redirects = Vec::new();
        loop {
            self.blanks();
            match self.redirect()? {
                Some(redirect) => redirects.push(redirect),
                None => return Ok(Some(Command { form, redirects })),
            }
        }
    }

    /// What follows a function's name.
    pub(super) fn function(&mut self, name: &Word) -> Parsed<Command> {
        let Some(name) = name.bare().map(str::to_owned) else {
            return self.unexpected("a plain function name");
        };
        self.blanks();
        if self.eat("(") {
            self.blanks();
            self.expect(")")?;
        }
        self.lines()?;
        let Some(body) = self.compound()? else {
            return self.unexpected("a function body in braces");
        };
        Ok(Command {
            form: Form::Function(Rc::new(Function { name, body })),
            redirects: Vec::new(),
        })
    }

    fn arithmetic_command(&mut self) -> Parsed<Form> {
        self.needs_bash("`((`");
        Ok(Form::Arithmetic(self.arithmetic()?))
    }

    fn subshell(&mut self) -> Parsed<Form> {
        let list = self.body()?;
        self.expect(")")?;
        Ok(Form::Subshell(list))
    }

    fn group(&mut self) -> Parsed<Form> {
        Ok(Form::Group(self.body_until("}")?))
    }

    fn body_until(&mut self, closer: &str) -> Parsed<List> {
        let list = self.body()?;
        self.expect_word(closer)?;
        Ok(list)
    }

    fn conditional(&mut self) -> Parsed<Form> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.body_until("then")?, self.body()?));
            if !self.eat_word("elif") {
                break;
            }
        }
        let otherwise = self.eat_word("else").then(|| self.body()).transpose()?;
        self.expect_word("fi")?;
        Ok(Form::If {
            branches,
            otherwise,
        })
    }

    fn while_loop(&mut self) -> Parsed<Form> {
        Ok(Form::While {
            condition: self.body_until("do")?,
            body: self.body_until("done")?,
        })
    }

    fn for_loop(&mut self) -> Parsed<Form> {
        self.blanks();
        if self.eat("((") {
            self.needs_bash("`for ((`");
            let header = self.arithmetic()?;
            let body = self.loop_body()?;
            return Ok(Form::ArithmeticFor { header, body });
        }
        let word = self.word()?;
        let Some(name) = word.bare().filter(|name| is_name(name)) else {
            return self.fail("`for` needs a variable name", "Write `for name in …`");
        };
        self.lines()?;
        let items = self.eat_word("in").then(|| self.words()).transpose()?;
        Ok(Form::For {
            name: name.to_owned(),
            items,
            body: self.loop_body()?,
        })
    }

    fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.blanks();
        while self.at_word() {
            words.push(self.word()?);
            self.blanks();
        }
        Ok(words)
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.blanks();
        self.eat(";");
        self.lines()?;
        self.expect_word("do")?;
        self.body_until("done")
    }

    fn case(&mut self) -> Parsed<Form> {
        self.blanks();
        let subject = self.word()?;
        self.lines()?;
        self.expect_word("in")?;
        let mut arms = Vec::new();
        loop {
            self.lines()?;
            if self.eat_word("esac") {
                return Ok(Form::Case { subject, arms });
            }
            arms.push(self.arm()?);
        }
    }

    fn arm(&mut self) -> Parsed<Arm> {
        self.eat("(");
        let mut patterns = Vec::new();
        while patterns.is_empty() || self.eat("|") {
            self.blanks();
            patterns.push(self.word()?);
            self.blanks();
        }
        self.expect(")")?;
        let body = self.list()?;
        let continues = self.eat(";;&") || self.eat(";&");
        if continues {
            self.needs_bash("`;&`");
        } else if !self.sees_word("esac") {
            self.expect(";;")?;
        }
        Ok(Arm {
            patterns,
            body,
            continues,
        })
    }

    /// Only the words of `[[ … ]]` matter, since only they can run anything.
    fn test(&mut self) -> Parsed<Form> {
        self.needs_bash("`[[`");
        let mut words: Vec<Word> = Vec::new();
        loop {
            self.lines()?;
            if self.eat_word("]]") {
                return Ok(Form::Test(words));
            }
            let previous = words.last().and_then(Word::bare);
            if matches!(previous, Some("=~" | "==" | "!=" | "=")) {
                words.push(self.pattern_word()?);
            } else if self.at_word() {
                words.push(self.word()?);
            } else if !TEST_SIGNS.iter().any(|sign| self.eat(sign)) {
                return self.unexpected("`]]`");
            }
        }
    }
}
