//! A saved file costs no more than it must, and nothing can change it afterwards.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;

use super::desk::Desk;
use crate::world::Finish;

const LARGE: usize = 4 << 20;

const MAPS_AND_REMOVES: &str = r#"package main
import ("os"; "syscall")
func main() {
    file, _ := os.OpenFile("data", os.O_RDWR, 0)
    mapped, _ := syscall.Mmap(int(file.Fd()), 0, 1, syscall.PROT_WRITE, syscall.MAP_SHARED)
    file.Close()
    os.Remove("data")
    mapped[0] = 'x'
}"#;

/// Small and large files are saved in different ways.
fn with_each_size(spoil: impl Fn(&Desk)) {
    for size in [10, LARGE] {
        let (desk, content) = (Desk::new(), "o".repeat(size));
        desk.write("work/data", &content);
        spoil(&desk);
        desk.undo(&[]).exits(0);
        assert!(desk.read("work/data") == content, "{size} bytes");
    }
}

fn open(desk: &Desk) -> File {
    File::options()
        .read(true)
        .write(true)
        .open(desk.work.join("data"))
        .unwrap()
}

#[test]
fn a_file_whose_first_removal_failed_comes_back() {
    let desk = Desk::with("");
    desk.change("rmdir README.md; touch -c -h -d 2001-01-01 README.md; rm README.md");
    desk.undo(&[]).exits(0);
    assert_eq!(desk.read("work/README.md"), "# Demo\n");
}

#[test]
fn another_hard_link_cannot_change_it() {
    with_each_size(|desk| {
        desk.by_hand("ln data ../outside/other");
        desk.change("rm data");
        desk.by_hand("printf x 1<> ../outside/other");
    });
}

#[test]
fn an_open_descriptor_cannot_change_it() {
    with_each_size(|desk| _ = desk.change("exec 3<> data; rm data; printf x >&3"));
    with_each_size(|desk| {
        let mut file = open(desk);
        desk.change("echo new > new; mv new data");
        file.write_all(b"x").unwrap();
    });
}

#[test]
fn an_outside_mapping_cannot_change_it() {
    with_each_size(|desk| {
        let (file, null) = (open(desk), std::ptr::null_mut());
        // SAFETY: a new mapping, of a file that is not empty.
        let mapped = unsafe {
            libc::mmap(
                null,
                1,
                libc::PROT_WRITE,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            )
        };
        assert_ne!(mapped, libc::MAP_FAILED);
        drop(file);
        desk.change("rm data");
        // SAFETY: the byte is mapped, and not used again.
        unsafe {
            mapped.cast::<u8>().write(b'x');
            libc::munmap(mapped, 1);
        }
    });
}

#[test]
fn the_runs_own_mapping_cannot_change_it() {
    let builder = Desk::new();
    let folder = builder.module("mapper", MAPS_AND_REMOVES);
    builder
        .command("go")
        .args(["build", "-buildvcs=false"])
        .current_dir(&folder)
        .done()
        .exits(0);
    with_each_size(|desk| {
        desk.by_hand(&format!("cp '{}/mapper' .", folder.display()));
        desk.change("./mapper");
    });
}

#[test]
fn removing_a_large_file_copies_nothing() {
    let desk = Desk::with("undo: {maxFileSize: 1KB}");
    desk.by_hand(&format!("head -c {LARGE} /dev/urandom > data"));
    let inode = |path| fs::metadata(path).unwrap().ino();
    let original = inode(desk.work.join("data"));
    desk.change("rm data");
    assert_eq!(inode(desk.stored_as("0/0")), original);
    desk.undo(&[]).exits(0);
    assert_eq!(inode(desk.work.join("data")), original);
}

#[test]
fn appending_to_a_large_file_copies_nothing() {
    let desk = Desk::new();
    desk.write("work/data", "o".repeat(LARGE));
    let before = desk.tree();
    desk.change("echo more >> data");
    assert!(desk.stored_bytes() < 10_000);
    desk.change("echo other > data");
    desk.undo(&[]).exits(0);
    desk.undo(&[]).exits(0);
    desk.is_as(&before);
}
