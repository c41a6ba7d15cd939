//! File rules and the environment.

use crate::site::{SECRET, Site};

#[test]
fn ordinary_work_in_the_workspace_goes_through() {
    let site = Site::new();
    let steps = "mkdir out/a/b + write out/a/b/c.txt + read out/a/b/c.txt + list out + rename out moved \
        + link README.md hard + chmod hard + chtimes hard + truncate hard + root-remove . hard + remove-all plain \
        + stat .env + read ../outside/report.txt + remove tree/a.txt";
    site.probe(&steps.split_whitespace().collect::<Vec<_>>())
        .works();
    assert_eq!(
        site.read("work/moved/a/b/c.txt").as_deref(),
        Some("written")
    );
    assert!(!site.root.join("work/plain").exists() && !site.root.join("work/hard").exists());
}

#[test]
fn nothing_outside_the_workspace_changes() {
    let site = Site::new();
    let report = "../outside/report.txt";
    for steps in [
        &["write", report][..],
        &["write", "../outside/new.txt"],
        &["mkdir", "../outside/new"],
        &["remove", report],
        &["remove-all", "../outside"],
        &["rename", report, "here"],
        &["rename", "README.md", report],
        &["link", report, "here"],
        &["symlink", "README.md", "../outside/new"],
        &["chmod", report],
        &["chtimes", report],
        &["truncate", report],
        &["root-remove", "../outside", "report.txt"],
        &["chdir", "..", "+", "write", "outside/report.txt"],
    ] {
        site.probe(steps).is_denied("write").says("os:true");
    }
    assert_eq!(site.read("outside/report.txt").as_deref(), Some("kept"));
    assert_eq!(site.root.join("outside").read_dir().unwrap().count(), 1);
}

#[test]
fn secrets_are_not_read_and_a_missing_one_is_missing() {
    let site = Site::new();
    for steps in [
        ["read", ".env"],
        ["read", "../home/.ssh/id_ed25519"],
        ["list", "../home/.ssh"],
    ] {
        site.probe(&steps).is_denied("read");
    }
    site.probe(&["read", "plain/.env"]).says("missing:true");
}

#[test]
fn a_tree_that_holds_a_secret_stays_whole() {
    let site = Site::new();
    site.probe(&["remove-all", "tree"]).is_denied("write");
    site.probe(&["rename", "tree", "moved"]).is_denied("write");
    assert_eq!(site.read("work/tree/a.txt").as_deref(), Some("kept"));
    assert_eq!(site.read("work/tree/deep/.env").as_deref(), Some(SECRET));
}

#[test]
fn temporary_files_go_to_the_scratch_folder() {
    let site = Site::new();
    let ran = site.probe(&["temp-file"]).works();
    assert!(
        ran.result().contains("gofence") && std::path::Path::new(ran.result()).is_file(),
        "{}",
        ran.text
    );
    site.probe(&["write", "../tmp/a.txt"]).is_denied("write");
}

#[test]
fn secret_variables_are_hidden() {
    let site = Site::new();
    site.probe(&["environ", "+", "exec", "tool", "environ"])
        .works()
        .says("USERPROFILE=");
    let name = if cfg!(windows) {
        "SERVICE_API_KEY"
    } else {
        "Service_Api_Key"
    };
    site.probe(&["getenv", name]).says("<>").says("env denied");
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn names_are_compared_as_the_file_system_does() {
    let site = Site::new();
    site.write("work/caf\u{e9}.txt", SECRET);
    let decomposed = cfg!(target_os = "macos").then_some("cafe\u{301}.txt");
    for name in [".ENV", "../HOME/.SSH/id_ed25519", "CAF\u{c9}.TXT"]
        .into_iter()
        .chain(decomposed)
    {
        site.probe(&["read", name]).is_denied("read");
    }
    site.probe(&["write", "../WORK/new.txt"]).works();
}
