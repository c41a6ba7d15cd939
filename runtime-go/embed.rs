//! Carries the runtime's source in the `gofence` binary. Internal, with no stable interface.

use include_dir::{Dir, include_dir};

pub static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/go");
