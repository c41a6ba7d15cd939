//! The files that commands load for themselves. They stay readable under a broad rule such as
//! `deniedPaths: [/etc/*]`, since nothing would start without them. None holds a secret.

use std::path::Path;

use crate::wildcard;

/// Globs over whole paths, in which `*` also crosses `/`.
const SYSTEM_FILES: &[&str] = &[
    "/etc/alternatives*",
    "/etc/ca-certificates*",
    "/etc/crypto-policies/*",
    "/etc/fonts*",
    "/etc/gai.conf",
    "/etc/gitattributes",
    "/etc/gitconfig",
    "/etc/gnutls/config",
    "/etc/group",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/inputrc",
    "/etc/ld-musl-*",
    "/etc/ld.so.*",
    "/etc/locale.*",
    "/etc/localtime",
    "/etc/magic*",
    "/etc/mime.types",
    "/etc/mtab",
    "/etc/netconfig",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/perl/*",
    "/etc/pki/ca-trust*",
    "/etc/pki/tls/cert*",
    "/etc/pki/tls/openssl.cnf",
    "/etc/protocols",
    "/etc/python3*",
    "/etc/resolv.conf",
    "/etc/selinux/config",
    "/etc/services",
    "/etc/ssl/cert*",
    "/etc/ssl/openssl.cnf",
    "/etc/terminfo*",
    "/etc/timezone",
    "/lib/*",
    "/lib64/*",
    "/usr/lib/*",
    "/usr/lib64/*",
    "/usr/libexec/*",
    "/usr/local/lib/*",
    "/usr/share/ca-certificates/*",
    "/usr/share/git-core*",
    "/usr/share/locale/*",
    "/usr/share/terminfo/*",
    "/usr/share/zoneinfo*",
];

pub(super) fn is_system_file(path: &Path) -> bool {
    SYSTEM_FILES
        .iter()
        .any(|glob| wildcard::matches(glob, path.as_os_str().as_encoded_bytes()))
}
