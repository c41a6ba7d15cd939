//! Which files a patch in Codex's format touches.

use super::files::Use;

pub fn targets(patch: &str) -> Vec<(&str, Use)> {
    let mut targets: Vec<(&str, Use)> = Vec::new();
    let mut is_in_update = false;
    for line in patch.lines() {
        // Within an update a space starts a line of context. Elsewhere Codex passes over it.
        let line = if is_in_update {
            line
        } else {
            line.trim_start()
        };
        let Some((verb, path)) = line.strip_prefix("*** ").and_then(|it| it.split_once(": "))
        else {
            continue;
        };
        let path = path.trim();
        match verb {
            "Add File" | "Update File" => targets.push((path, Use::Write)),
            "Delete File" => targets.push((path, Use::Remove)),
            "Move to" => {
                targets.extend(targets.last().map(|(from, _)| (*from, Use::Remove)));
                targets.push((path, Use::Write));
            }
            _ => continue,
        }
        is_in_update = matches!(verb, "Update File" | "Move to");
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_header_names_a_file_and_no_content_does() {
        let patch = "*** Begin Patch\r\n  *** Add File: a b.txt \r\n+*** Delete File: no\n\
                     *** Update File: b\n*** Move to: /c\n@@\n *** Add File: no\n-x\n*** Delete File: d\n*** End Patch";
        let expected = [
            ("a b.txt", Use::Write),
            ("b", Use::Write),
            ("b", Use::Remove),
            ("/c", Use::Write),
            ("d", Use::Remove),
        ];
        assert_eq!(targets(patch), expected);
    }
}
