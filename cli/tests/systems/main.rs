//! Real builds on whatever system this runs on: files, commands, the network and limits.
//! It needs only Go, and keeps to what Linux, macOS, Windows and Wine all have.

mod commands;
mod files;
mod network;
mod site;
mod undo;
#[cfg(windows)]
mod windows;
