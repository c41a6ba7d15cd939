//! What `allowToolCredentials` lets each tool use. It lifts only the guard on credentials, and the lack
//! of an allow rule for a connection.

use super::exceptions::Who::{self, *};

/// The guard is known by its reason, which a copy from `policy show` keeps.
pub(super) const GUARD: &str = "it holds credentials";

/// Each list is of globs, as in [`super::exceptions::Exception`].
pub(super) struct Credentials {
    pub who: Who,
    pub reads: &'static str,
    /// Never a key: undo does not keep what lies here.
    pub writes: &'static str,
    pub connects: &'static str,
}

/// All that is written lies beneath these, in the home folder.
pub(super) const WRITTEN_IN: [&str; 3] = [".ssh", ".gnupg", ".docker"];

const fn tool(
    who: Who,
    reads: &'static str,
    writes: &'static str,
    connects: &'static str,
) -> Credentials {
    Credentials {
        who,
        reads,
        writes,
        connects,
    }
}

const SSH: &str = "*/.ssh */.ssh/*";
const GNUPG: &str = "*/.gnupg */.gnupg/*";
/// Locks, sockets, and what gpg works out again.
const GNUPG_STATE: &str =
    "*/.gnupg/*.#lk* */.gnupg/*.lock */.gnupg/S.* */.gnupg/trustdb.gpg */.gnupg/random_seed
    */.gnupg/public-keys.d/pubring.db*";
const GNUPG_SOCKETS: &str = "unix:*/S.gpg-agent* unix:*/S.keyboxd unix:*/S.scdaemon";
const KEYRING: &str = "unix:/run/user/*/bus";
const NETRC: &str = "*/.netrc */_netrc";

#[rustfmt::skip]
pub(super) const CREDENTIALS: &[Credentials] = &[
    // Signing and fetching. By itself, gpg would also export a secret key.
    tool(Installed("ssh"), SSH, "*/.ssh/known_hosts*", "unix:*"),
    tool(HelpingGit("ssh"), "", "", "*"),
    tool(HelpingGit("ssh-keygen ssh-add"), SSH, "", "unix:*"),
    tool(HelpingGit("gpg gpg2 gpgsm"), GNUPG, GNUPG_STATE, GNUPG_SOCKETS),
    tool(Installed("gpg-agent keyboxd scdaemon"), GNUPG, GNUPG_STATE, GNUPG_SOCKETS),
    tool(HelpingGit("git-remote-http* git-lfs"), NETRC, "", ""),
    tool(GitsCredentialHelper, "*/.git-credentials */git/credentials", "", "unix:*/credential*/socket unix:/run/user/*/bus"),
    // Code hosts
    tool(Installed("gh"), "*/gh */gh/*", "", KEYRING),
    tool(Installed("glab"), "*/glab-cli */glab-cli/*", "", KEYRING),
    // Package managers
    tool(Installed("npm npx npm-cli.js npx-cli.js pnpm pnpm.?js pnpx yarn yarn.js yarnpkg corepack bun"), "*/.npmrc", "", ""),
    tool(Installed("go pip pip3* uv poetry pdm"), NETRC, "", ""),
    tool(Installed("cargo"), "*/.cargo/credentials*", "", ""),
    tool(Installed("gem bundle"), "*/.gem/credentials", "", ""),
    // The judge sees what a container client is asked to do, which it could not for any other program.
    tool(Installed("docker docker-compose docker-buildx docker-credential-* podman podman-remote"),
        "*/.docker/config.json */containers/auth.json", "*/.docker/buildx*", "unix:*/docker.sock unix:*/podman.sock"),
];
