//! Lets gofence's runtime, which is part of `syscall`, add a hook that runs when the program exits.
//!
//! The package lies beneath Go's own runtime, so it is compiled before the rewriter can be built,
//! and the rewriter's build shares it. Both builds therefore make this one change, without the rewriter.

use std::fs;

use super::Package;
use crate::error::Doing;
use crate::{Error, ToolCall};

pub(crate) const PACKAGE: &str = "internal/runtime/exithook";

/// The linker lets `syscall` name the function only if its own package says so.
const OFFER: &str = "package exithook\n\nimport _ \"unsafe\"\n\n//go:linkname Add\n";

pub(super) fn offer(call: &mut ToolCall, package: &Package) -> Result<(), Error> {
    for source in &package.sources {
        // A later Go may drop the function, and the offer would then not compile.
        let text = fs::read_to_string(source).doing("read", source)?;
        if text.contains("\nfunc Add(") {
            let offer = package.work().join("gofence_offer.go");
            fs::write(&offer, OFFER).doing("write", &offer)?;
            call.args.push(offer.into());
            break;
        }
    }
    Ok(())
}
