//! Holds the filter to `verdicts.txt`, for every number up to the newest that it lets through.

use std::collections::{BTreeSet, HashMap};

use libc::{
    BPF_JEQ, BPF_JGT, BPF_JMP, BPF_RET, SECCOMP_RET_ACTION_FULL, SECCOMP_RET_ALLOW,
    SECCOMP_RET_USER_NOTIF, sock_filter,
};
use syscalls::Sysno;

use super::calls;
use super::filter::{Filter, NATIVE_ARCHITECTURE};
use super::refused::NEWEST_KNOWN;
use crate::confine::Plan;

/// Newer than the `syscalls` crate.
const NEWEST: [(u32, &str); 2] = [(470, "listns"), (471, "rseq_slice_yield")];
/// Only 32-bit systems have these.
const WIDER_TIMES: std::ops::RangeInclusive<u32> = 403..=423;

fn kernels_table() -> Vec<(u32, &'static str)> {
    let known = Sysno::iter().map(|call| (call.id() as u32, call.name()));
    let calls = known.filter(|(number, _)| !WIDER_TIMES.contains(number));
    calls.chain(NEWEST).collect()
}

fn verdicts() -> HashMap<&'static str, &'static str> {
    let (mut verdicts, mut verdict) = (HashMap::new(), "");
    let lines = include_str!("verdicts.txt").lines();
    for line in lines.filter(|line| !line.starts_with('#')) {
        match line.split_once(": ") {
            Some((word, _reason)) => verdict = word,
            None => line.split_whitespace().for_each(|name| {
                assert!(verdicts.insert(name, verdict).is_none(), "{name} twice");
            }),
        }
    }
    verdicts
}

fn strictest_plan() -> Plan {
    Plan {
        enforces: true,
        asks: false,
        writable: Vec::new(),
        approved: Vec::new(),
        has_network: false,
        screens_lookups: true,
        reports_proxies: false,
        signals_any_process: false,
        changes_system: false,
        exceptions: &[],
    }
}

/// Every action that `program` can take for a call, whatever its arguments.
fn actions(program: &[sock_filter], number: u32) -> BTreeSet<u32> {
    let (mut actions, mut paths) = (BTreeSet::new(), vec![(0, None)]);
    while let Some((at, held)) = paths.pop() {
        let step = program[at];
        let (class, test) = (u32::from(step.code) & 0x07, u32::from(step.code) & 0xf0);
        let branch = |holds| at + 1 + usize::from(if holds { step.jt } else { step.jf });
        match (class, held) {
            (BPF_RET, _) => _ = actions.insert(step.k & SECCOMP_RET_ACTION_FULL),
            (BPF_JMP, Some(value)) if test == BPF_JEQ => {
                paths.push((branch(value == step.k), held))
            }
            (BPF_JMP, Some(value)) if test == BPF_JGT => paths.push((branch(value > step.k), held)),
            (BPF_JMP, _) => paths.extend([(branch(true), held), (branch(false), held)]),
            _ => {
                let known = [number, NATIVE_ARCHITECTURE];
                paths.push((at + 1, known.get(step.k as usize / 4).copied()));
            }
        }
    }
    actions
}

fn verdict_of(filter: &Filter, number: u32) -> &'static str {
    match actions(&filter.program(), number) {
        actions if actions.contains(&SECCOMP_RET_USER_NOTIF) => "supervised",
        actions if actions == BTreeSet::from([SECCOMP_RET_ALLOW]) => "harmless",
        _ => "refused",
    }
}

#[test]
fn each_call_is_supervised_refused_or_harmless_as_stated() {
    let (verdicts, filter) = (verdicts(), Filter::supervised(&strictest_plan(), 0));
    for (number, name) in kernels_table() {
        let verdict = verdict_of(&filter, number);
        assert_eq!(verdicts.get(name), Some(&verdict), "{name}");
        if verdict == "supervised" {
            assert!(calls::decode(number as i32, &[0; 6]).is_some(), "{name}");
        }
    }
}

#[test]
fn the_longest_filter_also_sends_the_calls_that_inspect() {
    let mut filter = Filter::supervised(&strictest_plan(), 0);
    filter.add_inspecting();
    for call in calls::inspecting().chain(calls::supervised(&strictest_plan())) {
        assert_eq!(verdict_of(&filter, call as u32), "supervised", "{call}");
    }
}

#[test]
fn what_is_refused_or_sets_the_clock_is_refused_without_a_supervisor() {
    let (verdicts, filter) = (verdicts(), Filter::unsupervised(&strictest_plan()));
    for (number, name) in kernels_table() {
        let is_refused = verdicts[name] == "refused" || name.contains("adjtime");
        let expected = if is_refused { "refused" } else { "harmless" };
        assert_eq!(verdict_of(&filter, number), expected, "{name}");
    }
}

#[test]
fn the_review_reaches_as_far_as_the_filter_lets_calls_through() {
    let newest = kernels_table().into_iter().map(|call| call.0).max();
    assert_eq!(newest, Some(NEWEST_KNOWN as u32));
    let filter = Filter::supervised(&strictest_plan(), 0);
    assert_eq!(verdict_of(&filter, NEWEST_KNOWN as u32 + 1), "refused");
}
