//! `gofence setup cpe`: CPE has no hooks, so the user gets the lines to add.

use std::path::Path;

use gofence_policy_core::text::quoted;

/// `policy` is a preset's name or an absolute path.
pub fn instructions(policy: Option<&Path>) -> anyhow::Result<String> {
    let policy = quoted(&policy.unwrap_or("agent".as_ref()).to_string_lossy());
    Ok(format!(
        "GOFLAGS=-toolexec=gofence GOFENCE_POLICY={policy} cpe\n"
    ))
}
