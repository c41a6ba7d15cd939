//! A cache file that is read whole and under the key that it was written with, or not at all.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3Default;

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) fn read<T: DeserializeOwned>(path: &Path, key: u64) -> Option<T> {
    let text = fs::read_to_string(path).ok()?;
    let (sum, json) = text.split_once('\n')?;
    (sum.parse() == Ok(hash((key, json)))).then(|| serde_json::from_str(json).ok())?
}

pub(super) fn write(path: &Path, key: u64, value: &impl Serialize) -> Option<()> {
    let json = serde_json::to_string(value).ok()?;
    fs::write(path, format!("{}\n{json}", hash((key, &json)))).ok()
}
