//! What happens once something runs: approvals, the audit log, limits and confinement.

mod approvals;
mod audit;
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
