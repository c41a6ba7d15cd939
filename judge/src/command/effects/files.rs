//! Tools that remove, copy, move and pack files.

use super::{Effect, Layout, Use, after_main, paths};
use crate::command::tools::{Role, Transfer};
use crate::command::{Argument, Call, Check};

pub(super) fn remove(call: &Call, effects: &mut Vec<Effect>) {
    if call.git.is_none() || !(call.has("--cached") || call.is_dry_run()) {
        let used = if call.has("-r") {
            Use::RemoveTree
        } else {
            Use::Unlink
        };
        effects.extend(paths(used, call.own_operands()));
    }
}

pub(super) fn own(call: &Call, effects: &mut Vec<Effect>) {
    // In `chmod -x file` the mode reads as a flag.
    let mode_is_flag = call.name == "chmod" && call.has("-r -w -x -X -s -t");
    effects.extend(paths(
        Use::Own,
        if mode_is_flag {
            &call.operands
        } else {
            after_main(call)
        },
    ));
}

pub(super) fn transfer(call: &Call, kind: Transfer, effects: &mut Vec<Effect>) {
    let operands = call.own_operands();
    if call.is_dry_run() {
        return;
    }
    if call.name == "install" && call.has("--directory") {
        return effects.extend(paths(Use::Create, operands));
    }
    let kind = match () {
        () if call.has("--symbolic --symbolic-link") => Transfer::SymbolicLink,
        () if call.has("--link") => Transfer::HardLink,
        () if call.has("--remove-source-files") => Transfer::Move,
        () => kind,
    };
    let into = call
        .with_role(Role::Into)
        .flat_map(|flag| &flag.values)
        .last();
    let (destination, sources, layout) = match (into, operands.split_last()) {
        (Some(folder), _) => (folder.clone(), operands, Layout::Beneath),
        (None, None) => return,
        (None, Some((only, []))) if call.name == "ln" => {
            (only.with("."), operands, Layout::Beneath)
        }
        // One unknown word may be several.
        (None, Some((only, []))) => (
            only.clone(),
            if only.is_placed() { &[][..] } else { operands },
            Layout::Either,
        ),
        (None, Some((last, sources))) if sources.len() > 1 => {
            (last.clone(), sources, Layout::Beneath)
        }
        (None, Some((last, sources))) => (last.clone(), sources, Layout::Either),
    };
    if call.name == "rsync" && is_remote(&destination) {
        return effects.push(Effect::Check(Check::Upload, destination.shown().to_owned()));
    }
    let layout = match () {
        () if call.has("--no-target-directory") || call.name == "ln" && call.has("-n") => {
            Layout::Onto
        }
        () if call.has("--parents") => Layout::Parents,
        () => layout,
    };
    effects.push(Effect::Transfer {
        kind,
        sources: sources.to_vec(),
        destination,
        layout,
    });
}

fn is_remote(word: &Argument) -> bool {
    word.text
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'))
}

pub(super) fn tar(call: &Call, effects: &mut Vec<Effect>) {
    let packs = call.has("-c -r -u -A --delete");
    let archives: Vec<Argument> = call.values("-f").cloned().collect();
    effects.extend(paths(if packs { Use::Write } else { Use::Read }, &archives));
    effects.extend(call.values("-C").cloned().map(Effect::Enter));
    if packs {
        effects.extend(paths(
            if call.has("--remove-files") {
                Use::RemoveTree
            } else {
                Use::Read
            },
            &call.operands,
        ));
    } else if call.has("-x") && !call.has("-O") {
        effects.push(Effect::Path(Use::WriteIn, Argument::new(".")));
    }
}

pub(super) fn dd(call: &Call, effects: &mut Vec<Effect>) {
    effects.extend(call.operands.iter().filter_map(
        |operand| match operand.text.split_once('=')? {
            ("if", file) => Some(Effect::Path(Use::Read, operand.with(file))),
            ("of", file) => Some(Effect::Path(Use::Write, operand.with(file))),
            _ => None,
        },
    ));
}
