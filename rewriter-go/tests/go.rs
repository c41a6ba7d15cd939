//! Runs the Go module's own tests, so that `cargo test` is the one test command.

use std::process::Command;

#[test]
fn the_go_packages_own_tests_pass() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/go");
    assert!(
        Command::new("go")
            .args(["test", "./..."])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}
