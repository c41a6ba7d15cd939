//! Keeps the values of dotenv files out of the output that gofence relays. It guards against
//! printing one by accident: a value that was encoded or cut up passes.

mod dotenv;
mod loading;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use gofence_policy_core::text::decode_lossy;

use self::dotenv::Selection;
use crate::lock;

/// A larger file is not loaded, since some of its values would go unmasked.
const MAX_FILE_SIZE: u64 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
struct Secret {
    value: Vec<u8>,
    name: String,
}

/// The values to mask, which grow as a run loads files.
#[derive(Default)]
pub(crate) struct Secrets {
    table: Mutex<Arc<Table>>,
    /// Whether the run's output passes a [`Masked`] at all.
    are_masked: AtomicBool,
}

/// By first byte, and then the longest first.
type Table = Vec<Vec<Secret>>;

impl Secrets {
    /// Call it before the file's reader gets to see it.
    fn learn(&self, file: &Path, selection: Selection) -> io::Result<()> {
        let text = read(file)?;
        let examples = dotenv::examples_beside(file).filter_map(|example| read(&example).ok());
        let mut secrets =
            dotenv::secrets(&text, &examples.collect::<Vec<_>>().join("\n"), selection);
        // A project's name is often its database's too, and stands in every path.
        secrets.retain(|secret| {
            !file
                .iter()
                .any(|name| name.as_encoded_bytes() == secret.value)
        });
        self.add(secrets);
        Ok(())
    }

    fn add(&self, secrets: impl IntoIterator<Item = Secret>) {
        let mut table = lock(&self.table);
        let table = Arc::make_mut(&mut table);
        for secret in secrets {
            table.resize_with(256, Vec::new);
            let alike = &mut table[usize::from(secret.value[0])];
            if !alike.iter().any(|known| known.value == secret.value) {
                let at = alike.partition_point(|known| known.value.len() > secret.value.len());
                alike.insert(at, secret);
            }
        }
    }
}

fn read(file: &Path) -> io::Result<String> {
    let file = gofence_policy_core::deep::reach(file)?;
    // To read a pipe would take its content from the application, or wait for ever.
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    let size = File::open(file)?
        .take(MAX_FILE_SIZE + 1)
        .read_to_end(&mut bytes)?;
    if size as u64 > MAX_FILE_SIZE {
        return Err(io::Error::other("it is larger than 1 MB"));
    }
    Ok(decode_lossy(&bytes).0.into_owned())
}

/// A stream with each value replaced by `[masked: NAME]`.
pub(crate) struct Masked<R> {
    from: R,
    secrets: Arc<Secrets>,
    /// What may be the start of a value, which the next read will tell.
    held: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
}

impl<R> Masked<R> {
    pub(crate) fn new(from: R, secrets: Arc<Secrets>) -> Self {
        secrets.are_masked.store(true, Ordering::Relaxed);
        Self {
            from,
            secrets,
            held: Vec::new(),
            ready: io::Cursor::default(),
        }
    }

    fn mask_held(&mut self, table: &Table, is_last: bool) {
        let (mut masked, mut rest) = (Vec::with_capacity(self.held.len()), &self.held[..]);
        while let [first, tail @ ..] = rest {
            let may_continue = |secret: &Secret| !is_last && secret.value.starts_with(rest);
            let mut alike = table[usize::from(*first)].iter();
            match alike.find(|secret| rest.starts_with(&secret.value) || may_continue(secret)) {
                Some(secret) if secret.value.len() > rest.len() => break,
                Some(secret) => {
                    masked.extend(format!("[masked: {}]", secret.name).bytes());
                    rest = &rest[secret.value.len()..];
                }
                None => {
                    masked.push(*first);
                    rest = tail;
                }
            }
        }
        self.held = rest.to_vec();
        self.ready = io::Cursor::new(masked);
    }
}

impl<R: Read> Read for Masked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.ready.read(buffer)?;
            if count > 0 {
                return Ok(count);
            }
            let count = self.from.read(buffer)?;
            let table = lock(&self.secrets.table).clone();
            if table.is_empty() || count == 0 && self.held.is_empty() {
                return Ok(count);
            }
            self.held.extend(&buffer[..count]);
            self.mask_held(&table, count == 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(values: &[&str], pieces: [&[u8]; 3]) -> String {
        let secrets = Arc::new(Secrets::default());
        secrets.add(values.iter().map(|value| Secret {
            value: value.as_bytes().into(),
            name: value.len().to_string(),
        }));
        let stream = pieces[0].chain(pieces[1]).chain(pieces[2]);
        io::read_to_string(Masked::new(stream, secrets)).unwrap()
    }

    #[test]
    fn the_result_does_not_depend_on_where_reads_end() {
        let text = "aab aabc é aaabcd aabcé aa".as_bytes();
        for first in 0..=text.len() {
            for second in first..=text.len() {
                let pieces = [&text[..first], &text[first..second], &text[second..]];
                assert_eq!(
                    masked(&["aabc", "aabcé"], pieces),
                    "aab [masked: 4] é a[masked: 4]d [masked: 6] aa"
                );
            }
        }
    }
}
