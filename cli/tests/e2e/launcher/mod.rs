//! What happens once something runs: approvals, the audit log, limits and confinement.

pub mod approvals;
mod audit;
mod background;
mod call_flags;
mod children;
mod devices;
mod everyday;
mod fallbacks;
mod files;
mod git_scripts;
mod limits;
mod machines;
mod network;
mod scratch;
mod sh;
mod shortcuts;
pub mod stage;
mod sudden_death;
mod system_calls;
mod work_tree;
