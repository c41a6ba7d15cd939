//! The syntax tree of a script, reduced to what the judge needs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Operator;

/// A parsed script, with what the parser noticed on the way.
#[derive(Debug)]
pub(crate) struct Script {
    pub list: List,
    /// Each operator that the script uses, once.
    pub operators: Vec<Operator>,
    /// The first construct that a POSIX shell would read differently from bash.
    pub bash_only: Option<&'static str>,
}

pub(crate) type List = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub(crate) struct Statement {
    pub first: Pipeline,
    pub rest: Vec<(Operator, Pipeline)>,
    pub background: bool,
}

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub negated: bool,
    pub stages: Vec<Command>,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub(crate) enum Form {
    Simple(Simple),
    Subshell(List),
    Group(List),
    If {
        /// Conditions and their bodies.
        branches: Vec<(List, List)>,
        otherwise: Option<List>,
    },
    /// `while` and `until`.
    While {
        condition: List,
        body: List,
    },
    For {
        name: String,
        /// Without `in`, the loop is over the positional parameters.
        items: Option<Vec<Word>>,
        body: List,
    },
    ArithmeticFor {
        header: Vec<Part>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    Function(Rc<Function>),
    /// `[[ … ]]`
    Test(Vec<Word>),
    /// `(( … ))`
    Arithmetic(Vec<Part>),
}

#[derive(Debug, Default)]
pub(crate) struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
}

#[derive(Debug)]
pub(crate) struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// Ends in `;&` or `;;&`, so that a later arm may run as well.
    pub continues: bool,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    pub body: Command,
}

#[derive(Debug)]
pub(crate) struct Assignment {
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub append: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub(crate) enum Assigned {
    Scalar(Word),
    Array(Vec<Word>),
}

#[derive(Debug)]
pub(crate) enum Redirect {
    Read(Word),
    Write(Word),
    /// `>&word`: a descriptor, or else a file to write.
    Duplicate(Word),
    /// A here-string, or the word after `<&`.
    Text(Word),
    /// A here-document. Its body is filled in when the parser reaches the end of the line.
    Document(Rc<OnceCell<Vec<Part>>>),
}

#[derive(Debug)]
pub(crate) struct Word {
    pub parts: Vec<Part>,
    /// The word as typed, for messages.
    pub source: Rc<str>,
}

#[derive(Debug)]
pub(crate) enum Part {
    /// Unquoted text, in which braces, `~` and globs are active.
    Bare(String),
    Quoted(String),
    Parameter {
        parameter: Box<Parameter>,
        quoted: bool,
    },
    /// `$(…)` or backquotes.
    Substitution {
        list: List,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`.
    Process(List),
    Arithmetic(Vec<Part>),
    /// An operand of `export`, `local` and their like.
    Assignment(Box<Assignment>),
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub modifier: Modifier,
    /// What follows the modifier's sign.
    pub operand: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Modifier {
    None,
    Length,
    /// `-`, `=`, `?` and `+`; with a colon, an empty value counts as unset.
    Fallback {
        sign: char,
        colon: bool,
    },
    TrimStart {
        longest: bool,
    },
    TrimEnd {
        longest: bool,
    },
    Replace {
        all: bool,
    },
    Upper,
    Lower,
    /// Any other form. Its value is unknown.
    Other,
}

impl Command {
    /// The first word of a simple command, if it is bare.
    pub fn name(&self) -> Option<&str> {
        match &self.form {
            Form::Simple(simple) => simple.words.first()?.bare(),
            _ => None,
        }
    }
}

impl Word {
    /// The text of a word that has no quotes and no expansions.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }
}

/// The length of the variable name that `text` starts with.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    text.bytes().take_while(in_name).count()
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}
