//! `imports`: which packages the program's own code may use.

use serde::{Deserialize, Serialize};

use crate::rule::last_match;
use crate::{Denial, Kind, Operation, PatternError, Policy, wildcard};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImportAction {
    Deny,
    Warn,
    Allow,
}

/// An import path or a glob, in which `*` also crosses `/`. Go's own `net/...` works too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportPattern {
    globs: Vec<String>,
    pub action: ImportAction,
}

impl ImportPattern {
    pub fn parse(text: &str, action: ImportAction) -> Result<Self, PatternError> {
        let text = text.trim_end_matches('/');
        if text.is_empty() || text.contains(char::is_whitespace) {
            return Err(PatternError(
                "write an import path or a glob, such as `unsafe` or `github.com/acme/*`".into(),
            ));
        }
        let glob = text
            .strip_suffix("/...")
            .map_or_else(|| text.to_owned(), |parent| format!("{parent}{{,/*}}"));
        let globs = wildcard::alternatives(&glob.replace("...", "*"))?;

        Ok(Self { globs, action })
    }
}

/// `slices.Equal` and `maps.Equal` are left out, as they do not compile for nested values.
const REFLECT_INSTEAD: &str = "For TypeOf or Kind, use fmt.Sprintf(\"%T\", v) or a type switch. \
    For DeepEqual, compare fmt.Sprintf(\"%#v\", v) of both values, or if they hold pointers their json.Marshal, \
    which sees only exported fields. To walk fields, json.Unmarshal that into a map[string]any. \
    Otherwise use generics";

impl Policy {
    /// Judges a use of the import `path`; `None` allows it. `usage` is what the code does, such as
    /// `import "unsafe"`, or `//go:linkname`, which counts as the same.
    pub fn import(&self, path: &str, usage: &str) -> Option<(ImportAction, Denial)> {
        let matches = |glob: &String| wildcard::matches(glob, path.as_bytes());
        let rule = last_match(&self.imports, |rule| rule.pattern.globs.iter().any(matches))?;
        let verb = match rule.pattern.action {
            _ if self.disabled => return None,
            ImportAction::Allow => return None,
            ImportAction::Deny => "denies",
            ImportAction::Warn => "warns of",
        };
        let (target, counts) = if usage.starts_with("import ") {
            (path, String::new())
        } else {
            (usage, format!("this counts as {path}, and "))
        };
        let instead = match path {
            "reflect" => REFLECT_INSTEAD,
            "unsafe" => "Use plain Go and the os, net and syscall functions instead",
            "C" => "Use pure Go instead",
            _ => "Do without it",
        };
        let denial = Denial {
            operation: Operation::Import,
            kind: Kind::Denied,
            target: target.to_owned(),
            rule: rule.label("imports"),
            origin: Some(rule.origin.clone()),
            source: String::new(),
            reason: format!("{counts}imports {verb} `{}`", rule.text),
            hint: format!("{instead}, or ask the user to set `imports: {{{path}: allow}}`."),
        };
        Some((rule.pattern.action, denial))
    }
}
