//! Counts an audit log's records by day and by rule.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use gofence_policy_core::Operation;

use super::{Event, Record};

/// The same refusal within this many seconds is a retry: its hint did not help.
const RETRY_WINDOW: i64 = 5 * 60;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub denials: u64,
    pub retries: u64,
    pub approved: u64,
    pub declined: u64,
    pub commands: u64,
    /// Commands that ended with a status other than 0.
    pub failed: u64,
}

#[derive(Default)]
pub struct Summary {
    /// By UTC date, as `2026-01-31`.
    pub days: BTreeMap<String, Counts>,
    rules: BTreeMap<(Operation, String), Counts>,
    /// When each refusal last happened. Without full detail, a rule stands for all its targets.
    refused_at: HashMap<(Operation, String, Option<String>), i64>,
}

impl Summary {
    pub fn add(&mut self, record: &Record) {
        let is_retry = record.event == Event::Denial && !record.allowed && self.repeats(record);
        let date = record.time.strftime("%Y-%m-%d").to_string();
        let day = self.days.entry(date).or_default();
        match record.event {
            Event::Denial => {
                let rule = (record.operation, record.rule.clone());
                for counts in [day, self.rules.entry(rule).or_default()] {
                    counts.denials += 1;
                    counts.retries += u64::from(is_retry);
                }
            }
            Event::Approval if record.allowed => day.approved += 1,
            Event::Approval => day.declined += 1,
            Event::Command => day.commands += 1,
            Event::Exit => day.failed += u64::from(record.exit_code.is_some_and(|code| code != 0)),
        }
    }

    /// The rules that denied something, the most hit first.
    pub fn rules(&self) -> Vec<(&(Operation, String), &Counts)> {
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, counts)| Reverse(counts.denials));
        rules
    }

    fn repeats(&mut self, record: &Record) -> bool {
        let now = record.time.as_second();
        let refusal = (record.operation, record.rule.clone(), record.target.clone());
        let last = self.refused_at.insert(refusal, now);
        last.is_some_and(|last| (now - last).abs() <= RETRY_WINDOW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retry_is_the_same_refusal_soon_after() {
        let mut summary = Summary::default();
        for (time, rule, target, allowed) in [
            ("01T23:58:00", "b", "/x", false),
            ("01T23:59:00", "b", "/y", false),
            ("02T00:01:00", "b", "/x", false),
            ("02T00:07:00", "b", "/x", false),
            ("02T00:08:00", "a", "/x", true),
            ("02T00:08:01", "a", "/x", true),
        ] {
            let time = format!("2026-03-{time}Z");
            let record = serde_json::json!({"version": 1, "time": time, "run": "", "event": "denial",
                "operation": "write", "rule": rule, "target": target, "allowed": allowed});
            summary.add(&serde_json::from_value(record).unwrap());
        }
        let days: Vec<_> = summary
            .days
            .iter()
            .map(|(day, counts)| (day.as_str(), counts.denials, counts.retries))
            .collect();
        assert_eq!(days, [("2026-03-01", 2, 0), ("2026-03-02", 4, 1)]);
        let rules: Vec<_> = summary
            .rules()
            .iter()
            .map(|(rule, counts)| (rule.1.as_str(), counts.denials))
            .collect();
        assert_eq!(rules, [("b", 4), ("a", 2)]);
    }
}
