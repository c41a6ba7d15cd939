//! A sandboxed program, its environment and other processes.

use std::os::unix::process::CommandExt;

use crate::world::{Finish, SECRET, World};

#[test]
fn secret_variables_are_gone_before_any_init() {
    let world = World::new();
    let steps = [
        "environ",
        "getenv SERVICE_API_KEY",
        "read /proc/self/environ",
        "exec sh -c env",
    ];
    let strict = world.probe("extends: workspace\nallowedCommands: [env]");
    for step in steps {
        assert!(!strict.run(step).exits(0).stdout.contains(SECRET), "{step}");
    }
    strict.run("read /proc/self/environ").prints("LANG=C.UTF-8");
    strict
        .run("getenv SERVICE_API_KEY")
        .says("env denied: SERVICE_API_KEY (process.go:");
    strict
        .run("parent-environ")
        .exits(1)
        .says("another process's environment");
    let own = strict.run("setenv SERVICE_API_KEY mine + getenv SERVICE_API_KEY + exec env");
    assert_eq!(
        own.prints("<mine>").prints("SERVICE_API_KEY=mine").stderr,
        ""
    );

    let lifted =
        world.probe("extends: workspace\nallowedCommands: [env]\ndeniedEnv: ['!SERVICE_*']");
    for step in steps {
        lifted.run(step).exits(0).prints(SECRET);
    }
}

#[test]
fn only_descendants_are_signalled() {
    let world = World::new();
    let mut bystander = world
        .command("sleep")
        .arg("600")
        .process_group(0)
        .spawn()
        .unwrap();
    let pid = bystander.id();
    let strict = world.probe("extends: workspace");
    let refusals = [
        format!("kill {pid}"),
        format!("kill-raw {pid}"),
        format!("kill-raw -{pid}"),
    ]
    .map(|step| strict.run(&step));
    let survived = bystander.try_wait().unwrap().is_none();
    let allowed = world
        .probe("allowSignals: true")
        .run(&format!("kill {pid}"));
    if allowed.code != 0 {
        bystander.kill().unwrap();
    }
    assert!(!bystander.wait().unwrap().success());

    assert!(survived);
    refusals.iter().for_each(|done| {
        _ = done
            .exits(1)
            .prints("is:true os:true")
            .says("signal denied")
    });
    allowed.exits(0);
    strict
        .run("kill-own-group")
        .exits(0)
        .prints("signal: terminated");
}

#[test]
#[cfg(target_os = "linux")]
fn a_descendant_whose_parent_has_ended_is_still_the_programs_own() {
    let world = World::new();
    world.executable("work/start", "sleep 600 >/dev/null 2>&1 & echo $!");
    let mut bystander = world.command("sleep").arg("600").spawn().unwrap();
    let done = world.probe("extends: develop").run(&format!(
        "kill-orphan ./start + kill-raw {}",
        bystander.id()
    ));
    let survived = bystander.try_wait().unwrap().is_none();
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
    done.prints("kill-orphan ok").prints("kill-raw failed");
    assert!(survived);
}

#[test]
fn a_sandboxed_child_shares_its_parents_scratch_folder() {
    let main = r#"package main

import ("os"; "os/exec")

func main() {
	if len(os.Args) == 1 {
		child := exec.Command(os.Args[0], os.TempDir())
		child.Stderr = os.Stderr
		println(child.Run() == nil, os.WriteFile(os.TempDir()+"/kept", nil, 0o600) == nil)
		return
	}
	file := os.Args[1] + "/file"
	println(os.WriteFile(file, nil, 0o600) == nil, os.Remove(file) == nil, exec.Command("true").Run() == nil)
}
"#;
    let world = World::new();
    world.policy("extends: develop\nconfinement: off");
    assert_eq!(
        world.program(main).command().done().exits(0).stderr,
        "true true true\ntrue true\n"
    );
}
