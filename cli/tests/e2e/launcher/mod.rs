//! What happens once something runs: approvals, the audit log, limits and confinement.

pub mod approvals;
mod audit;
mod background;
mod call_flags;
mod children;
mod everyday;
mod fallbacks;
mod files;
mod limits;
mod network;
mod sh;
pub mod stage;
mod work_tree;
