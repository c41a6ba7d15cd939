//! The workspace is the git root, and its temp files are its own.

use std::fs;

use super::{sh, unattended};
use crate::launcher::stage::as_each_user;
use crate::world::{Done, Finish, World, text};

fn sh_in(world: &World, folder: &str, script: &str) -> Done {
    world
        .gofence(&["sh", script])
        .current_dir(world.root.join(folder))
        .done()
}

#[test]
fn the_workspace_is_the_git_root_and_the_shell_starts_where_it_is() {
    let world = unattended("");
    let probe = world.probe("extends: agent");
    let program = |path| {
        probe
            .command()
            .args(["write", path])
            .current_dir(world.work.join("sub"))
            .done()
    };
    sh_in(&world, "work/sub", "touch ../shell").exits(126);
    program("../program").exits(1);
    assert!(!world.work.join("shell").exists() && !world.work.join("program").exists());

    world.plainly("git init -q").exits(0);
    sh_in(&world, "work/sub", "touch ../shell; pwd")
        .is_undisturbed()
        .prints("/work/sub\n");
    program("../program").exits(0);
    program("../../outside/new").exits(1);
    world.run(&["undo"]).exits(0);
    assert!(world.work.join("shell").exists() && !world.work.join("program").exists());
    let narrowed = ["sh", "--workspace=.", "touch ../again"];
    world
        .gofence(&narrowed)
        .current_dir(world.work.join("sub"))
        .done()
        .exits(126);
}

#[test]
fn codexs_placeholder_is_no_repository() {
    let world = unattended("").with_repository();
    let probe = world.probe("extends: agent");
    let reach_above = |shell, program| {
        sh_in(&world, "work/sub", "touch ../shell").exits(shell);
        let mut command = probe.command();
        command.args(["write", "../program"]);
        command
            .current_dir(world.work.join("sub"))
            .done()
            .exits(program);
    };
    for name in [".git", ".codex"] {
        fs::create_dir(world.work.join("sub").join(name)).unwrap();
    }
    reach_above(0, 0);
    world.plainly("git init -q sub").exits(0);
    reach_above(126, 1);
}

#[test]
fn a_repository_of_dotfiles_is_no_workspace() {
    let world = unattended("");
    let probe = world.probe("extends: agent");
    let notes = world.write("home/notes/a.md", "");
    world.plainly("git init -q ../home").exits(0);
    sh_in(&world, "home/notes", "touch b.md").is_undisturbed();
    sh_in(&world, "home/notes", "touch ../b.md").exits(126);
    let mut program = probe.command();
    program
        .args(["write", "c.md", "+", "write", "../c.md"])
        .current_dir(notes.parent().unwrap());
    program.done().prints("write ok").prints("write failed");
    assert!(!world.home.join("c.md").exists());
}

