//! What is kept of a file, and that several files change together or not at all.

use std::fs;

use gofence_edit::{Plan, parse};

use crate::{apply, assert_error, block, edited_bytes};

#[test]
fn encodings_are_kept() {
    type Encoder = fn(&str) -> Vec<u8>;
    let encoders: [Encoder; 5] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
        |text| text.chars().map(|c| c as u8).chain(0x80..=0xFF).collect(),
        |text| [text.as_bytes(), b"\xFF"].concat(),
    ];
    for encode in encoders {
        let after = edited_bytes(&encode("café\r\nnaïve\r\n"), &block("f", "café", "thé\nà"));
        assert_eq!(after.unwrap(), encode("thé\r\nà\r\nnaïve\r\n"));
    }
    assert_error(
        edited_bytes(b"caf\xE9", &block("f", "caf", "茶")),
        "cannot hold '茶'",
    );
}

#[test]
fn what_is_not_a_text_file_is_refused() {
    for content in [&b"a\0b"[..], b"\xFF\xFEa", b"a\x01\x02\x03\x89"] {
        assert_error(edited_bytes(content, &block("f", "a", "b")), "binary");
    }
    let folder = tempfile::tempdir().unwrap();
    let large = fs::File::create(folder.path().join("large")).unwrap();
    large.set_len(gofence_edit::MAX_FILE_BYTES + 1).unwrap();
    for (path, expected) in [
        ("large", "over 100 MB"),
        (".", "not a regular"),
        ("no", "no such file"),
    ] {
        assert_error(apply(folder.path(), &block(path, "a", "b")), expected);
    }
}

#[test]
fn one_failing_edit_changes_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let contents = || ["a", "b"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    fs::write(folder.path().join("a"), "one").unwrap();
    fs::write(folder.path().join("b"), "two").unwrap();

    let result = apply(
        folder.path(),
        &(block("a", "one", "1") + &block("b", "three", "3")),
    );
    assert_error(result, "edit 2: b: the search text was not found");
    assert_eq!(contents(), ["one", "two"]);

    apply(
        folder.path(),
        &(block("a", "one", "1") + &block("b", "two", "2")),
    )
    .unwrap();
    assert_eq!(contents(), ["1", "2"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn the_diff_numbers_its_lines_from_the_start_of_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let content: String = (1..=40).map(|number| format!("<{number}é>\n")).collect();
    fs::write(folder.path().join("f"), content).unwrap();
    let blocks = block("f", "<10é>", "<10è>\nmore") + &block("f", "<30é>\n", "");
    let expected = "--- a/f\n+++ b/f\n\
        @@ -7,7 +7,8 @@\n <7é>\n <8é>\n <9é>\n-<10é>\n+<10è>\n+more\n <11é>\n <12é>\n <13é>\n\
        @@ -27,7 +28,6 @@\n <27é>\n <28é>\n <29é>\n-<30é>\n <31é>\n <32é>\n <33é>\n";
    assert_eq!(
        Plan::new(&parse(&blocks).unwrap(), folder.path())
            .unwrap()
            .diff(),
        expected
    );
}

#[test]
fn another_programs_change_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f");
    fs::write(&path, "a\n").unwrap();
    let plan = Plan::new(&parse(&block("f", "a", "b")).unwrap(), folder.path()).unwrap();
    assert_eq!(plan.diff(), "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n");
    fs::write(&path, "a, and more\n").unwrap();

    assert_error(
        plan.commit().map_err(|error| error.to_string()),
        "another program changed",
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "a, and more\n");
}

#[cfg(unix)]
#[test]
fn concurrent_edits_of_one_file_all_land() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f"), "abcdef").unwrap();
    std::thread::scope(|scope| {
        for letter in ["a", "b", "c", "d", "e", "f"] {
            let blocks = block("f", letter, &letter.to_uppercase());
            let folder = folder.path();
            scope.spawn(move || apply(folder, &blocks).unwrap());
        }
    });
    assert_eq!(
        fs::read_to_string(folder.path().join("f")).unwrap(),
        "ABCDEF"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn mode_and_symlinks_are_kept() {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let real = folder
        .path()
        .join(std::ffi::OsStr::from_bytes(b"not utf-8 \xFF"));
    fs::write(&real, "a b").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
    symlink(&real, folder.path().join("one")).unwrap();
    symlink("one", folder.path().join("two")).unwrap();

    apply(
        folder.path(),
        &(block("one", "a", "1") + &block("two", "b", "2")),
    )
    .unwrap();

    assert_eq!(fs::read_to_string(&real).unwrap(), "1 2");
    assert_eq!(
        fs::metadata(&real).unwrap().permissions().mode() & 0o7777,
        0o751
    );
    assert_eq!(fs::read_link(folder.path().join("one")).unwrap(), real);
    assert!(folder.path().join("two").is_symlink());
}
