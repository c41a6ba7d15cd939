//! What this machine can enforce on commands: the table that `doctor` prints, and what happens
//! when a policy asks for more.

use gofence_policy_core::{Confinement, Denial, Operation, Policy};

use crate::Session;
use crate::confine::{Confined, Kernel};
use crate::session::invariant;
use crate::tree::TRACKS_DESCENDANTS;

/// One kind of protection for commands and their descendants.
#[derive(Debug)]
pub struct Protection {
    pub name: &'static str,
    /// The mechanism that provides it here, or why there is none.
    pub state: Result<String, String>,
}

/// What is enforced on this machine, under `policy`.
pub fn enforcement(policy: &Policy) -> Vec<Protection> {
    let mut protections = Kernel::probe().protections();
    if !confines(policy) {
        let setting = if policy.disabled {
            "enabled: false"
        } else {
            "confinement: off"
        };
        protections
            .iter_mut()
            .for_each(|protection| protection.state = Err(format!("the policy has {setting}")));
    }
    protections.push(limits());
    protections
}

pub(crate) fn confines(policy: &Policy) -> bool {
    !policy.disabled && policy.confinement != Confinement::Off
}

fn limits() -> Protection {
    let means = if cfg!(windows) {
        "a Job Object"
    } else {
        "a watchdog"
    };
    let state = if TRACKS_DESCENDANTS {
        Ok(means.into())
    } else {
        Err("this system cannot follow descendants".into())
    };
    Protection {
        name: "limits on the whole process tree",
        state,
    }
}

/// Says once what will not be enforced on `target`, or refuses it under `confinement: require`.
pub(crate) fn admit(
    session: &Session,
    confined: Confined,
    target: &str,
) -> Result<(), Box<Denial>> {
    let policy = session.policy();
    if !confines(policy) {
        // The judge still sees paths and commands in the arguments, but nothing sees a connection.
        if confined != Confined::Program && policy.is_open_but_limits_network() {
            session.notice(
                "not enforced for commands: the network rules, since `open` has confinement: off",
            );
        }
        return Ok(());
    }
    let mut protections = session.kernel().protections();
    // The program has its own checks, and needs only the floor; its commands are admitted one by one.
    if confined == Confined::Program && (protections[0].state.is_ok() || !cfg!(target_os = "linux"))
    {
        return Ok(());
    }
    protections.push(limits());
    match describe_gaps(&protections) {
        Some(gaps) if policy.confinement == Confinement::Require => {
            let reason =
                format!("the policy requires confinement, and these are not enforced here: {gaps}");
            let hint = "Stop and tell the user; `gofence doctor` shows what this machine enforces.";
            return Err(Box::new(invariant(
                Operation::Exec,
                target,
                "confinement: require",
                reason,
                hint,
            )));
        }
        Some(gaps) => session.notice(&format!("not enforced by the kernel here: {gaps}")),
        None => {}
    }
    if policy.allows_every_host() {
        report_name_rules(session);
    }
    Ok(())
}

/// Lists what is missing, with each cause once.
fn describe_gaps(protections: &[Protection]) -> Option<String> {
    let gaps: Vec<_> = protections
        .iter()
        .filter_map(|gap| Some((gap.name, gap.state.as_ref().err()?)))
        .collect();
    let describe = |gaps: &[(&str, &String)]| {
        format!(
            "{} ({})",
            gaps.iter().map(|gap| gap.0).collect::<Vec<_>>().join(", "),
            gaps[0].1
        )
    };
    (!gaps.is_empty()).then(|| {
        gaps.chunk_by(|a, b| a.1 == b.1)
            .map(describe)
            .collect::<Vec<_>>()
            .join("; ")
    })
}

/// The kernel sees only addresses. A preset's names, such as a cloud's metadata host, come with theirs.
fn report_name_rules(session: &Session) {
    let rules = session.policy().denied_hosts.iter();
    let by_user = rules.filter(|rule| !rule.origin.is_preset());
    let names: Vec<_> = by_user
        .filter(|rule| rule.pattern.is_name() && !rule.exception)
        .map(|rule| rule.text.as_str())
        .collect();
    if !names.is_empty() {
        let names = names.join(", ");
        session.notice(&format!(
            "not enforced for commands: the names in deniedHosts ({names}); address rules are"
        ));
    }
}
