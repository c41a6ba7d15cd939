//! The released names of what `policy-core`, `policy-file` and `judge` hold. Nothing in gofence
//! uses this crate, and it gains no items.
//!
//! ```
//! use gofence_policy::{Fence, Request, Start, Verdict, load};
//!
//! let request = Request { policy: Some("workspace".into()), ..Request::default() };
//! let fence = Fence::new(load(&request)?.policy, Start::here()?);
//! let verdict: Verdict = fence.script("git push", fence.workspace(), &[]);
//! assert_eq!(verdict.denials[0].rule, "deniedCommands: git push|send-pack");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use gofence_judge::{Fence, Findings as Verdict, FoundCommand, Invocation, Variables};
pub use gofence_policy_core::{
    Access, Actor, Audit, AuditDetail, CommandPattern, CompiledError, Confinement, Decision,
    Denial, Endpoint, Grant, HostPattern, ImportAction, ImportPattern, Kind, Limits, ListKind,
    Mode, NamePattern, NativePath, Operation, Operator, Origin, PathPattern, PathRequest,
    PatternError, Policy, Presence, Resolved, Rule, RuntimePolicy, Start, Treatment, folders,
    resolve, text,
};
pub use gofence_policy_file::{Changes, LoadError, Loaded, Narrowing, Request, describe, load};

pub mod authoring {
    use gofence_policy_file::authoring::{self, CommandJudge};
    pub use gofence_policy_file::authoring::{
        Attempt, Proposal, describe, import_safecmd, lint, preset_names, schema, show, template,
    };

    pub struct Learner(authoring::Learner);

    impl Learner {
        pub fn new(policy: crate::Policy, start: crate::Start) -> Self {
            let judge = CommandJudge {
                deny_rules: gofence_judge::descendant,
                subcommand: gofence_judge::subcommand,
            };
            Self(authoring::Learner::new(policy, start, judge))
        }

        pub fn add(&mut self, attempt: &Attempt) {
            self.0.add(attempt);
        }

        pub fn finish(self) -> Proposal {
            self.0.finish()
        }
    }
}
