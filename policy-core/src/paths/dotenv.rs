//! The guards on an application's secrets: which rules they are, whom `allowDotenv` lets off them,
//! and what a refused reader can do instead. `dotenv.go` is the runtime's twin.

use std::path::{Path, PathBuf};

use super::resolve::Resolved;
use crate::text::quoted;
use crate::{Access, BoundPolicy, Denial, PathPattern, PathRequest, Rule};

/// The guards are known by their reasons, which a copy from `policy show` keeps.
const DOTENV: &str = "dotenv files hold secrets";
const KEY: &str = "it holds an application's key";

const TEMPLATE_ENDINGS: [&str; 4] = [".example", ".sample", ".template", ".dist"];

/// What these read ends up on the screen or in a copy, perhaps in a form that no mask would find.
const TEXT_TOOLS: &str = "cat tac nl head tail less more most bat batcat pr fold fmt expand unexpand rev cut paste join
    sort uniq comm shuf tr column split csplit tee strings od xxd hexdump hd base32 base64 basenc iconv envsubst
    grep egrep fgrep zgrep rg ag ack ugrep sift sed gsed awk gawk mawk nawk sd jq yq gojq dasel
    diff sdiff diff3 cmp delta difft patch ed ex vi vim nvim view nano emacs
    cp mv ln install dd rsync scp tar bsdtar cpio zip 7z 7za gzip bzip2 xz zstd zcat busybox
    curl wget http https xh nc ncat socat openssl gpg git gh gofence";

pub(super) fn is_dotenv_rule(rule: &Rule<PathPattern>) -> bool {
    matches!(rule.reason.as_deref(), Some(DOTENV | KEY))
}

/// Whether a program of this name prints, searches or copies files, rather than loading them.
pub fn is_text_tool(name: &str) -> bool {
    TEXT_TOOLS.split_ascii_whitespace().any(|tool| tool == name)
}

impl BoundPolicy {
    /// Puts before the hint what would work for this very file.
    pub(super) fn with_dotenv_advice(
        &self,
        mut denial: Box<Denial>,
        request: &PathRequest,
        resolved: &Resolved,
    ) -> Box<Denial> {
        let reason = denial.reason.split_once(" (").unwrap_or_default().0;
        if request.access != Access::Read || ![DOTENV, KEY].contains(&reason) {
            return denial;
        }
        let mut advice = String::new();
        if self.is_only_dotenv(request, resolved) {
            advice += "An application may load it";
            if reason == DOTENV {
                let file = quoted(&denial.target);
                advice += &format!(", as may the shell with `set -a; . {file}; set +a`");
            }
            advice += ". ";
        }
        if reason == DOTENV
            && let Some(template) = self.template_of(Path::new(&denial.target), request)
        {
            advice += &format!("For the names, read {}. ", template.display());
        }
        denial.hint.insert_str(0, &advice);
        denial
    }

    /// The file's own template or else its folder's, if it is there and may be read.
    fn template_of(&self, file: &Path, request: &PathRequest) -> Option<PathBuf> {
        let names = [file.file_name()?.to_str()?, ".env"];
        let templates =
            |name| TEMPLATE_ENDINGS.map(|end| file.with_file_name([name, end].concat()));
        names.into_iter().flat_map(templates).find(|template| {
            let request = PathRequest::new(template, Access::Read, request.actor);
            let is_allowed = |resolved| self.verdict(&request, &resolved, false).is_ok();
            template.is_file() && self.resolve(&request).is_ok_and(is_allowed)
        })
    }
}
