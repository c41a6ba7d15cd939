//! What this machine can enforce on commands: the table that `doctor` prints, and what happens
//! when a policy asks for more.

use gofence_policy_core::proxies::{PROXY_VARIABLES, named_in};
use gofence_policy_core::{Confinement, Denial, Endpoint, Mode, Operation, Policy, Rule};

use crate::confine::{HOST_RULES, KERNEL, NETWORK_SWITCH, Protection, confines, has_network};
use crate::session::{Session, invariant};
use crate::tree::tracking;

/// What is enforced on this machine, under `policy`.
pub fn enforcement(policy: &Policy) -> Vec<Protection> {
    let mut protections = KERNEL.protections();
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

/// Whether undo learns of what commands change.
pub fn sees_commands(policy: &Policy) -> bool {
    confines(policy) && KERNEL.supervises()
}

/// The rules that hold for a Go program and, on any machine, not for a command.
pub fn rules_not_binding_commands(policy: &Policy) -> Vec<String> {
    let mut rules = Vec::new();
    if policy.commands_read_more() {
        rules.push("the allow lists, as far as reading goes; deniedPaths is".into());
    }
    if policy.is_open_but_limits_network() {
        // The judge still sees paths and commands in the arguments, but nothing sees a connection.
        rules.push("the network rules, since `open` has confinement: off".into());
    }
    rules
}

/// The same for the proxies that the environment names, where the policy lets a command use them.
pub fn rules_lost_behind_proxies(policy: &Policy) -> Vec<String> {
    let is_allowed = |it: &String| Endpoint::parse(it).is_ok_and(|it| policy.connect(&it).is_ok());
    let mut proxies = named_in(PROXY_VARIABLES, |name| std::env::var(name).ok());
    proxies.retain(|proxy| policy.limits_hosts() && is_allowed(proxy));
    proxies.iter().map(|proxy| behind_proxy(proxy)).collect()
}

pub(crate) fn behind_proxy(proxy: &str) -> String {
    format!("the host rules, on what is reached through the proxy at {proxy}")
}

/// What the host rules come to for a command on this machine.
pub fn host_rules_for_commands(policy: &Policy) -> String {
    let protections = enforcement(policy);
    let state = |name| {
        protections
            .iter()
            .find(|it| it.name == name)
            .map(|it| &it.state)
    };
    let is_cut_off = !has_network(policy) && policy.mode == Mode::Enforce;
    match (state(HOST_RULES), state(NETWORK_SWITCH)) {
        (Some(Err(why)), Some(Ok(_))) if is_cut_off => {
            format!("a command gets no network at all here: {why}")
        }
        (Some(Err(why)), _) => format!("not enforced for commands here: {why}"),
        _ => "commands are held to the same rules".into(),
    }
}

/// What the policy turns on that the judge cannot hold a command to.
fn keys_for_supervisor(policy: &Policy) -> Vec<&'static str> {
    let has_hosts = policy.allowed_hosts.iter().any(|rule| !rule.exception);
    let hosts = match has_network(policy) {
        true => "allowedHosts (any host can be reached)",
        false => "allowedHosts",
    };
    let keys = [
        ("allowDotenv", policy.allow_dotenv),
        ("allowToolCredentials", policy.allow_tool_credentials),
        ("temp.allowNewNames", policy.temp.allow_new_names),
        (hosts, has_hosts && !policy.allows_every_host()),
        (
            "deniedHosts",
            has_network(policy) && policy.denied_hosts.iter().any(Rule::is_own_entry),
        ),
    ];
    let on = keys.into_iter().filter(|(_, on)| *on && !policy.disabled);
    on.map(|(key, _)| key).collect()
}

fn limits() -> Protection {
    Protection {
        name: "limits on the whole process tree",
        state: tracking().map(String::from).map_err(String::from),
    }
}

/// The program has its own checks, and needs only the floor; its commands are admitted one by one.
pub(crate) fn admit_program(session: &Session, target: &str) -> Result<(), Box<Denial>> {
    let lacks_floor = || cfg!(target_os = "linux") && KERNEL.protections()[0].state.is_err();
    if confines(session.policy()) && lacks_floor() {
        admit(session, target)?;
    }
    Ok(())
}

pub(crate) fn admit_command(session: &Session, target: &str) -> Result<(), Box<Denial>> {
    if confines(session.policy()) {
        admit(session, target)?;
    } else if let Some(keys) = describe_lost_keys(session.policy()) {
        session.notice(&keys);
    }
    for rules in rules_not_binding_commands(session.policy()) {
        session.notice(&format!("not enforced for commands: {rules}"));
    }
    Ok(())
}

/// Says once what the kernel will not enforce, or refuses `target` under `confinement: require`.
fn admit(session: &Session, target: &str) -> Result<(), Box<Denial>> {
    let Some(gaps) = describe_gaps(&enforcement(session.policy())) else {
        return Ok(());
    };
    if session.policy().confinement == Confinement::Require {
        let reason =
            format!("the policy requires confinement, and these are not enforced here: {gaps}");
        let hint = "Stop and tell the user; `gofence doctor` shows what this machine enforces.";
        let rule = "confinement: require";
        return Err(invariant(Operation::Exec, target, rule, reason, hint).into());
    }
    let mut notice = format!("not enforced by the kernel here: {gaps}");
    notice.extend(describe_lost_keys(session.policy()).map(|keys| format!("; {keys}")));
    session.notice(&notice);
    Ok(())
}

/// The keys of `policy` that do not hold for commands on this machine, in a sentence.
pub fn describe_lost_keys(policy: &Policy) -> Option<String> {
    let keys = keys_for_supervisor(policy).join(", ");
    (!keys.is_empty() && !sees_commands(policy)).then(|| {
        format!(
            "these need a supervisor, and none runs here, so they do not hold for commands: {keys}"
        )
    })
}

/// Lists what is missing, with each cause once.
fn describe_gaps(protections: &[Protection]) -> Option<String> {
    let gaps: Vec<_> = protections
        .iter()
        .filter_map(|gap| Some((gap.name, gap.state.as_ref().err()?)))
        .collect();
    let describe = |gaps: &[(&str, &String)]| {
        let names: Vec<_> = gaps.iter().map(|gap| gap.0).collect();
        format!("{} ({})", names.join(", "), gaps[0].1)
    };
    let causes: Vec<_> = gaps.chunk_by(|a, b| a.1 == b.1).map(describe).collect();
    (!causes.is_empty()).then(|| causes.join("; "))
}
