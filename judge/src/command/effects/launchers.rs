//! What package runners, container tools and `parallel` start.

use super::{Effect, Effects, Run, Use, split_assignments};
use crate::command::tools::synonyms::program_of;
use crate::command::tools::{Dialect, Operands};
use crate::command::{Argument, Call, texts};
use gofence_policy_core::text::quoted;

/// With more inputs than this, a template is judged once, as it stands.
const MOST_INPUTS: usize = 64;

/// What follows `--`, or else so many operands.
fn command<'c>(call: &'c Call, skipped: usize) -> &'c [Argument] {
    let start = match call.separator {
        Some(at) if !call.tool.in_order && at >= call.verbs => at,
        _ => call.verbs + skipped,
    };
    match call.operands.get(start..).unwrap_or_default() {
        [dashes, rest @ ..] if dashes.text == "--" => rest,
        all => all,
    }
}

pub(super) fn launcher(call: &Call, skipped: usize, effects: &mut Effects) {
    let mut argv = command(call, skipped).to_vec();
    if let (Operands::Package, Some(package)) = (call.tool.operands, argv.first_mut()) {
        *package = program_of(package);
    }
    if call.has("--shell-mode") {
        return effects.joined(&argv);
    }
    let (variables, argv) = split_assignments(&argv);
    effects.push(Effect::Run(Run {
        variables: variables.to_vec(),
        ..Run::launched(argv)
    }));
}

pub(super) fn container(call: &Call, effects: &mut Effects) {
    // An image is often named for the program that it starts, as `alpine/git` is.
    let starts_image = call.tool.names.starts_with("run");
    let image = call.own_operands().first().filter(|_| starts_image);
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
    for program in starts {
        let argv: Vec<_> = program.iter().chain(words).cloned().collect();
        effects.push(Effect::Run(Run {
            in_container: true,
            ..Run::launched(&argv)
        }));
    }
}

pub(super) fn parallel(call: &Call, effects: &mut Effects) {
    let is_sign = |word: &Argument| word.text.starts_with(":::");
    let mut groups = call.operands.split(is_sign);
    let template = groups.next().unwrap_or_default();
    let groups = call.operands.iter().filter(|it| is_sign(it)).zip(groups);
    let (files, groups): (Vec<_>, Vec<_>) =
        groups.partition(|(sign, _)| sign.text.starts_with("::::"));
    effects.files(Use::Read, files.iter().flat_map(|(_, files)| *files));
    if call.is_dry_run() {
        return;
    }
    let inputs = match groups[..] {
        [(_, inputs)] if files.is_empty() => inputs,
        _ => &[],
    };
    let Some(first) = template.first() else {
        if inputs.is_empty() {
            effects.push(Effect::ScriptFromInput);
        }
        return effects.scripts(inputs);
    };
    if call.has("--quote") || !template.iter().all(Argument::is_exact) {
        return effects.run(Run::launched(template));
    }
    let text = texts(template).join(" ");
    let mark = call.values("-I").last().map_or("{}", |mark| &mark.text);
    let filled = |input: &Argument| match quoted(&input.text) {
        input if text.contains(mark) => text.replacen(mark, &input, MOST_INPUTS),
        _ if text.contains('{') => text.clone(),
        input => format!("{text} {input}"),
    };
    let mut add = |text| effects.push(Effect::Script(first.with(text), Dialect::Bash, Vec::new()));
    if (1..=MOST_INPUTS).contains(&inputs.len()) && inputs.iter().all(Argument::is_exact) {
        inputs.iter().map(filled).for_each(add);
    } else {
        add(text);
    }
}
