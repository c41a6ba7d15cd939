//! Released items that gofence itself does not reach from outside this crate.

use gofence_launcher::enforcement;
use gofence_policy_core::{Confinement, Policy};

#[test]
fn enforcement_says_what_a_policy_leaves_unconfined() {
    let policy = Policy {
        confinement: Confinement::Off,
        ..Policy::default()
    };
    let floor = &enforcement(&policy)[0];
    assert_eq!(floor.name, "the floor under writes");
    assert_eq!(floor.state, Err("the policy has confinement: off".into()));
}
