//! What a result tells the model beside the output: how to undo, what was denied, and what to do next.

use gofence_policy_core::text::visible;

use super::abridge::{FIELD_ROOM, abridge, first};
use crate::outcome::{DenialReport, Outcome, Status};

const OWN: &str = "gofence: ";
const LINE_ROOM: usize = 1_000;
/// For gofence's closing lines, and again for the denials.
const LIST_ROOM: usize = 2_000;
const REFUSED: &str = "The policy refused this call, and none of it was carried out. \
    Follow the advice above; if the task needs what was refused, stop and ask the user.";

pub struct Advice<'a> {
    outcome: &'a Outcome,
    note: Option<&'a str>,
    /// With which gofence ended stderr, on the run's changes and its job; the last first.
    own_lines: Vec<String>,
}

impl<'a> Advice<'a> {
    pub fn of(outcome: &'a Outcome, note: Option<&'a str>) -> Self {
        let has_any =
            outcome.run.is_some() || outcome.job.is_some() || outcome.changes.counts.not_saved > 0;
        let lines = outcome.stderr.lines().rev();
        let own = lines.take_while(|line| has_any && line.starts_with(OWN));
        Self {
            outcome,
            note,
            own_lines: first(own.map(|line| abridge(line, LINE_ROOM)), LIST_ROOM),
        }
    }

    pub fn without_own_lines<'s>(&self, stderr: &'s str) -> &'s str {
        self.own_lines.iter().fold(stderr, |rest, line| {
            rest.trim_end_matches('\n')
                .strip_suffix(line)
                .unwrap_or(rest)
        })
    }

    /// What matters most comes first. A denial that the text `told` shows is left out.
    pub fn parts(&self, error_room: usize, told: &str) -> Vec<String> {
        let mut parts = Vec::from_iter(self.own_lines.iter().map(|line| self.with_tool(line)));
        parts.extend(self.note.map(Into::into));
        let error = self.error(error_room);
        let own = parts.iter().chain(&error).map(String::as_str);
        let told = Vec::from_iter(own.chain([told])).join("\n");
        parts.extend(self.untold_denials(&told));
        parts.extend(error);
        let cut = "[the output was cut off at limits.maxOutput]";
        parts.extend(self.outcome.truncated.then(|| cut.into()));
        parts
    }

    /// A client's `PATH` need not lead to the command that the undo line names.
    fn with_tool(&self, line: &str) -> String {
        match &self.outcome.run {
            Some(run) if line.ends_with(&format!("gofence undo {run}")) => {
                format!("{line}\nTo do that, call the undo tool with run \"{run}\".")
            }
            _ => line.to_owned(),
        }
    }

    fn error(&self, room: usize) -> Option<String> {
        let error = self.outcome.error.as_ref()?;
        // Line by line first, so that a long command does not crowd out the hint after it.
        let short = |text: &str| {
            let lines = text.trim().lines().map(|line| abridge(line, LINE_ROOM));
            abridge(&Vec::from_iter(lines).join("\n"), room)
        };
        if self.outcome.status == Status::Refused {
            return Some(format!("{}\n{REFUSED}", short(&error.message)));
        }
        // A build's message is the compiler's output, which stderr shows.
        let rest = error
            .ai_message
            .strip_prefix(self.outcome.stderr.trim_end());
        Some(short(rest.unwrap_or(&error.ai_message)))
    }

    /// A command that is denied something sees only `Permission denied`, and may not even pass that on.
    fn untold_denials(&self, told: &str) -> Option<String> {
        if self.outcome.status == Status::Refused {
            return None;
        }
        let told: Vec<_> = told.lines().filter(|line| line.contains(OWN)).collect();
        let is_untold = |denial: &&DenialReport| {
            let target = visible(&denial.target);
            !told.iter().any(|line| line.contains(&*target))
        };
        let untold: Vec<_> = self.outcome.denials.iter().filter(is_untold).collect();
        let lines = untold.iter().map(|denial| {
            let [target, rule, hint] = [&denial.target, &denial.rule, &denial.hint]
                .map(|it| abridge(&visible(it), FIELD_ROOM));
            format!("{} {target} ({rule}). {hint}", denial.operation)
        });
        let mut lines = first(lines, LIST_ROOM);
        let more = untold.len() - lines.len();
        lines.extend((more > 0).then(|| format!("… and {more} more")));
        (!lines.is_empty()).then(|| format!("[not allowed by the policy]\n{}", lines.join("\n")))
    }
}
