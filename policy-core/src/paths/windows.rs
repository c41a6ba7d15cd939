//! Windows paths as text. The rules see them as names under one root, the first of which is the
//! volume: `/C:/Users/me`, `/UNC:/server/share`, `/DEVICE:/pipe/name`. `windowspath.go` is the twin.

const SHARE: &str = "/UNC:";
const DEVICE: &str = "/DEVICE:";

/// Takes an absolute path. Windows drops `..` before it follows any link.
pub(super) fn to_portable(path: &str) -> String {
    let is_verbatim = path.starts_with(r"\\?\") || path.starts_with(r"\??\");
    let path = path.replace('\\', "/");
    let (mut portable, rest) = split_volume(&path, is_verbatim);
    let (mut names, mut last) = (Vec::new(), "");
    let mut written = rest.split_terminator('/').peekable();
    while let Some(name) = written.next() {
        let ignored: &[char] = if written.peek().is_none() {
            &['.', ' ']
        } else {
            &['.']
        };
        // A stream is part of its file.
        let file = name.split(':').next().unwrap_or_default();
        last = if is_verbatim {
            file
        } else {
            file.trim_end_matches(ignored)
        };
        if name == ".." {
            names.pop();
        } else if !matches!(last, "" | ".") {
            names.push(last);
        }
    }
    if last.eq_ignore_ascii_case("NUL") && (!is_verbatim || portable == DEVICE) {
        return "/dev/null".into();
    }
    names
        .into_iter()
        .for_each(|name| portable.extend(["/", name]));
    portable
}

/// Takes a path whose separators are all `/`, and gives its volume as the rules spell it.
pub(super) fn split_volume(path: &str, is_verbatim: bool) -> (String, &str) {
    let is_device = is_verbatim || path.starts_with("//./") || path.starts_with("//?/");
    let path = if is_device { &path[4..] } else { path };
    // Without a slash after it, a device's drive letter is the raw disk.
    if starts_with_drive(path) && (!is_device || path.len() > 2) {
        return (format!("/{}", path[..2].to_ascii_uppercase()), &path[2..]);
    }
    let on_share = match path.split_at_checked(if is_device { 4 } else { 2 }) {
        Some((lead, rest)) if lead.eq_ignore_ascii_case(if is_device { "UNC/" } else { "//" }) => {
            rest
        }
        _ => return (if is_device { DEVICE } else { "" }.into(), path),
    };
    // `..` cannot leave a share.
    let mut parts = on_share.splitn(3, '/');
    let mut volume = String::from(SHARE);
    parts
        .by_ref()
        .take(2)
        .filter(|name| !name.is_empty())
        .for_each(|name| volume.extend(["/", name]));
    (volume, parts.next().unwrap_or_default())
}

/// Undoes [`to_portable`], and leaves any other text alone.
pub(super) fn from_portable(path: &str) -> String {
    let native = match (
        path.strip_prefix(SHARE),
        path.strip_prefix(DEVICE),
        path.strip_prefix('/'),
    ) {
        (Some(rest), ..) => format!("/{rest}"),
        (_, Some(rest), _) => format!("//.{rest}"),
        (.., Some(drive)) if starts_with_drive(drive) => {
            format!("{drive}{}", if drive.len() == 2 { "/" } else { "" })
        }
        _ => return path.into(),
    };
    native.replace('/', r"\")
}

/// Whether a file system can be asked about a portable path: it is on a drive or a share.
pub(super) fn is_on_volume(path: &str) -> bool {
    match path.strip_prefix(SHARE) {
        Some(rest) => rest.split('/').count() > 2,
        None => path.strip_prefix('/').is_some_and(starts_with_drive),
    }
}

pub(super) fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}
