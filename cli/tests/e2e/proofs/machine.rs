//! Calls that change the machine. Each is given arguments that the kernel rejects, so none can.

use super::x_sys::{RECENT, require};
use crate::world::World;

const MAIN: &str = r#"package main

import (
	"fmt"
	system "PACKAGE"
)

func last(_ int, err error) error { return err }

func main() {
	// ADJ_TICK, with a tick of 0.
	impossible := &system.Timex{Modes: 0x4000}
	CALLS
}
"#;

const OF_BOTH: &[(&str, &str)] = &[
    ("adjtimex", "last(system.Adjtimex(impossible))"),
    ("syslog", "last(system.Klogctl(-1, nil))"),
    #[cfg(target_arch = "x86_64")]
    ("iopl", "system.Iopl(4)"),
    #[cfg(target_arch = "x86_64")]
    ("ioperm", "system.Ioperm(0, 0, 0)"),
];

fn assert_only_open_allows(package: &str, changes: &[(&str, &str)], read: &str) {
    let world = World::new();
    let calls = changes.iter().map(|(_, call)| *call).chain([read]);
    let calls: String = calls.map(|it| format!("fmt.Println({it})\n")).collect();
    let main = MAIN.replace("PACKAGE", package).replace("CALLS", &calls);
    let module = world.module("program", &main);
    if package != "syscall" {
        require(&world, &module, RECENT);
    }
    let strict = world.build(&module).run("");
    world.policy("extends: open");
    let open = world.build(&module).run("");
    assert_eq!(open.exits(0).stderr, "");
    let mut results = strict.exits(0).stdout.lines().zip(open.stdout.lines());
    for (name, _) in changes {
        let (refused, rejected) = results.next().unwrap();
        assert!(refused.contains(&format!("denied: {name} ")), "{refused}");
        assert!(
            !rejected.contains("gofence") && rejected != "<nil>",
            "{rejected}"
        );
    }
    assert_eq!(results.next(), Some(("<nil>", "<nil>")));
}

#[test]
fn the_clock_may_be_read_but_only_open_lets_it_or_the_kernels_log_or_ports_change() {
    let read = "last(system.Adjtimex(&system.Timex{}))";
    assert_only_open_allows("syscall", OF_BOTH, read);
}

#[test]
#[ignore = "needs the module proxy"]
fn the_same_holds_in_x_sys_and_for_its_namespaces() {
    let own = [
        ("clock_adjtime", "last(system.ClockAdjtime(0, impossible))"),
        ("syslog", "system.Klogset(-1, 0)"),
        ("setns", "system.Setns(-1, 0)"),
    ];
    let read = "last(system.ClockAdjtime(0, &system.Timex{Modes: system.ADJ_OFFSET_SS_READ}))";
    assert_only_open_allows("golang.org/x/sys/unix", &[OF_BOTH, &own].concat(), read);
}
