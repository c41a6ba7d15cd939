//! Says so when the `agent` preset would allow what `workspace` refuses.

use std::path::Path;

use gofence_policy_core::{Denial, Endpoint, Kind, Operation, Origin};

use crate::{Action, Fence, Verdict};

const SUGGESTION: &str = "The `agent` preset would allow this; the user can choose it.";

impl Fence {
    /// For a denial that something met while it ran, where the action is known only by its target.
    pub fn suggest_agent(&self, denial: &mut Denial) {
        let target = denial.target.clone();
        let endpoint = Endpoint::parse(&target);
        let action = match (denial.operation, &endpoint) {
            // Not an open, which would be allowed of a device whose removal was refused.
            (Operation::Write, _) if Path::new(&target).is_absolute() => {
                Action::ChangeEntry(target.as_ref())
            }
            (Operation::Connect, Ok(endpoint)) => Action::Connect(endpoint),
            (Operation::Listen, Ok(endpoint)) => Action::Listen(endpoint),
            _ => return,
        };
        if denial.kind == Kind::Unlisted {
            self.suggest_agent_for(action, std::slice::from_mut(denial));
        }
    }

    pub(crate) fn suggest_agent_for(&self, action: Action, denials: &mut [Denial]) {
        // What the user has denied stays so under any preset.
        let is_presets = |denial: &Denial| denial.origin.as_ref().is_none_or(Origin::is_preset);
        if denials.iter().all(is_presets)
            && let [first, ..] = denials
            && self
                .agent()
                .is_some_and(|agent| agent.assess(action).verdict == Verdict::Allow)
        {
            first.hint = format!("{} {SUGGESTION}", first.hint);
        }
    }

    fn agent(&self) -> Option<&Self> {
        let bind = || {
            let mut policy = self
                .policy()
                .extends_workspace()
                .then(self.agent_preset)??;
            policy.workspace.clone_from(&self.policy().workspace);
            policy.protected.clone_from(&self.policy().protected);
            Some(Box::new(
                Self::new(policy, self.start().clone())
                    .supervised_if(self.supervised)
                    .for_script(self.script_folder.clone(), self.script_input.clone()),
            ))
        };
        self.agent.get_or_init(bind).as_deref()
    }
}