#[test]
fn tmpdir_lasts_for_one_workspace_and_is_hidden_from_others() {
    let world = unattended("").with_repository();
    let file = sh(
        &world,
        r#"echo draft > "$TMPDIR/note"; printf %s "$TMPDIR/note""#,
    )
    .stdout;
    sh_in(&world, "work/sub", r#"cat "$TMPDIR/note""#)
        .is_undisturbed()
        .prints("draft");
    let probe = world.probe("extends: agent");
    probe
        .run(&format!("read {file} + temp-file + write $TMPDIR/from-go"))
        .exits(0)
        .prints("draft");
    sh(&world, r#"ls "$TMPDIR""#).prints("from-go");

    assert_eq!(
        sh_in(&world, "outside", r#"ls "$TMPDIR""#).exits(0).stdout,
        ""
    );
    world.executable("outside/peek", &format!("cat {file}; echo x > {file}"));
    let mut program = probe.command();
    program.args(["read", &file]).current_dir(&world.outside);
    for done in [sh_in(&world, "outside", "./peek"), program.done()] {
        assert!(
            !done
                .says("another workspace's temp file")
                .stdout
                .contains("draft")
        );
    }
    assert_eq!(fs::read_to_string(file).unwrap(), "draft\n");
}

#[test]
fn a_workspace_changes_only_the_names_that_it_made_in_the_temp_folder() {
    as_each_user(|job| {
        let world = unattended("");
        world.write("tmp/theirs", "theirs");
        world.write("tmp/folder/theirs", "theirs");
        let made = "cd ../tmp; echo a > mine; mkdir -p tree/deep; ln -s theirs link";
        job(&world, made).done().is_undisturbed();
        let changed = "set -e; cd ../tmp; sed -i s/a/b/ mine; mv mine moved; cp moved tree/deep; rm link; cat theirs";
        job(&world, changed)
            .done()
            .is_undisturbed()
            .prints("theirs");
        job(&world, "cd ../tmp; cat moved; rm -r moved tree")
            .done()
            .is_undisturbed()
            .prints("b\n");

        let accidents =
            "cd ../tmp; echo x > theirs; rm theirs; mv theirs mine; touch folder/new; rm -r folder
            ln -s theirs link; echo x > link; mv link theirs; ln theirs hard; chmod 0 theirs .";
        let mut accidents = job(&world, accidents);
        let theirs = || (world.snapshot("tmp/theirs"), world.snapshot("tmp/folder"));
        let before = theirs();
        accidents.done().says("no run in this workspace made it");
        assert_eq!(theirs(), before);
    });
}

#[test]
fn a_name_that_somebody_else_has_taken_since_is_not_the_workspaces() {
    let world = unattended("");
    sh(
        &world,
        "echo a > ../tmp/one; echo a > ../tmp/two; rm ../tmp/two",
    )
    .is_undisturbed();
    fs::rename(
        world.write("tmp/draft", "theirs"),
        world.root.join("tmp/one"),
    )
    .unwrap();
    world.write("tmp/two", "theirs");
    for name in ["one", "two"] {
        sh(&world, &format!("rm ../tmp/{name}")).exits(126);
        assert_eq!(world.read(&format!("tmp/{name}")), "theirs");
    }
}

#[test]
fn programs_edits_and_commands_share_their_names_with_no_other_workspace() {
    let world = unattended("");
    let probe = world.probe("extends: agent");
    world.write("tmp/theirs", "theirs");
    probe
        .run("mkdir ../tmp/go/deep + write ../tmp/go/deep/file + write ../tmp/single")
        .exits(0);
    probe
        .run("write ../tmp/theirs")
        .exits(1)
        .says("no run in this workspace made it");
    probe.run("remove-all ../tmp").exits(1);
    sh(
        &world,
        "echo old > ../tmp/single; mkdir ../tmp/shell; touch ../tmp/shell/a",
    )
    .is_undisturbed();
    let block = r#"<edit path="../tmp/single"><search>old</search><replace>kept</replace></edit>"#;
    world.gofence(&["edit"]).done_with_input(block).exits(0);
    probe
        .run("remove-all ../tmp/shell + rename ../tmp/go ../tmp/moved + chtimes ../tmp/single")
        .exits(0);

    sh_in(&world, "outside", "rm -r ../tmp/moved").exits(126);
    sh_in(&world, "outside", "cat ../tmp/single")
        .exits(126)
        .says("another workspace's");
    let mut stranger = probe.command();
    stranger
        .args(["read", "../tmp/single"])
        .current_dir(&world.outside)
        .done()
        .exits(1);
    assert_eq!(
        world.read("tmp/single") + &world.read("tmp/theirs"),
        "kept\ntheirs"
    );
    assert!(world.root.join("tmp/moved/deep/file").exists());
}

#[test]
fn slash_tmp_takes_new_names_whatever_tmpdir_is() {
    let world = unattended("");
    let name = format!("/tmp/new{}", world.root.file_name().unwrap().display());
    let script = format!("echo 'echo ran' > {name}; bash {name}");
    world.run(&["sh", "--policy=develop", &script]).exits(126);
    sh(&world, &script).is_undisturbed().prints("ran");
    sh(&world, &format!("rm {name}")).is_undisturbed();
    sh(&world, &format!("touch {}/new", text(&world.outside))).exits(126);
    assert!(!fs::exists(name).unwrap());
}

#[test]
fn a_file_that_was_moved_to_the_temp_folder_comes_back() {
    let world = unattended("");
    sh(&world, "mv sub ../tmp/aside && rm -r ../tmp/aside").exits(0);
    world.run(&["undo"]).exits(0);
    assert_eq!(world.read("work/sub/notes.txt"), "one\ntwo\n");
}

#[test]
fn a_clone_in_the_temp_folder_can_go_with_its_guarded_files() {
    let world = unattended("");
    world.write("work/.env.test", "A=1\n");
    world.write("work/sub/.gofence.yaml", "extends: agent\n");
    let world = world.with_repository();
    sh(
        &world,
        "git clone -q . ../tmp/clone && cp README.md ../tmp/clone/.env",
    )
    .is_undisturbed();
    sh(&world, "rm -rf ../tmp/clone").is_undisturbed();
    assert!(!world.root.join("tmp/clone").exists());
    world.write("tmp/theirs/.env", "A=1\n");
    sh(&world, "cat ../tmp/theirs/.env").exits(126);
}
