//! Whatever a run changed can be put back, and undo itself loses nothing.

mod random;
mod scenarios;
mod tree;
