//! Reads `<edit>` blocks.
//!
//! The format looks like XML, but models do not escape what they write, so no XML parser can read
//! it. Text is taken literally, and ends at the closing tag that the block's next tag follows.
//! Prose and code fences around the blocks are skipped.

use std::path::PathBuf;

use crate::SyntaxError;

const SHAPE: &str =
    r#"<edit path="FILE"><search>old text</search><replace>new text</replace></edit>"#;
const CDATA_OPEN: &str = "<![CDATA[";
const CDATA_CLOSE: &str = "]]>";
/// What may follow an element inside a block.
const INNER_TAGS: [&str; 4] = ["<search", "<replace", "<count", "</edit"];

/// One block: replace `count` matches of `search` in the file at `path`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// The file, as the block names it.
    pub path: PathBuf,
    pub(crate) search: String,
    pub(crate) replace: String,
    pub(crate) count: usize,
}

/// Reads every block in `input`, of which there must be at least one.
pub fn parse(input: &str) -> Result<Vec<Edit>, SyntaxError> {
    let input = crate::lines::with_line_feeds(input);
    let mut reader = Reader {
        input: &input,
        at: 0,
    };
    let mut edits = Vec::new();
    while reader.seek_block()? {
        edits.push(reader.block()?);
    }
    if edits.is_empty() {
        return Err(reader.error_at(0, format!("no <edit> block found. Write {SHAPE}")));
    }
    Ok(edits)
}

/// The content of `<search>` or `<replace>`.
enum Text {
    Raw(String),
    Cdata(String),
}

impl Text {
    fn into_string(self) -> String {
        let (Text::Raw(text) | Text::Cdata(text)) = self;
        text
    }
}

struct Reader<'a> {
    input: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.input[self.at..]
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    fn eat_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.len() - rest.trim_start_matches(wanted).len();
        self.at += length;
        &rest[..length]
    }

    fn skip_space(&mut self) {
        self.eat_while(char::is_whitespace);
    }

    fn error_at(&self, at: usize, cause: impl Into<String>) -> SyntaxError {
        SyntaxError {
            line: crate::lines::number_at(self.input, at),
            cause: cause.into(),
        }
    }

    fn error(&self, cause: impl Into<String>) -> SyntaxError {
        self.error_at(self.at, cause)
    }

    /// Moves to the next block. Pieces of a block on the way are an error: skipping them would
    /// drop an edit whose opening tag is misspelt.
    fn seek_block(&mut self) -> Result<bool, SyntaxError> {
        while let Some(offset) = self.rest().find('<') {
            self.at += offset;
            if starts_with_tag(self.rest(), "<edit") {
                return Ok(true);
            }
            let start: String = self.rest().chars().take("</replace>".len()).collect();
            let lowered = start.to_ascii_lowercase();
            let mut pieces = INNER_TAGS.iter().chain(&["</search", "</replace"]);
            if let Some(piece) = pieces.find(|tag| starts_with_tag(&lowered, tag)) {
                let tag = &start[..piece.len()];
                let case = if tag == *piece { "" } else { " in lower case:" };
                return Err(self.error(format!(
                    "{tag}> is outside an <edit> block. Write{case} {SHAPE}"
                )));
            }
            if !self.skip_comment()? {
                self.at += 1;
            }
        }
        Ok(false)
    }

    fn skip_comment(&mut self) -> Result<bool, SyntaxError> {
        if !self.eat("<!--") {
            return Ok(false);
        }
        let length = (self.rest().find("-->")).ok_or_else(|| self.error("<!-- has no -->."))?;
        self.at += length + "-->".len();
        Ok(true)
    }

    fn block(&mut self) -> Result<Edit, SyntaxError> {
        let start = self.at;
        let path = self.opening_tag()?;
        let (mut search, mut replace, mut count) = (None, None, None);
        loop {
            self.skip_space();
            let element = self.at;
            let repeated = if self.eat("</edit>") {
                break;
            } else if self.skip_comment()? {
                false
            } else if self.eat("<search>") {
                search.replace(self.text("search")?).is_some()
            } else if self.eat("<replace>") {
                replace.replace(self.text("replace")?).is_some()
            } else if self.eat("<replace/>") || self.eat("<replace />") {
                replace.replace(Text::Raw(String::new())).is_some()
            } else if self.eat("<count>") {
                count.replace(self.count()?).is_some()
            } else {
                return Err(self.unexpected(start));
            };
            if repeated {
                return Err(self.error_at(
                    element,
                    "a block has one <search>, one <replace> and at most one <count>. \
                     Give each change its own <edit> block, and put text that holds these tags \
                     in <![CDATA[ ]]>.",
                ));
            }
        }
        assemble(path, search, replace, count).map_err(|cause| self.error_at(start, cause))
    }

    fn unexpected(&self, block: usize) -> SyntaxError {
        if self.rest().is_empty() || starts_with_tag(self.rest(), "<edit") {
            return self.error_at(block, "<edit> has no </edit>.");
        }
        let found: String = self.rest().chars().take(20).collect();
        self.error(format!(
            "expected <search>, <replace>, <count> or </edit> but found {found:?}."
        ))
    }

    /// Reads `<edit path="…">` and returns the path.
    fn opening_tag(&mut self) -> Result<PathBuf, SyntaxError> {
        self.eat("<edit");
        self.skip_space();
        let name = self.eat_while(char::is_alphanumeric);
        self.skip_space();
        if name != "path" || !self.eat("=") {
            return Err(self.error(format!("<edit> needs a path attribute. Write {SHAPE}")));
        }
        self.skip_space();
        let path = self.quoted()?;
        self.skip_space();
        if !self.eat(">") {
            return Err(self.error(
                "expected > after the path. <edit> has no other attribute; \
                 a count goes inside it, as <count>2</count>.",
            ));
        }
        if path.is_empty() || path.contains(char::is_control) {
            return Err(self.error(format!("{path:?} is not a usable path.")));
        }
        Ok(path.into())
    }

    fn quoted(&mut self) -> Result<&'a str, SyntaxError> {
        for quote in ["\"", "'"] {
            if self.eat(quote) {
                let value = self.eat_while(|c| c != '\n' && !quote.contains(c));
                if self.eat(quote) {
                    return Ok(value);
                }
                break;
            }
        }
        Err(self.error(r#"the path must stand between straight quotes: path="FILE"."#))
    }

    fn count(&mut self) -> Result<usize, SyntaxError> {
        let written = self.eat_while(|c| c != '<').trim();
        let count = written.parse().ok().filter(|count| *count > 0);
        let Some(count) = count else {
            let written: String = written.chars().take(20).collect();
            return Err(self.error(format!(
                "<count> is the expected number of matches, 1 or more, not {written:?}."
            )));
        };
        if !self.eat("</count>") {
            return Err(self.error("<count> has no </count>."));
        }
        Ok(count)
    }

    /// Reads the content of the element `name`, and its closing tag.
    fn text(&mut self, name: &str) -> Result<Text, SyntaxError> {
        let start = self.at;
        let close = format!("</{name}>");
        if let Some(text) = self.cdata(&close) {
            return Ok(Text::Cdata(text));
        }
        self.at = start;
        let rest = self.rest();
        let ends = || rest.match_indices(&close).map(|(end, _)| end);
        // Failing a proper end, the first closing tag leads to the most helpful error.
        let end = ends()
            .find(|end| continues_block(&rest[end + close.len()..]))
            .or_else(|| ends().next());
        let Some(text) = end
            .map(|end| &rest[..end])
            .filter(|text| !holds_block(text))
        else {
            return Err(self.error(format!(
                "<{name}> has no {close} before the end of its block. \
                 Close it; text that itself holds an <edit> block goes in <![CDATA[ ]]>."
            )));
        };
        if text.trim_start().starts_with(CDATA_OPEN) && !text.contains(CDATA_CLOSE) {
            return Err(self.error("<![CDATA[ has no ]]>."));
        }
        self.at += text.len() + close.len();
        Ok(Text::Raw(text.to_owned()))
    }

    /// Reads content that is nothing but CDATA sections. A section amid other text is literal, as
    /// in a piece of an XML file.
    fn cdata(&mut self, close: &str) -> Option<String> {
        let mut text = None::<String>;
        self.skip_space();
        while self.eat(CDATA_OPEN) {
            let (section, _) = self.rest().split_once(CDATA_CLOSE)?;
            text.get_or_insert_default().push_str(section);
            self.at += section.len() + CDATA_CLOSE.len();
        }
        self.skip_space();
        text.filter(|_| self.eat(close))
    }
}

