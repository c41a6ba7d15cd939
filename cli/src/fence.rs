//! Binds a policy to this call, alike for every subcommand.

use gofence_judge::Fence;
use gofence_launcher::sees_commands;
use gofence_policy_core::{Policy, Start};

pub fn here(policy: Policy) -> std::io::Result<Fence> {
    Ok(equipped(Fence::new(policy, Start::here()?)))
}

/// Tells the judge what it cannot find out by itself.
pub fn equipped(fence: Fence) -> Fence {
    fence.supervised_if(sees_commands).suggesting(agent_preset)
}

fn agent_preset() -> Option<Policy> {
    let request = gofence_policy_file::Request {
        policy: Some("agent".into()),
        ..Default::default()
    };
    Some(gofence_policy_file::load(&request).ok()?.policy)
}
