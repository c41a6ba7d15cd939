//! End-to-end tests: the real binary, real Go builds, real processes and sockets.
//! They form one test program, so that it links once and every test shares one warm Go cache.

#[cfg(target_os = "linux")]
mod agent;
#[cfg(unix)]
mod building;
#[cfg(unix)]
mod cache;
mod check;
#[cfg(target_os = "linux")]
mod cpe;
mod edit;
#[cfg(unix)]
mod faults;
#[cfg(unix)]
mod files;
#[cfg(unix)]
mod front_ends;
#[cfg(unix)]
mod gate;
mod go;
mod harness;
#[cfg(target_os = "linux")]
mod hints;
#[cfg(target_os = "linux")]
mod hooks;
#[cfg(target_os = "linux")]
mod hosts;
#[cfg(target_os = "linux")]
mod interruptions;
#[cfg(target_os = "linux")]
mod launcher;
#[cfg(unix)]
mod manual;
mod mcp;
#[cfg(target_os = "linux")]
mod messages;
#[cfg(unix)]
mod network;
mod policy;
#[cfg(target_os = "linux")]
mod proofs;
#[cfg(unix)]
mod run;
#[cfg(target_os = "linux")]
mod shortcuts;
#[cfg(unix)]
mod store_guard;
#[cfg(unix)]
mod surroundings;
#[cfg(target_os = "linux")]
mod undo;
mod usage;
mod world;
