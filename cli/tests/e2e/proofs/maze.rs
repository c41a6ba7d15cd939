//! Random operations in random trees, judged by where the kernel really went.

use super::PLAIN;
use crate::go::repository;
use crate::world::{Finish, World, text};

#[test]
fn verdicts_follow_the_kernel_through_links_and_dot_dots() {
    let world = World::new();
    world.policy("extends: locked\nallowedPaths: ['./*/in']\n");
    let source = repository().join("testdata/maze");
    let (plain, fenced) = (
        world.build_as("plain", &source, &[PLAIN]),
        world.build_as("fenced", &source, &[]),
    );
    let (seed, trials) = ("1", "600");
    let done = world
        .command(plain)
        .args(["compare", seed, trials, text(&world.work), text(&fenced)])
        .done();
    let counts = done.exits(0).json();
    assert!(counts["wrong"].is_null(), "{counts}\n{}", done.stderr);
    for class in ["inside", "outside", "missing"] {
        assert!(
            counts[class].as_u64() > Some(50),
            "too few trials were {class}: {counts}"
        );
    }
}
