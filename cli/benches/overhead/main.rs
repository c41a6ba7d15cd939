//! What the sandbox costs, beside plain Go and bubblewrap.
//!
//! `cargo bench -p gofence` runs every group; `cargo bench -p gofence -- files builds` runs some.
//! The two sides of a row take turns, and the row gives the median of their ratios.

#[cfg(target_os = "linux")]
mod bench;
#[cfg(target_os = "linux")]
mod builds;
#[cfg(target_os = "linux")]
mod everyday;
#[cfg(target_os = "linux")]
mod floor;
#[cfg(target_os = "linux")]
mod hooks;
#[cfg(target_os = "linux")]
mod hosts;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod scaling;
#[cfg(target_os = "linux")]
mod undo;

#[cfg(target_os = "linux")]
fn main() {
    type Group = fn(&bench::Bench);
    let groups: [(&str, Group); 11] = [
        ("builds", builds::warm),
        ("first-build", builds::cold),
        ("files", programs::files),
        ("network", programs::network),
        ("commands", programs::commands),
        ("footprint", programs::footprint),
        ("scaling", scaling::tenfold),
        ("undo", undo::all),
        ("hooks", hooks::per_call),
        ("hosts", hosts::by_name),
        ("everyday", everyday::all),
    ];
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let names = groups.map(|(name, _)| name);
    assert!(
        chosen.iter().all(|name| names.contains(&name.as_str())),
        "the groups are {}",
        names.join(", ")
    );
    let bench = bench::Bench::new();
    println!("| Work | Measured | Against | Ratio | Target |\n|---|---|---|---|---|");
    for (name, group) in groups {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            group(&bench);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("the benchmark runs on Linux only");
}
