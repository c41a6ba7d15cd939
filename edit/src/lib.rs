//! Applies `<edit>` blocks to text files, all or none.
//!
//! [`parse`] reads the blocks, [`Plan::new`] works out every file's new content in memory, and
//! [`Plan::commit`] puts it in place. This crate knows nothing of policies: the caller judges
//! each [`Edit::path`] before planning.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("a.js"), "if (a < b) go()\n")?;
//!
//! let edits = gofence_edit::parse(
//!     r#"<edit path="a.js"><search>a < b</search><replace>a <= b</replace></edit>"#,
//! )?;
//! gofence_edit::Plan::new(&edits, folder.path())?.commit()?;
//!
//! assert_eq!(std::fs::read_to_string(folder.path().join("a.js"))?, "if (a <= b) go()\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod changed_lines;
mod commit;
mod diff;
mod encoding;
mod error;
mod indent;
mod lines;
mod matching;
mod nearest;
mod original;
mod pieces;
mod plan;
mod series;
mod squeeze;

pub use block::{Edit, parse};
pub use error::{EditError, SyntaxError};
pub use plan::Plan;

/// The size of the largest file that can be edited.
pub const MAX_FILE_BYTES: u64 = 100_000_000;
