//! What package runners, container tools and `parallel` start.

use super::{Effect, Run, Use, launch, paths, script};
use crate::command::tools::synonyms::program_of;
use crate::command::tools::{Dialect, Operands};
use crate::command::{Argument, Call};
use gofence_policy_core::text::quoted;

/// With more inputs than this, a template is judged once, as it stands.
const MOST_INPUTS: usize = 64;

/// What follows `--`, or else so many operands.
fn command<'c>(call: &'c Call, skipped: usize) -> &'c [Argument] {
    let start = call
        .separator
        .filter(|at| !call.tool.in_order && *at >= call.verbs);
    match call
        .operands
        .get(start.unwrap_or(call.verbs + skipped)..)
        .unwrap_or_default()
    {
        [dashes, rest @ ..] if dashes.text == "--" => rest,
        all => all,
    }
}

pub(super) fn launcher(call: &Call, skipped: usize, effects: &mut Vec<Effect>) {
    let mut argv = command(call, skipped).to_vec();
    if let Some(package) = argv
        .first_mut()
        .filter(|_| call.tool.operands == Operands::Package)
    {
        *package = program_of(package);
    }
    if call.has("--shell-mode") {
        return effects.extend(super::joined(&argv));
    }
    let assignments = argv
        .iter()
        .take_while(|word| word.text.contains('='))
        .count();
    let variables = argv.drain(..assignments).collect();
    effects.push(Effect::Run(Run {
        argv,
        variables,
        launched: true,
        ..Run::default()
    }));
}

pub(super) fn container(call: &Call, effects: &mut Vec<Effect>) {
    // An image is often named for the program that it starts, as `alpine/git` is.
    let image = call
        .own_operands()
        .first()
        .filter(|_| call.tool.names.starts_with("run"));
    let named = image.and_then(|image| {
        let (_, name) = image.text.rsplit_once('/')?;
        Some(image.with(name.split([':', '@']).next()?))
    });
    let words = command(call, 1);
    let starts = match call.values("--entrypoint").last() {
        Some(program) => vec![Some(program.clone()).filter(|it| !it.text.is_empty())],
        None if named.is_some() && !words.is_empty() => vec![None, named],
        None => vec![None],
    };
    effects.extend(starts.into_iter().map(|program| {
        let argv = program.into_iter().chain(words.iter().cloned()).collect();
        Effect::Run(Run {
            argv,
            launched: true,
            in_container: true,
            ..Run::default()
        })
    }));
}

pub(super) fn parallel(call: &Call, effects: &mut Vec<Effect>) {
    let mut groups = call.operands.split(|word| word.text.starts_with(":::"));
    let template = groups.next().unwrap_or_default();
    let signs = call
        .operands
        .iter()
        .filter(|word| word.text.starts_with(":::"));
    let (files, groups): (Vec<_>, Vec<_>) = signs
        .zip(groups)
        .partition(|(sign, _)| sign.text.starts_with("::::"));
    effects.extend(files.iter().flat_map(|(_, files)| paths(Use::Read, files)));
    if call.is_dry_run() {
        return;
    }
    let inputs = match groups[..] {
        [(_, inputs)] if files.is_empty() => inputs,
        _ => &[],
    };
    let Some(first) = template.first() else {
        effects.extend(inputs.is_empty().then_some(Effect::ScriptFromInput));
        return effects.extend(inputs.iter().map(script));
    };
    if call.has("--quote") || !template.iter().all(Argument::is_exact) {
        return effects.extend(launch(template));
    }
    let text = Vec::from_iter(template.iter().map(|word| word.text.as_str())).join(" ");
    let mark = call.values("-I").last().map_or("{}", |mark| &mark.text);
    let filled = |input: &Argument| match quoted(&input.text) {
        input if text.contains(mark) => text.replacen(mark, &input, MOST_INPUTS),
        _ if text.contains('{') => text.clone(),
        input => format!("{text} {input}"),
    };
    let is_known =
        (1..=MOST_INPUTS).contains(&inputs.len()) && inputs.iter().all(Argument::is_exact);
    let texts = if is_known {
        inputs.iter().map(filled).collect()
    } else {
        vec![text.clone()]
    };
    effects.extend(texts.into_iter().map(|text| Effect::Script {
        text: first.with(text),
        dialect: Dialect::Bash,
        parameters: Vec::new(),
    }));
}
