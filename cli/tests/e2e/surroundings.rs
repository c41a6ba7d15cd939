//! A sandboxed program, its environment and other processes.

use std::os::unix::process::CommandExt;

use crate::world::{SECRET, World};

#[test]
fn secret_variables_are_gone_before_any_init() {
    let world = World::new();
    let steps = ["environ", "getenv SERVICE_API_KEY", "read /proc/self/environ", "exec sh -c env"];
    let strict = world.probe("extends: workspace\nallowedCommands: [env]");
    for step in steps {
        assert!(!strict.run(step).exits(0).stdout.contains(SECRET), "{step}");
    }
    strict.run("read /proc/self/environ").prints("LANG=C.UTF-8");
    strict.run("getenv SERVICE_API_KEY").says("env denied: SERVICE_API_KEY (process.go:");
    strict.run("parent-environ").exits(1).says("another process's environment");
    let own = strict.run("setenv SERVICE_API_KEY mine + getenv SERVICE_API_KEY + exec env");
    assert_eq!(own.prints("<mine>").prints("SERVICE_API_KEY=mine").stderr, "");

    let lifted = world.probe("extends: workspace\nallowedCommands: [env]\ndeniedEnv: ['!SERVICE_*']");
    for step in steps {
        lifted.run(step).exits(0).prints(SECRET);
    }
}

#[test]
fn only_descendants_are_signalled() {
    let world = World::new();
    let mut bystander = world.command("sleep").arg("600").process_group(0).spawn().unwrap();
    let pid = bystander.id();
    let strict = world.probe("extends: workspace");
    let refusals =
        [format!("kill {pid}"), format!("kill-raw {pid}"), format!("kill-raw -{pid}")].map(|step| strict.run(&step));
    let survived = bystander.try_wait().unwrap().is_none();
    let allowed = world.probe("allowSignals: true").run(&format!("kill {pid}"));
    if allowed.code != 0 {
        bystander.kill().unwrap();
    }
    assert!(!bystander.wait().unwrap().success());

    assert!(survived);
    refusals.iter().for_each(|done| _ = done.exits(1).prints("is:true os:true").says("signal denied"));
    allowed.exits(0);
    strict.run("kill-own-group").exits(0).prints("signal: terminated");
}
