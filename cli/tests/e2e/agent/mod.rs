//! The `agent` preset, and the keys that it turns on.

mod credentials;
mod dotenv;
mod effects;
mod jobs;
mod network;
mod places;
mod project;
mod scripts;
mod suggestion;
mod toolchains;

use crate::world::{Done, World};

/// A world whose policy is `agent`, with `more` added.
fn unattended(more: &str) -> World {
    let world = World::new();
    world.policy(&format!("extends: agent\n{more}"));
    world
}

fn sh(world: &World, script: &str) -> Done {
    world.run(&["sh", script])
}
