//! Undo and history as people use them.
