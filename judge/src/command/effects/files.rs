//! Tools that remove, copy, move and pack files.

use super::{Effect, Effects, Layout, Transferral, Use, after_main, write_here};
use crate::command::tools::{Role, Transfer};
use crate::command::{Argument, Call, Check};

pub(super) fn remove(call: &Call, effects: &mut Effects) {
    match call.git {
        Some(_) if call.has("--cached") || call.is_dry_run() => {}
        _ if call.has("-r") => effects.files(Use::RemoveTree, call.own_operands()),
        _ => effects.files(Use::Unlink, call.own_operands()),
    }
}

pub(super) fn own(call: &Call, effects: &mut Effects) {
    // In `chmod -x file` the mode reads as a flag.
    if call.name == "chmod" && call.has("-r -w -x -X -s -t") {
        effects.files(Use::Own, &call.operands);
    } else {
        effects.files(Use::Own, after_main(call));
    }
}

pub(super) fn transfer(call: &Call, kind: Transfer, effects: &mut Effects) {
    let operands = call.own_operands();
    if call.is_dry_run() {
        return;
    }
    if call.name == "install" && call.has("--directory") {
        return effects.files(Use::Create, operands);
    }
    let kind = match () {
        () if call.has("--symbolic --symbolic-link") => Transfer::SymbolicLink,
        () if call.has("--link") => Transfer::HardLink,
        () if call.has("--remove-source-files") => Transfer::Move,
        () => kind,
    };
    let into = call.role_values(Role::Into).last();
    let (destination, sources, layout) = match (into, operands) {
        (Some(folder), _) => (folder.clone(), operands, Layout::Beneath),
        (None, []) => return,
        (None, [only]) if call.name == "ln" => (only.with("."), operands, Layout::Beneath),
        // One unknown word may be several.
        (None, [only]) if !only.is_placed() => (only.clone(), operands, Layout::Either),
        (None, [sources @ .., last]) if sources.len() > 1 => {
            (last.clone(), sources, Layout::Beneath)
        }
        (None, [sources @ .., last]) => (last.clone(), sources, Layout::Either),
    };
    if call.name == "rsync" && is_remote(&destination) {
        return effects.check(Check::Upload, destination.shown());
    }
    let layout = match () {
        () if call.has("--no-target-directory") || call.name == "ln" && call.has("-n") => {
            Layout::Onto
        }
        () if call.has("--parents") => Layout::Parents,
        () => layout,
    };
    effects.push(Effect::Transfer(Transferral {
        kind,
        sources: sources.to_vec(),
        destination,
        layout,
    }));
}

fn is_remote(word: &Argument) -> bool {
    let first = word.text.split('/').next();
    first.is_some_and(|first| first.contains(':'))
}

pub(super) fn tar(call: &Call, effects: &mut Effects) {
    let packs = call.has("-c -r -u -A --delete");
    let used = if packs { Use::Write } else { Use::Read };
    effects.files(used, call.values("-f"));
    effects.enter(call.values("-C"));
    if packs && call.has("--remove-files") {
        effects.files(Use::RemoveTree, &call.operands);
    } else if packs {
        effects.files(Use::Read, &call.operands);
    } else if call.has("-x") && !call.has("-O") {
        effects.push(write_here());
    }
}

pub(super) fn dd(call: &Call, effects: &mut Effects) {
    for operand in &call.operands {
        match operand.text.split_once('=') {
            Some(("if", file)) => effects.paths(Use::Read, [operand.with(file)]),
            Some(("of", file)) => effects.paths(Use::Write, [operand.with(file)]),
            _ => {}
        }
    }
}
