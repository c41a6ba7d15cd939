//! One module per subcommand: its flags, and a `run` that turns them into library calls and output.

pub mod audit;
pub mod broker;
pub mod check;
pub mod completions;
pub mod doctor;
pub mod edit;
pub mod explain;
pub mod history;
pub mod hook;
pub mod jobs;
pub mod launch;
pub mod manual;
pub mod mcp;
pub mod policy;
pub mod rewrite;
pub mod run;
pub mod setup;
pub mod sh;
pub mod toolexec;
pub mod undo;
pub mod warm;
