//! What gofence itself says on stderr during a run: each thing once, and a flood in one line.

use std::io::{self, Write};

use gofence_policy_core::Denial;
use gofence_policy_core::text::visible;

const MOST_PRINTED: usize = 20;
const MOST_KEPT: usize = 100;

#[derive(Default)]
pub(crate) struct Report {
    /// Distinct denials, for `--json`.
    pub(crate) denials: Vec<Denial>,
    printed: Vec<String>,
    not_printed: u64,
    pub(crate) notices: Vec<String>,
}

impl Report {
    pub(crate) fn keep(&mut self, denial: &Denial) {
        let is_same =
            |kept: &Denial| kept.operation == denial.operation && kept.target == denial.target;
        if self.denials.len() < MOST_KEPT && !self.denials.iter().any(is_same) {
            self.denials.push(denial.clone());
        }
    }

    pub(crate) fn print_denial(&mut self, line: String) {
        if self.printed.contains(&line) {
            return;
        }
        if self.printed.len() == MOST_PRINTED {
            self.not_printed += 1;
            return;
        }
        print(&line);
        self.printed.push(line);
    }

    pub(crate) fn notice(&mut self, text: &str) {
        if self.notices.len() < MOST_KEPT && !self.notices.iter().any(|said| said == text) {
            print(&format!("gofence: {}", visible(text)));
            self.notices.push(text.to_owned());
        }
    }

    pub(crate) fn summarise(&mut self) {
        match std::mem::take(&mut self.not_printed) {
            0 => {}
            1 => print("gofence: 1 more denial was not shown"),
            count => print(&format!("gofence: {count} more denials were not shown")),
        }
    }
}

/// One write, so that the line is not interleaved; and no panic if stderr is closed.
fn print(line: &str) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
