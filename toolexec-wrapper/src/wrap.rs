//! What to do with each tool call.

use gofence_policy_core::{Denial, Policy};

use crate::compile::{exit_hook, has_hooks};
use crate::program::Handoff;
use crate::{Error, ToolCall, Toolchain, bundled, compile, link, version};

const COMPILE_KEY: &str = env!("GOFENCE_COMPILE_KEY");

/// What the link step needs of the command line and the launcher.
pub trait PolicyHost {
    /// Gives the policy and its warnings.
    fn load(&self) -> Result<(Policy, Vec<String>), String>;
    /// Reports and records the gate's denials, and gives back those that stop the build.
    fn settle(&self, policy: &Policy, denials: Vec<Denial>) -> Result<Vec<Denial>, String>;
    fn note(&self, message: &str);
}

/// Runs the tool and gives its exit code, or becomes it.
pub fn wrap(call: ToolCall, host: &dyn PolicyHost) -> Result<i32, Error> {
    let handoff = Handoff::of_caller();
    if let Some(handoff) = &handoff {
        handoff.witness(&call);
    }
    let load = || match &handoff {
        Some(handoff) => Ok((handoff.policy()?, Vec::new())),
        None => host.load().map_err(Error::Policy),
    };
    let result = match (call.name(), call.asks_version()) {
        ("compile", true) => {
            // Go asks this first, so a bad policy or an old Go stops the build before any work is done.
            Toolchain::of_caller()
                .and_then(|_| load())
                .and_then(|_| version::answer(&call, COMPILE_KEY))
        }
        ("compile", false) => compile::run(call),
        ("link", true) => load()
            .and_then(|(policy, warnings)| version::answer(&call, &link::key(policy, &warnings)?)),
        ("link", false) => load().and_then(|(policy, warnings)| {
            // Of the calls that load the policy, only a link's output reaches the user.
            if !warnings.is_empty() && link::is_first_of_build(&call) {
                for warning in warnings {
                    host.note(&format!("warning: {warning}"));
                }
            }
            link::run(call, policy, host, handoff.is_some())
        }),
        _ => version::answer_or_hand_over(&call),
    };
    if let (Some(handoff), Err(error)) = (&handoff, &result) {
        handoff.report(error);
    }
    result
}

/// Wraps the build of the rewriter itself, which gets no checks.
///
/// It answers as [`wrap`] does, so that both builds share the packages beneath `syscall`, half of
/// the work on an empty cache. A package that has a hook must have flags of its own here, so that it
/// is cached apart: a sandboxed build would otherwise be handed this one's copy.
pub fn wrap_bootstrap(call: ToolCall) -> Result<i32, Error> {
    let package = call.value("-p").and_then(|package| package.to_str());
    let package = package.unwrap_or_default();
    match (call.name(), call.asks_version()) {
        ("compile", true) => version::answer(&call, COMPILE_KEY),
        ("compile", false) if package == exit_hook::PACKAGE => compile::run(call),
        ("compile", false) if has_hooks(package) && !call.has(bundled::BOOTSTRAP_MARK) => Err(
            Error::Input("only gofence itself may build without checks".into()),
        ),
        _ => call.hand_over(),
    }
}
