//! `testdata/routes` under strace: each system call of a plain build must have a decision in a
//! sandboxed one, and must not be made once the decision is no.

use std::collections::BTreeMap;
use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::PLAIN;
use super::trace::Effect;
use crate::world::{Finish, World, text};

/// The null device is always usable. Package net reads the backlog's limit and probes for IPv6 by itself.
const NEED_NO_DECISION: [&str; 4] = [
    "/dev/null",
    "/proc/sys/net/core/somaxconn",
    "::1:0",
    "::ffff:127.0.0.1:0",
];

#[test]
#[ignore = "needs strace"]
fn every_system_call_of_the_standard_library_has_a_decision() {
    let world = World::new();
    assert_every_call_has_a_decision(&world, &world.copy_module("routes"), "");
}

pub(super) fn assert_every_call_has_a_decision(world: &World, source: &Path, tags: &str) {
    let tags = format!("-tags={tags}");
    let course = Course::new(world, world.build_as("plain", source, &[&tags, PLAIN]));
    let (done, effects) = world.trace(&course.prepared(&course.plain));
    let effects = by_step(effects, |effect| &effect.target);
    assert_eq!(
        done.exits(0).stdout.lines().count(),
        effects.len(),
        "a step is missing from the trace"
    );

    let log = world.root.join("audit.jsonl");
    world.policy(&format!(
        "extends: locked\nmode: audit\naudit: {{file: {}, detail: full}}\n",
        text(&log)
    ));
    course
        .prepared(&world.build_as("audited", source, &[&tags]))
        .done()
        .exits(0);
    let decisions = by_step(read_decisions(&log), |(_, target)| target);
    for (step, effects) in &effects {
        assert!(!effects.is_empty(), "{step} made no call");
        for effect in effects {
            assert!(
                is_decided(effect, step, &decisions[step]),
                "{step}: {effect:?} is not in {:?}",
                decisions[step]
            );
        }
    }

    world.policy("extends: locked\nallowedReadPaths: [/]\n");
    let refused = course.prepared(&world.build_as("refused", source, &[&tags]));
    let before = world.snapshot("work");
    let (done, mut made) = world.trace(&refused);
    done.exits(0);
    made.retain(|effect| {
        effect.operation != "read" && !needs_no_decision(effect) && !is_gofences_own(effect)
    });
    assert!(made.is_empty(), "refused calls were made: {made:#?}");
    assert_eq!(world.snapshot("work"), before);
}

/// The steps' folders and peers.
struct Course<'a> {
    world: &'a World,
    plain: PathBuf,
    tcp: TcpListener,
    udp: UdpSocket,
    _unix: UnixListener,
    /// It ends when its input closes.
    bystander: Child,
}

impl<'a> Course<'a> {
    fn new(world: &'a World, plain: PathBuf) -> Self {
        let (tcp, udp) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        let _unix = UnixListener::bind(world.root.join("socket")).unwrap();
        let bystander = world.command("cat").stdin(Stdio::piped()).spawn().unwrap();
        Self {
            world,
            plain,
            tcp,
            udp,
            _unix,
            bystander,
        }
    }

    fn prepared(&self, program: &Path) -> Command {
        let arena = self.world.work.join("arena");
        _ = fs::remove_dir_all(&arena);
        self.world
            .command(&self.plain)
            .args(["prepare", text(&arena)])
            .done()
            .exits(0);
        let mut command = self.world.command(program);
        let ports = [self.tcp.local_addr(), self.udp.local_addr()]
            .map(|address| address.unwrap().port().to_string());
        command
            .args(["take", text(&arena)])
            .args(ports)
            .arg(self.world.root.join("socket"));
        command.arg(self.bystander.id().to_string());
        command
    }
}

impl Drop for Course<'_> {
    fn drop(&mut self) {
        _ = self.bystander.wait();
    }
}

/// Each record's operation and target.
fn read_decisions(log: &Path) -> Vec<(String, String)> {
    let field = |record: &serde_json::Value, name: &str| {
        record[name].as_str().unwrap_or_default().to_owned()
    };
    let log = fs::read_to_string(log).unwrap();
    let records = log.lines().map(|line| serde_json::from_str(line).unwrap());
    records
        .map(|record| (field(&record, "operation"), field(&record, "target")))
        .collect()
}

/// Splits at each step's mark, and drops what comes before the first.
fn by_step<T>(all: Vec<T>, target: impl Fn(&T) -> &String) -> BTreeMap<String, Vec<T>> {
    let mut steps: Vec<(String, Vec<T>)> = Vec::new();
    for item in all {
        if let Some(folder) = target(&item).strip_suffix("/step") {
            steps.push((folder.to_owned(), Vec::new()));
        } else if let Some((_, items)) = steps.last_mut() {
            items.push(item);
        }
    }
    steps.into_iter().collect()
}

fn needs_no_decision(effect: &Effect) -> bool {
    NEED_NO_DECISION.contains(&effect.target.as_str())
}

fn is_decided(effect: &Effect, step: &str, decisions: &[(String, String)]) -> bool {
    // A random name, or a descriptor's, is not the same in two runs.
    let varies = effect.target.contains("/random") || effect.target.starts_with("/proc/self/fd/");
    let path = Path::new(&effect.target);
    needs_no_decision(effect)
        || decisions.iter().any(|(operation, target)| {
            // One decision covers a whole tree, and the opening of its parent.
            let in_tree = path.starts_with(target) || Path::new(target).parent() == Some(path);
            *operation == effect.operation && (varies || target.ends_with(&effect.target))
                || step.ends_with("RemoveAll") && operation == "write" && in_tree
        })
}

/// A refused command takes a broker to judge it, and a scratch folder for it to have.
fn is_gofences_own(effect: &Effect) -> bool {
    effect.line.contains("\"broker\"") || effect.target.contains("/tmp/gofence-")
}
