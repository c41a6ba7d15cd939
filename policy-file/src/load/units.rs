//! Durations, sizes and counts as people write them. `None` is "no limit".

use std::time::Duration;

use bytesize::ByteSize;
use gofence_policy_core::{Jobs, Limits, Undo};

/// What one of a unit is worth, by its name in lower case.
type Worth = fn(&str) -> Option<u64>;

/// Far beyond any real limit, and small enough that sums with it cannot overflow.
const LARGEST: f64 = 1e15;

/// Reads `30`, `30s`, `1.5 min` or `1m30s`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Option<Duration>, String> {
    Ok(amount(text, milliseconds, "a duration such as 30s or 10m")?.map(Duration::from_millis))
}

/// Reads `7d` or `12h`. A bare number could as well mean days or runs as seconds.
pub(crate) fn age(text: &str) -> Result<Option<Duration>, String> {
    let worth = |unit: &str| milliseconds(unit).filter(|_| !unit.is_empty());
    Ok(amount(text, worth, "a duration such as 7d or 12h")?.map(Duration::from_millis))
}

/// Reads `10MB`, `10 MB` or `1GiB`. A bare number is bytes.
pub(crate) fn size(text: &str) -> Result<Option<u64>, String> {
    amount(text, bytes, "a size such as 10MB or 2GiB")
}

pub(crate) fn count(text: &str) -> Result<Option<u64>, String> {
    let example = "a whole number such as 50";
    amount(text, |unit| unit.is_empty().then_some(1), example)
}

/// Each limit's key, its amount as a file would give it, and the words that follow that in a sentence.
#[rustfmt::skip]
pub(crate) fn show_limits(limits: &Limits) -> [(&'static str, Option<String>, &'static str); 5] {
    [
        ("timeout", limits.timeout.map(show_duration), "per run"),
        ("maxOutput", limits.max_output.map(show_size), "of output"),
        ("maxProcesses", limits.max_processes.map(|count| count.to_string()), "processes"),
        ("maxMemory", limits.max_memory.map(show_size), "of memory"),
        ("maxCommandLength", limits.max_command_length.map(|count| count.to_string()), "characters per script"),
    ]
}

/// The key of each of undo's limits, and its amount as a file would give it.
pub(crate) fn show_undo_limits(undo: &Undo) -> [(&'static str, Option<String>); 3] {
    [
        ("keep", undo.keep.map(show_duration)),
        ("maxSize", undo.max_size.map(show_size)),
        ("maxFileSize", undo.max_file_size.map(show_size)),
    ]
}

pub(crate) fn show_job_limits(jobs: &Jobs) -> [(&'static str, Option<String>); 2] {
    [
        ("lifetime", jobs.lifetime.map(show_duration)),
        ("maxLog", jobs.max_log.map(show_size)),
    ]
}

fn show_duration(duration: Duration) -> String {
    show(duration.as_millis() as u64, milliseconds, "d h m s ms")
}

fn show_size(size: u64) -> String {
    show(size, bytes, "TiB TB GiB GB MiB MB KiB kB B")
}

fn milliseconds(unit: &str) -> Option<u64> {
    let unit = match unit {
        "" => "s",
        "millisecond" | "milliseconds" => "ms",
        unit => unit,
    };
    let one = humantime::parse_duration(&format!("1{unit}")).ok()?;
    Some(one.as_millis() as u64).filter(|worth| *worth > 0)
}

fn bytes(unit: &str) -> Option<u64> {
    let unit = unit.replace("bytes", "b").replace("byte", "b");
    let one: ByteSize = format!("1{unit}").parse().ok()?;
    // The `e` of `1e3MB` is no exabyte.
    (one <= ByteSize::tib(1)).then(|| one.as_u64())
}

/// In the first of `units` that is exact, so that it loads again.
fn show(amount: u64, worth: Worth, units: &str) -> String {
    let exact = units.split(' ').find_map(|unit| {
        let worth = worth(&unit.to_lowercase()).filter(|worth| amount.is_multiple_of(*worth))?;
        Some(format!("{}{unit}", amount / worth))
    });
    exact.expect("the last unit is worth 1")
}

fn amount(text: &str, worth: Worth, example: &str) -> Result<Option<u64>, String> {
    let text = text.trim();
    if ["none", "unlimited", "off"]
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word))
    {
        return Ok(None);
    }
    if text.contains(',') {
        return Err(
            "its comma could mark thousands or a fraction. Leave it out, or use `.`".into(),
        );
    }
    let has_units = worth("m").is_some();
    match total(&text.to_ascii_lowercase(), worth) {
        Some(0.0) => Err("zero would allow nothing. Write `none` for no limit".into()),
        Some(total) if total > LARGEST => Err("it is too large. Write `none` for no limit".into()),
        Some(total) if total >= 1.0 && (has_units || total.fract() == 0.0) => {
            Ok(Some(total.round() as u64))
        }
        _ => Err(format!("write {example}, or `none` for no limit")),
    }
}

/// Adds up `NUMBER UNIT` terms. Only a lone term may leave out its unit. The libraries get
/// only the unit: humantime refuses `.5s` and reads `1 2s` as 12s, and bytesize takes no sums.
fn total(mut text: &str, worth: Worth) -> Option<f64> {
    let mut total = None;
    while !text.is_empty() {
        let (number, rest) = split_while(text, |c| c.is_ascii_digit() || matches!(c, '.' | '_'));
        let (unit, rest) = split_while(rest.trim_start(), char::is_alphabetic);
        text = rest.trim_start();
        if unit.is_empty() && (total.is_some() || !text.is_empty()) {
            return None;
        }
        let number: f64 = number.replace('_', "").parse().ok()?;
        *total.get_or_insert(0.0) += number * worth(unit)? as f64;
    }
    total
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_spellings_keep_their_values() {
        let durations = "90=90000|1M30S=90000|1m 30s=90000|1.5 min=90000|.5s=500|2.s=2000|1_000ms=1000|\
            5 milliseconds=5|1.5msec=2|0.3333h=1199880|2hrs=7200000|1 Day=86400000|1m.5s=60500";
        let sizes = "512=512|2_000=2000|1k=1000|1Ki=1024|1.5 mb=1500000|2GiB=2147483648|10 Bytes=10|\
            1GB 500MB=1500000000|0.7KiB=717|1T=1000000000000|1TiB=1099511627776";
        let cases = |table: &'static str| {
            let pairs = table.split('|').filter_map(|case| case.split_once('='));
            pairs.map(|(text, value)| (text, value.parse::<u64>().unwrap()))
        };
        for (text, value) in cases(durations) {
            let value = Duration::from_millis(value);
            assert_eq!(duration(text), Ok(Some(value)), "{text}");
            assert_eq!(duration(&show_duration(value)), Ok(Some(value)));
        }
        for (text, value) in cases(sizes) {
            assert_eq!(size(text), Ok(Some(value)), "{text}");
            assert_eq!(size(&show_size(value)), Ok(Some(value)));
        }
        for text in ["1 2s", "1m30", "1,5s", "0", "-1", "0e3MB", "5ns", "s"] {
            assert!(duration(text).is_err() && size(text).is_err(), "{text}");
        }
    }
}
