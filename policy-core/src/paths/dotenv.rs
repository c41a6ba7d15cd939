//! What `allowDotenv` applies to: which deny rules, and which programs.

use crate::{PathPattern, Rule};

/// The guards are known by their reasons, which a copy from `policy show` keeps. `verdict.go` has the twin.
const LOADED_BY_APPLICATIONS: [&str; 2] =
    ["dotenv files hold secrets", "it holds an application's key"];

/// What these read ends up on the screen or in a copy, perhaps in a form that no mask would find.
const TEXT_TOOLS: &str = "cat tac nl head tail less more most bat batcat pr fold fmt expand unexpand rev cut paste join
    sort uniq comm shuf tr column split csplit tee strings od xxd hexdump hd base32 base64 basenc iconv envsubst
    grep egrep fgrep zgrep rg ag ack ugrep sift sed gsed awk gawk mawk nawk sd jq yq gojq dasel
    diff sdiff diff3 cmp delta difft patch ed ex vi vim nvim view nano emacs
    cp mv ln install dd rsync scp tar bsdtar cpio zip 7z 7za gzip bzip2 xz zstd zcat busybox
    curl wget http https xh nc ncat socat openssl gpg git gh gofence";

pub(super) fn is_dotenv_rule(rule: &Rule<PathPattern>) -> bool {
    LOADED_BY_APPLICATIONS
        .iter()
        .any(|reason| rule.reason.as_deref() == Some(reason))
}

/// Whether a program of this name prints, searches or copies files, rather than loading them.
pub fn is_text_tool(name: &str) -> bool {
    TEXT_TOOLS.split_ascii_whitespace().any(|tool| tool == name)
}