fn starts_with_tag(text: &str, tag: &str) -> bool {
    text.strip_prefix(tag)
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || "-_:".contains(c)))
}

fn continues_block(text: &str) -> bool {
    let text = text.trim_start();
    INNER_TAGS.iter().any(|tag| starts_with_tag(text, tag))
}

/// Whether raw text ran on into the next block, because its own closing tag is missing.
fn holds_block(text: &str) -> bool {
    let opens = |(at, _)| starts_with_tag(&text[at..], "<edit");
    text.match_indices("<edit")
        .find(|found| opens(*found))
        .is_some_and(|(at, _)| text[at..].contains("<search>"))
}

fn assemble(
    path: PathBuf,
    search: Option<Text>,
    replace: Option<Text>,
    count: Option<usize>,
) -> Result<Edit, &'static str> {
    let search = search.ok_or("the block has no <search>.")?;
    let replace =
        replace.ok_or("the block has no <replace>. To delete text, write <replace></replace>.")?;
    let replace = match (&search, replace) {
        (Text::Raw(search), Text::Raw(replace)) => laid_out_like(search, replace),
        (_, replace) => replace.into_string(),
    };
    let search = search.into_string();
    if search.is_empty() {
        return Err(
            "<search> is empty. Give the text to replace; to insert, search for a \
                    neighbouring line and repeat it in <replace>.",
        );
    }
    Ok(Edit {
        path,
        search,
        replace,
        count: count.unwrap_or(1),
    })
}

/// When the search's tags stand on lines of their own and the replacement's do not, gives the
/// replacement the same line breaks. Taken literally, the pair would join three lines into one.
fn laid_out_like(search: &str, replace: String) -> String {
    let closing_line = |text: &str| text.trim_end_matches([' ', '\t']).ends_with('\n');
    let is_laid_out = search.starts_with('\n') && closing_line(search) && !search.trim().is_empty();
    if !is_laid_out || replace.starts_with('\n') || closing_line(&replace) {
        return replace;
    }
    let tail = &search[search.rfind('\n').unwrap_or(0)..];
    if replace.is_empty() {
        tail.to_owned()
    } else {
        format!("\n{replace}{tail}")
    }
}
