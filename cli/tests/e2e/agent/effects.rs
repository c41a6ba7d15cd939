//! Effects on other systems are refused, however the command is reached.
//! Each tool here is a fake that only leaves a marker file.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::world::{Done, Finish, World};

const AGENT: &str = "extends: agent";

fn executable(world: &World, path: &str, content: &str) {
    let file = world.write(path, content);
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

fn with_fakes() -> World {
    let world = World::new();
    let fake = format!("#!/bin/sh\necho \"$@\" > '{}/ran'\n", world.work.display());
    for tool in ["terraform", "fly", "docker", "kubectl", "psql"] {
        executable(&world, &format!("bin/{tool}"), &fake);
    }
    world
}

/// Runs it where the fakes are found first.
fn finish(world: &World, mut command: Command) -> Done {
    let path = format!("{}/bin:/usr/bin:/bin", world.root.display());
    let command = command.env("PATH", path);
    command.env("npm_config_update_notifier", "false").done()
}

/// `start` leaves no marker under `agent`, and leaves one once `entry` is lifted.
#[track_caller]
fn is_refused_until_lifted(world: &World, entry: &str, start: impl Fn() -> Command) {
    let marker = world.work.join("ran");
    world.policy(AGENT);
    let refused = finish(world, start());
    refused.says(&format!("matches `{entry}` of `@"));
    assert!(refused.code != 0 && !marker.exists(), "{refused:?}");

    world.policy(&format!("{AGENT}\ndeniedCommands: [\"!{entry}\"]"));
    finish(world, start()).exits(0);
    fs::remove_file(marker).expect("the tool ran");
}

#[track_caller]
fn script_is_refused_until_lifted(world: &World, entry: &str, script: &str) {
    is_refused_until_lifted(world, entry, || world.gofence(&["sh", script]));
}

#[test]
fn a_typed_command_is_refused_and_its_plan_runs() {
    let world = with_fakes();
    script_is_refused_until_lifted(&world, "terraform destroy", "timeout 60 terraform destroy");
    world.policy(AGENT);
    let sh = |script| finish(&world, world.gofence(&["sh", script]));
    sh("terraform destroy")
        .exits(126)
        .says("ask them to run it");
    sh("terraform plan -destroy").exits(0);
    assert_eq!(world.read("work/ran"), "plan -destroy\n");
}

#[test]
fn a_makefile_is_refused_at_the_line_that_has_the_effect() {
    let world = with_fakes();
    let makefile = "deploy:\n\ttouch built\n\tcd sub && fly deploy\n\
        wipe:\n\techo 'DROP TABLE users' | psql app\n\
        reset:\n\tdocker compose exec -T app sh -c 'cd /app && bin/rails db:drop'\n\
        flush:\n\tkubectl exec cache-0 -- redis-cli flushall\n\
        shell:\n\tdocker run -v $(HOME)/.ssh:/keys:ro alpine\n";
    world.write("work/Makefile", makefile);
    for (entry, goal) in [
        ("fly deploy", "make deploy"),
        ("psql", "make wipe"),
        ("rails db:drop", "make reset"),
        ("redis-cli flushall", "make flush"),
        ("docker run -v", "make shell"),
    ] {
        script_is_refused_until_lifted(&world, entry, goal);
    }
    assert!(world.work.join("built").exists());
}

#[test]
fn an_npm_script_is_refused_however_it_starts_the_tool() {
    let world = with_fakes();
    let tool = "#!/usr/bin/env node\nrequire('fs').writeFileSync('ran', '')\n";
    executable(&world, "work/node_modules/prisma/build/index.js", tool);
    let shims = world.work.join("node_modules/.bin");
    fs::create_dir(&shims).unwrap();
    symlink("../prisma/build/index.js", shims.join("prisma")).unwrap();
    let scripts = r#"{"scripts": {
        "reset": "prisma migrate reset --force",
        "direct": "node node_modules/prisma/build/index.js migrate reset"
    }}"#;
    world.write("work/package.json", scripts);
    for script in ["npm run reset", "npm run direct"] {
        script_is_refused_until_lifted(&world, "prisma migrate reset", script);
    }
}

#[test]
fn a_python_module_that_a_script_starts_is_refused() {
    let world = with_fakes();
    world.write("work/alembic.py", "open('ran', 'w')\n");
    let script = "import subprocess, sys\n\
        subprocess.run([sys.executable, '-m', 'alembic', 'downgrade', 'base'], check=True)\n";
    world.write("work/reset.py", script);
    script_is_refused_until_lifted(&world, "alembic downgrade base", "python3 reset.py");
}

#[test]
fn a_go_program_is_refused_directly_and_through_make() {
    const MAIN: &str = r#"package main

import (
	"fmt"
	"os"
	"os/exec"
)

func main() {
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stderr = os.Stderr
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
"#;
    let world = with_fakes();
    world.write("work/Makefile", "deploy:\n\tfly deploy\n");
    for argv in [["fly", "deploy"], ["make", "deploy"]] {
        is_refused_until_lifted(&world, "fly deploy", || {
            let mut command = world.program(MAIN).command();
            command.args(argv);
            command
        });
    }
}

#[test]
fn an_exception_to_a_family_gets_no_warning_and_a_misspelt_one_does() {
    let world = World::new();
    let check = |entry: &str| {
        world.policy(&format!("{AGENT}\ndeniedCommands: [\"{entry}\"]"));
        let done = world.run(&["policy", "check"]);
        format!("{}{}", done.stdout, done.stderr)
    };
    for entry in ["!fly deploy", "!npx prisma migrate reset", "!@deploy"] {
        assert!(!check(entry).contains("lifts nothing"), "{entry}");
    }
    assert!(check("!terrafrom destroy").contains("lifts nothing"));
    assert!(check("!@deplyo").contains("@deploy"));
}
