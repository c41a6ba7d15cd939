//! Undo and history as people use them.

mod damage;
mod deep;
mod desk;
mod diff;
mod git;
mod history;
mod inside;
mod later_work;
mod names;
mod results;
mod saved_files;
mod store;
