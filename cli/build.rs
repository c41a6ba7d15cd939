//! Links the binary so that it starts sooner, since every command of an agent's waits for that.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| env::var(name).unwrap_or_default();
    let target = setting("TARGET");
    let is_chosen = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        || setting("CARGO_ENCODED_RUSTFLAGS").contains("relocation-model");
    if target != setting("HOST") || target != "x86_64-unknown-linux-gnu" || is_chosen {
        return;
    }
    // At a fixed address, the loader need not rewrite fifty pages of pointers.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // With its own unwinder, it need not load libgcc_s.
    if let Some(unwinder) = static_unwinder() {
        let path = unwinder.display();
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,{path},--pop-state");
    }
}

fn static_unwinder() -> Option<PathBuf> {
    let compiler = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let mut ask = Command::new(compiler);
    let answer = ask.arg("-print-file-name=libgcc_eh.a").output().ok()?;
    let path = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim_end());
    (path.is_absolute() && path.is_file()).then_some(path)
}
