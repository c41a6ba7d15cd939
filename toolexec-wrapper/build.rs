//! Works out, once, what the wrapper would otherwise read its embedded sources for on every call:
//! the keys of its caches, and which packages have hooks.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use include_dir::{Dir, DirEntry};
use xxhash_rust::xxh3::Xxh3;

fn main() {
    println!("cargo::rerun-if-changed=src/compile");
    let mut tools = Xxh3::new();
    hash_embedded(&mut tools, &gofence_rewriter_go::SOURCE, &|_| true);
    println!(
        "cargo::rustc-env=GOFENCE_TOOLS_KEY={:032x}",
        tools.digest128()
    );

    // Everything that shapes a compiled package, and nothing else: a new key recompiles all of Go's library.
    let mut compile = Xxh3::new();
    hash_embedded(&mut compile, &gofence_rewriter_go::SOURCE, &|path| {
        !path.starts_with("checker")
    });
    hash_embedded(&mut compile, &gofence_rewriter_go::HOOKS, &|_| true);
    hash_embedded(&mut compile, &gofence_runtime_go::SOURCE, &|_| true);
    let wrapper: BTreeSet<_> = fs::read_dir("src/compile")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    wrapper
        .iter()
        .for_each(|path| compile.update(&fs::read(path).unwrap()));
    println!(
        "cargo::rustc-env=GOFENCE_COMPILE_KEY={:032x}",
        compile.digest128()
    );

    let lines = gofence_rewriter_go::HOOKS
        .files()
        .flat_map(|file| file.contents_utf8().unwrap().lines());
    let packages: BTreeSet<_> = lines
        .filter_map(|line| line.strip_prefix('[')?.split([' ', ']']).next())
        .collect();
    println!(
        "cargo::rustc-env=GOFENCE_HOOKED_PACKAGES={}",
        Vec::from_iter(packages).join(" ")
    );
}

fn hash_embedded(hash: &mut Xxh3, folder: &Dir, counts: &dyn Fn(&Path) -> bool) {
    for entry in folder.entries().iter().filter(|entry| counts(entry.path())) {
        match entry {
            DirEntry::Dir(folder) => hash_embedded(hash, folder, counts),
            DirEntry::File(file) if file.path().to_string_lossy().ends_with("_test.go") => {}
            DirEntry::File(file) => {
                hash.update(file.path().as_os_str().as_encoded_bytes());
                hash.update(file.contents());
            }
        }
    }
}
