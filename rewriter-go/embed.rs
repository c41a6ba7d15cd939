//! Carries the rewriter's source in the `gofence` binary. Internal, with no stable interface.

use include_dir::{Dir, include_dir};

/// A Go module with one `main` package per tool.
pub static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/go");
pub static HOOKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/hooks");
