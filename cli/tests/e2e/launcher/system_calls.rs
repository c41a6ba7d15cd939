//! The calls that reach other processes or the whole machine. Each is made so that it would change
//! nothing of the machine's even if it got through.

use libc::{SYS_adjtimex, SYS_clock_adjtime};

use super::stage::{PROBE, bystander, is_running, without};
use crate::world::{Finish, World, text};

const REFUSED: &str = "operation not permitted";

fn probe(arguments: &str) -> String {
    format!("{} call {arguments}", text(&PROBE))
}

#[test]
fn another_process_is_reached_by_no_call_unless_signals_are_allowed() {
    let (kill, attach) = (libc::SIGKILL, libc::PTRACE_SEIZE);
    let calls = [
        format!("{} $1 $1 {kill}", libc::SYS_tgkill),
        format!("{} $1 {kill}", libc::SYS_tkill),
        // The third field says that the signal was queued.
        format!(
            "{} $1 $1 {kill} words:{kill},4294967295",
            libc::SYS_rt_tgsigqueueinfo
        ),
        format!("{} {attach} $1", libc::SYS_ptrace),
        format!(
            "{} $1 {} words:0,0 0",
            libc::SYS_prlimit64,
            libc::RLIMIT_CORE
        ),
    ];
    for call in calls.map(|call| probe(&call)) {
        // Landlock would stop some of them by itself.
        let attempt = |world: &World, script: String| {
            let mut job = world.job(&script);
            without(&mut job, &[libc::SYS_landlock_create_ruleset], libc::ENOSYS).done()
        };
        let world = World::developing("");
        let mut other = bystander(&world);
        let on_other = format!("set -- {}; {call}", other.id());
        attempt(&world, on_other.clone())
            .prints(REFUSED)
            .says("signal denied");
        assert!(is_running(other.id() as i32));
        attempt(&world, format!("sleep 600 & set -- $!; {call}; kill $1")).prints("done");
        attempt(&World::developing("allowSignals: true"), on_other).prints("done");
        other.kill().and_then(|()| other.wait()).unwrap();
    }
}

#[test]
fn a_process_that_has_dropped_its_mark_may_signal_itself() {
    let to_self = probe(&format!("{} $$ $$ {}", libc::SYS_tgkill, libc::SIGWINCH));
    World::developing("")
        .job(&format!("ulimit -x 100; kill -WINCH $$ && exec {to_self}"))
        .done()
        .is_undisturbed();
}

#[test]
#[ignore = "needs root, for unshare"]
fn a_process_namespace_of_the_commands_own_has_its_own_numbers() {
    let signal_self = probe(&format!("{} 1 1 {}", libc::SYS_tgkill, libc::SIGWINCH));
    World::developing("deniedCommands: ['!unshare']")
        .job(&format!("unshare --pid --fork {signal_self}"))
        .done()
        .is_undisturbed();
}

#[test]
fn the_clock_can_be_read_and_not_adjusted() {
    let world = World::developing("");
    for call in [format!("{SYS_adjtimex}"), format!("{SYS_clock_adjtime} 0")] {
        let read = probe(&format!("{call} words:0"));
        world.job(&read).done().is_undisturbed();
        // No tick may be as short as this.
        let adjust = probe(&format!("{call} words:{}", libc::ADJ_TICK));
        world.job(&adjust).done().prints(REFUSED);
        let open = World::new();
        open.policy("extends: open\nconfinement: auto");
        let allowed = open.job(&adjust).done();
        assert_eq!(allowed.stdout, world.plainly(&adjust).stdout);
    }
}

#[test]
fn administration_is_refused_except_under_open() {
    let (world, open) = (World::developing(""), World::new());
    open.policy("extends: open\nconfinement: auto");
    for call in [
        format!("{} -1 0", libc::SYS_setns),
        format!("{} -1 0 0", libc::SYS_fsmount),
        format!("{} -1 0 0", libc::SYS_bpf),
        format!("{} 99 0 0", libc::SYS_syslog),
    ] {
        let call = probe(&call);
        world.job(&call).done().prints(REFUSED);
        assert_eq!(open.job(&call).done().stdout, world.plainly(&call).stdout);
    }
    let size_of_log = probe(&format!("{} 10 0 0", libc::SYS_syslog));
    let confined = world.job(&size_of_log).done();
    assert_eq!(confined.stdout, world.plainly(&size_of_log).stdout);
}
