//! Gives a replacement the file's indentation when the search text was indented otherwise.
//!
//! Each line of the search shows what one of the edit's indentations stands for in the file.
//! Others are worked out from the nearest known one.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Edit;
use crate::lines::{indent_before, indent_of};
use crate::squeeze;

/// What a tab counts for, when an edit mixes tabs and spaces.
const TAB_WIDTH: usize = 4;
/// How many lines from the match on are looked at to learn the file's style.
pub(crate) const SAMPLE_LINES: usize = 200;

pub(crate) struct Reindenter<'a> {
    edit: &'a Edit,
    /// The file's indentation for each width that the search shows.
    known: BTreeMap<usize, &'a str>,
    /// One level as the edit's width and the file's text, if the two indent differently.
    level: Option<(usize, &'a str)>,
}

impl<'a> Reindenter<'a> {
    pub(crate) fn new(text: &'a str, found: Range<usize>, edit: &'a Edit) -> Self {
        let pairs =
            squeeze::characters(&edit.search).zip(squeeze::characters(&text[found.clone()]));
        // Later lines win, since the first often comes without its indentation.
        let known = pairs
            .filter(|((_, c), _)| *c != ' ')
            .filter_map(|((in_search, _), (in_match, _))| {
                let written = indent_before(&edit.search, in_search)?;
                Some((width(written), indent_before(text, found.start + in_match)?))
            })
            .collect();
        let level = level_shown(&known).or_else(|| level_by_style(text, found.start, edit));
        Self { edit, known, level }
    }

    /// The replacement without the whitespace around it. `first_indent` is the indentation of the
    /// match if it starts its line, and the result then starts with indentation too.
    pub(crate) fn apply(&self, first_indent: Option<&str>) -> String {
        let keeps_first =
            first_written_indent(&self.edit.search) == first_written_indent(&self.edit.replace);
        let mut lines = self.edit.replace.trim().split('\n');
        let mut result = match first_indent {
            None => String::new(),
            Some(indent) if keeps_first => indent.to_owned(),
            Some(_) => self.translate(first_written_indent(&self.edit.replace)),
        };
        result += lines.next().unwrap_or_default();
        for line in lines {
            result.push('\n');
            if !line.trim().is_empty() {
                result += &self.translate(indent_of(line));
                result += line.trim_start();
            }
        }
        result
    }

    fn translate(&self, indent: &str) -> String {
        let wanted = width(indent);
        if let Some((base, in_file)) = self.known.range(..=wanted).next_back() {
            return format!("{in_file}{}", self.in_file_style(wanted - base, indent));
        }
        let Some((base, in_file)) = self.known.first_key_value() else {
            return self.in_file_style(wanted, indent);
        };
        let removed = width(&self.in_file_style(base - wanted, in_file));
        let mut shorter = (*in_file).to_owned();
        while width(&shorter) + removed > width(in_file) && shorter.pop().is_some() {}
        shorter
    }

    /// Indentation for `columns` of the edit's; made of the same blanks as `like` by default.
    fn in_file_style(&self, columns: usize, like: &str) -> String {
        let default = if like.contains('\t') {
            (TAB_WIDTH, "\t")
        } else {
            (1, " ")
        };
        let (step, level) = self.level.unwrap_or(default);
        level.repeat(columns / step) + &" ".repeat(columns % step)
    }
}

fn width(indent: &str) -> usize {
    (indent
        .chars()
        .map(|c| if c == '\t' { TAB_WIDTH } else { 1 }))
    .sum()
}

fn first_written_indent(text: &str) -> &str {
    indent_before(text, text.len() - text.trim_start().len()).unwrap_or_default()
}

/// The smallest step between two indentations of the search that is a step in the file too.
fn level_shown<'a>(known: &BTreeMap<usize, &'a str>) -> Option<(usize, &'a str)> {
    (known.iter().zip(known.iter().skip(1)))
        .filter_map(|((outer, outer_text), (inner, inner_text))| {
            let step = inner_text.strip_prefix(outer_text)?;
            (!step.is_empty()).then_some((inner - outer, step))
        })
        .min()
}

/// One level, when one of the edit and the file indents with tabs and the other with spaces.
fn level_by_style<'a>(text: &'a str, at: usize, edit: &Edit) -> Option<(usize, &'a str)> {
    let from = at - indent_before(text, at).map_or(0, str::len);
    let around = text[from..].lines().chain(text[..from].lines().rev());
    let in_file = smallest_step(around.take(SAMPLE_LINES))?;
    let in_edit = smallest_step(edit.search.lines().chain(edit.replace.lines()))?;
    (in_file.contains('\t') != in_edit.contains('\t')).then(|| (width(in_edit), in_file))
}

/// A tab, or else the smallest difference between indentations; a single space is alignment.
fn smallest_step<'a>(lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut indents: Vec<_> = (lines.filter(|line| !line.trim().is_empty()).map(indent_of))
        .chain([""])
        .collect();
    if indents.iter().any(|indent| indent.starts_with('\t')) {
        return Some("\t");
    }
    indents.sort_unstable();
    (indents.windows(2))
        .filter_map(|pair| pair[1].strip_prefix(pair[0]))
        .filter(|step| step.len() > 1)
        .min()
}
