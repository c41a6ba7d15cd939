//! Durations, sizes and counts as people write them. `None` is "no limit".

use std::time::Duration;

const MILLISECONDS: &[(&[&str], u64)] = &[
    (&["d", "day", "days"], 86_400_000),
    (&["h", "hr", "hrs", "hour", "hours"], 3_600_000),
    (&["m", "min", "mins", "minute", "minutes"], 60_000),
    (&["s", "", "sec", "secs", "second", "seconds"], 1000),
    (&["ms", "msec", "millisecond", "milliseconds"], 1),
];

const BYTES: &[(&[&str], u64)] = &[
    (&["TB", "T"], 1_000_000_000_000),
    (&["GB", "G"], 1_000_000_000),
    (&["MB", "M"], 1_000_000),
    (&["kB", "K"], 1000),
    (&["TiB", "Ti"], 1 << 40),
    (&["GiB", "Gi"], 1 << 30),
    (&["MiB", "Mi"], 1 << 20),
    (&["KiB", "Ki"], 1 << 10),
    (&["B", "", "byte", "bytes"], 1),
];

/// Far beyond any real limit, and small enough that sums with it cannot overflow.
const LARGEST: f64 = 1e15;

/// Reads `30`, `30s`, `1.5 min` or `1m30s`. A bare number is seconds.
pub(crate) fn duration(text: &str) -> Result<Option<Duration>, String> {
    Ok(amount(text, MILLISECONDS, "a duration such as 30s or 10m")?.map(Duration::from_millis))
}

/// Reads `10MB`, `10 MB` or `1GiB`. A bare number is bytes.
pub(crate) fn size(text: &str) -> Result<Option<u64>, String> {
    amount(text, BYTES, "a size such as 10MB or 2GiB")
}

pub(crate) fn count(text: &str) -> Result<Option<u64>, String> {
    amount(text, &[(&[""], 1)], "a whole number such as 50")
}

pub(crate) fn show_duration(duration: Duration) -> String {
    show(duration.as_millis() as u64, &MILLISECONDS[1..])
}

pub(crate) fn show_size(bytes: u64) -> String {
    show(bytes, BYTES)
}

fn show(amount: u64, units: &[(&[&str], u64)]) -> String {
    let exact = units
        .iter()
        .filter(|(_, factor)| amount.is_multiple_of(*factor));
    let (names, factor) = exact.max_by_key(|(_, factor)| factor).unwrap_or(&units[0]);
    format!("{}{}", amount / factor, names[0])
}

fn amount(text: &str, units: &[(&[&str], u64)], example: &str) -> Result<Option<u64>, String> {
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
    match total(text, units) {
        Some(0.0) => Err("zero would allow nothing. Write `none` for no limit".into()),
        Some(total) if total > LARGEST => Err("it is too large. Write `none` for no limit".into()),
        Some(total) if total >= 1.0 && (units.len() > 1 || total.fract() == 0.0) => {
            Ok(Some(total.round() as u64))
        }
        _ => Err(format!("write {example}, or `none` for no limit")),
    }
}

/// Adds up `NUMBER UNIT` terms. Only a lone term may leave out its unit.
fn total(mut text: &str, units: &[(&[&str], u64)]) -> Option<f64> {
    let mut total = None;
    while !text.is_empty() {
        let (number, rest) = split_while(text, |c| c.is_ascii_digit() || matches!(c, '.' | '_'));
        let (unit, rest) = split_while(rest.trim_start(), char::is_alphabetic);
        text = rest.trim_start();
        if unit.is_empty() && (total.is_some() || !text.is_empty()) {
            return None;
        }
        let is_unit = |name: &&str| name.eq_ignore_ascii_case(unit);
        let (_, factor) = units.iter().find(|(names, _)| names.iter().any(is_unit))?;
        let number: f64 = number.replace('_', "").parse().ok()?;
        *total.get_or_insert(0.0) += number * *factor as f64;
    }
    total
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()))
}
