//! `gofence run` without the go command: it is really left out, and no result differs for that.

mod changed;
mod rig;
mod unchanged;
