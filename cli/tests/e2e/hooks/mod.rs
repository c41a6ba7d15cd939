//! `gofence setup` and `gofence hook`: with recorded events, and in `real` with the agents themselves.

mod commands;
mod doctor;
mod failures;
mod files;
mod real;
mod setup;
mod stand_in;
