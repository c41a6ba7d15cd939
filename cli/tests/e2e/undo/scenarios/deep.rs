//! Trees deeper than `PATH_MAX` are worked in, judged and put back like any other.

use std::sync::LazyLock;

use super::desk::{Desk, id_of};
use crate::go::{Program, repository};
use crate::world::{Finish, SECRET};

/// Goes to the bottom of the chain that `testdata/deep` makes, which is over twice the limit.
static DESCEND: LazyLock<String> = LazyLock::new(|| {
    let name = "d".repeat(200);
    format!("cd top; for _ in {{1..45}}; do mkdir -p {name}; cd -P {name}; done")
});

/// With a chain in `top`, at whose bottom `script` has run.
fn planted(policy: &str, script: &str) -> Desk {
    let desk = Desk::with(policy);
    desk.by_hand(&format!("mkdir top; {}; {script}", *DESCEND));
    desk
}

fn program(desk: &Desk) -> Program<'_> {
    desk.build(&repository().join("testdata/deep"))
}

fn state(desk: &Desk) -> String {
    let listing = "find top -printf '%d %f %y %m %n %T@ %l\\n' | sort";
    desk.by_hand(&format!("{listing}; grep -rh '' top | sort"))
}

const FILES: &str = "echo made > file; chmod 640 file; ln -s file link; mkdir empty";

#[test]
fn a_program_works_down_there_and_is_undone() {
    let desk = planted("", FILES);
    let (deep, before) = (program(&desk), state(&desk));
    deep.run("walk top").is_undisturbed().prints("made");
    deep.run("read top link").is_undisturbed().prints("made");
    for step in [
        "write top file",
        "write top link",
        "chmod top file",
        "everyday top file",
        "openat top new",
        "root-remove top file",
        "rename top moved",
        "remove-all top",
    ] {
        deep.run(step).is_undisturbed();
        assert!(!desk.has("top") || state(&desk) != before, "{step}");
        desk.undo(&[]).exits(0);
        assert_eq!(state(&desk), before, "{step}");
    }
    deep.run("make other file").is_undisturbed();
    desk.undo(&[]).exits(0);
    assert!(!desk.has("other"));
}

#[test]
fn a_command_works_down_there_and_is_undone() {
    let desk = planted("", FILES);
    let before = state(&desk);
    let reads = "set -e; du -s top; find top -name file -execdir cat {} +; grep -rh made top";
    let done = desk.job(reads).done();
    done.is_undisturbed().prints("made\nmade\n");
    let at_bottom = |script| format!("set -e; {}; {script}", *DESCEND);
    for script in [
        at_bottom("echo new > link; echo more >> file; cp -p file copy; ln file hard"),
        at_bottom("sed -i s/made/edited/ file; mv empty full; mv link full; touch full"),
        "chmod -R go= top".into(),
        "find top -delete".into(),
    ] {
        desk.job(&script).done().is_undisturbed();
        assert!(!desk.has("top") || state(&desk) != before, "{script}");
        desk.undo(&[]).exits(0);
        assert_eq!(state(&desk), before, "{script}");
    }
    let removal = desk.result("rm -r top");
    assert!(!desk.has("top") && removal["changes"]["notSaved"] == 0);
    desk.run(&["history", &id_of(&removal), "--diff"])
        .prints("-made");
    let undo = id_of(&desk.undo(&["--json"]).exits(0).json());
    assert_eq!(state(&desk), before);
    desk.undo(&[&undo]).exits(0);
    assert!(!desk.has("top"));
}

#[test]
fn later_work_down_there_stops_an_undo() {
    let desk = planted("", FILES);
    let write = |text| format!("{}; echo {text} > file", *DESCEND);
    desk.job(&write("run")).done().exits(0);
    desk.by_hand(&write("by the user"));
    let before = state(&desk);
    desk.undo(&[]).exits(1).says("/file: ");
    assert_eq!(state(&desk), before);
}

#[test]
fn the_rules_hold_down_there() {
    let files = format!(
        "echo {SECRET} > .env; ln -s .env alias; echo kept > kept.db; ln -s $HOME/../outside/report.txt out"
    );
    let desk = planted("deniedWritePaths: ['*.db']", &files);
    let (deep, before) = (program(&desk), state(&desk));
    let steps = [
        "walk top",
        "read top .env",
        "read top alias",
        "write top out",
        "write top kept.db",
        "chmod top kept.db",
        "openat top new.db",
        "root-remove top kept.db",
        "remove-all top",
    ];
    let at_bottom = [
        "cat .env",
        "cat alias",
        "echo x > out",
        "rm kept.db",
        "mv kept.db other",
        "chmod 600 /dev/fd/3 3< kept.db",
    ];
    let jobs = at_bottom.map(|script| format!("{}; {script}", *DESCEND));
    let outcomes = (steps.iter().map(|step| deep.run(step)))
        .chain([deep.run("rename top moved")])
        .chain(jobs.iter().map(|script| desk.job(script).done()))
        .chain(["rm -r top", "mv top moved", "grep -r . top"].map(|line| desk.sh(line)));
    for done in outcomes {
        assert!(done.code != 0 && !done.stdout.contains(SECRET), "{done:?}");
        assert!(
            !done.says(" denied: ").stderr.contains("cannot tell"),
            "{done:?}"
        );
        assert_eq!(state(&desk), before);
        assert_eq!(desk.read("outside/report.txt"), "report\n");
    }
    desk.policy("extends: develop\nallowedPaths: [../outside]\ndeniedPaths: ['!.env']");
    for script in jobs {
        desk.job(&script).done().is_undisturbed();
        desk.by_hand(&format!("{}; echo kept > kept.db", *DESCEND));
    }
    let deep = program(&desk);
    for step in steps {
        deep.run(step).is_undisturbed();
    }
    assert!(!desk.has("top"));
}
