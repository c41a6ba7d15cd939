//! Which tools have subcommands, and the several names and forms that one command may have.

use super::lists;
use crate::command::{Argument, Call};

/// Programs whose first operand says what they do.
const WITH_SUBCOMMANDS: &str =
    "aws az bun bundle cargo deno docker dotnet gcloud gem gh git go helm
    kubectl make npm pip pip3 pnpm poetry terraform uv yarn";

/// The word of `argv` that says what its program is to do, if it has subcommands.
pub fn subcommand(argv: &[String]) -> Option<String> {
    let (name, words) = argv
        .split_first()
        .filter(|(name, _)| lists(WITH_SUBCOMMANDS, name))?;
    let arguments: Vec<_> = words.iter().map(|word| Argument::new(word)).collect();
    let call = Call::new(name, &arguments, None);
    // After a flag that the tables do not list, the next word may be that flag's value.
    let first = if call.git.is_some() {
        call.operands.first()
    } else {
        arguments.first()
    };
    first.map(|word| word.text.clone())
}

/// Tools, how many words lead to the subcommand, and its names, joined by `|`. A name that ends in
/// `+` is the shortest that the first may be cut to.
const SYNONYMS: &[(&str, usize, &str)] = &[
    ("git", 0, "add|stage"),
    (
        "npm",
        0,
        "install|i|add|in+|isnt|isnta|isntal|isntall uninstall|un|unlink|remove|rm|r|uni+ run|run-script|rum|urn
         test|t|tst update|u|up|upgrade|udpate|upd+ exec|x|exe ci|clean-install|ic|install-clean publish|pu+
         unpublish|unp+ deprecate|dep+ ls|list|la|ll explain|why view|v|info|show config|c link|ln init|create
         dist-tag|dist-tags owner|author",
    ),
    ("pnpm", 0, "install|i remove|rm|uninstall|un run|run-script test|t update|up|upgrade"),
    ("bun", 0, "install|i add|a remove|rm"),
    ("cargo", 0, "build|b check|c doc|d run|r test|t remove|rm"),
    ("gem", 0, "push|pu+ yank|y+ install|i|ins+ uninstall|uni+"),
    ("helm", 0, "uninstall|un|delete|del list|ls"),
    ("brew", 0, "uninstall|rm|remove|uninstal install|instal"),
    ("dnf yum", 0, "install|in remove|rm|erase reinstall|rei downgrade|dg distro-sync|dsync"),
    ("zypper", 0, "install|in remove|rm update|up dist-upgrade|dup"),
    ("winget", 0, "install|add uninstall|remove|rm upgrade|update"),
    ("pulumi", 0, "destroy|down|dn up|update"),
    ("git docker podman nerdctl", 1, "remove|rm"),
    (
        "kubectl oc",
        1,
        "namespace|namespaces|ns pod|pods|po deployment|deployments|deploy service|services|svc node|nodes|no
         secret|secrets configmap|configmaps|cm statefulset|statefulsets|sts daemonset|daemonsets|ds job|jobs
         persistentvolumeclaim|persistentvolumeclaims|pvc persistentvolume|persistentvolumes|pv
         customresourcedefinition|customresourcedefinitions|crd|crds ingress|ingresses|ing cronjob|cronjobs|cj",
    ),
];

/// Whether `typed`, after `depth` words, is another name for one of `alternatives`.
pub(crate) fn is_same_subcommand(
    tool: &str,
    depth: usize,
    alternatives: &str,
    typed: &str,
) -> bool {
    // kubectl takes `KIND/NAME` for `KIND NAME`.
    let typed = typed
        .split_once('/')
        .filter(|_| lists("kubectl oc", tool))
        .map_or(typed, |(kind, _)| kind);
    let is_typed = |names: &&str| {
        names.split('|').any(|name| match name.strip_suffix('+') {
            Some(shortest) => typed.starts_with(shortest) && names.starts_with(typed),
            None => name == typed,
        })
    };
    let rows = SYNONYMS
        .iter()
        .filter(|(tools, at, _)| *at == depth && lists(tools, tool));
    let names = rows
        .flat_map(|(.., names)| names.split_ascii_whitespace())
        .find(is_typed);
    names.is_some_and(|names| {
        names
            .split('|')
            .any(|name| alternatives.split('|').any(|wanted| wanted == name))
    })
}

/// Leading words. `A = B` are two names for one command; with `A > B`, A does what B does, and
/// perhaps more. `_` and a list of programs stand for the one that was typed.
pub(crate) const FORMS: &[&str] = &[
    "docker compose = docker-compose",
    "podman compose = podman-compose",
    "docker|podman container rm = docker|podman rm",
    "docker|podman container run = docker|podman run",
    "docker|podman container exec = docker|podman exec",
    "docker|podman container kill = docker|podman kill",
    "docker|podman container stop = docker|podman stop",
    "docker|podman image rm|remove > _ rmi",
    "docker|podman rmi > _ image rm",
    "docker|podman container remove > _ rm",
    "docker|podman image push = docker|podman push",
    "docker|podman buildx|image|builder build > _ build",
    "git lfs|subtree|subrepo push > git push",
    "git http-push > git push",
    "git lfs pre-push > git push",
    "git svn dcommit|set-tree > git push",
    "git p4 submit > git push",
    "git flow * publish > git push",
    "hub > git",
    "jj git push > git push",
    "pnpm recursive|multi|m > _ -r",
    "yarn workspace * > _",
    "yarn workspaces foreach > _",
    "yarn workspaces run > _ run",
    "yarnpkg > yarn",
    "cargo workspaces|ws publish > cargo publish",
    "uv tool run = uvx",
    "bun x = bunx",
    "pnpm dlx = pnpx",
    "npm exec|x > npx",
    "flyctl = fly",
    "systemctl|loginctl poweroff > poweroff",
    "systemctl|loginctl reboot|soft-reboot|kexec > reboot",
    "systemctl halt > halt",
    "systemctl start|isolate poweroff.target|reboot.target|halt.target > shutdown",
    "init|telinit 0|6 > shutdown",
    "launchctl reboot > reboot",
    "gsed > sed",
    "gdd|dcfldd|dc3dd > dd",
    "sudo-rs|gsudo > sudo",
    "slogin|autossh > ssh",
    "brew cask|bundle > brew",
    "dnf|yum group|groups|module > _",
    "nala|apt-fast > apt",
    "dnf5|tdnf > dnf",
    "paru > pacman",
];

/// What pnpm, yarn and bun do themselves, and so take for no script's name.
pub(crate) const OWN_COMMANDS: &str = "add audit bin cache config create dedupe dlx env exec help i import info init
    install link list login logout ls m multi node npm outdated pack patch pm prune publish rebuild recursive remove rm
    run set store test un uninstall unlink unpublish up update upgrade version why workspace workspaces x";

/// Tools whose operands may be packages with a version.
pub(crate) const PACKAGE_TOOLS: &str =
    "npm npx pnpm pnpx yarn bun bunx corepack uv uvx pip pip3 pipx go cargo";

/// `prisma@6`, `@scope/x@1` or `x[extra]==1`, as the name alone.
pub(crate) fn without_version(word: &Argument) -> Argument {
    let text = word.text.as_str();
    let end = text
        .match_indices(['@', '=', '<', '>', '~', '!', '['])
        .find(|(at, _)| *at > 0);
    let is_version = |(at, sign): &(usize, &str)| *sign != "=" || text[*at..].starts_with("==");
    let end = end
        .filter(is_version)
        .filter(|_| !text.starts_with(['-', '.', '/']));
    word.with(end.map_or(text, |(at, _)| &text[..at]))
}

/// Packages whose program has another name.
const PROGRAMS: &str = "@angular/cli=ng @changesets/cli=changeset @mikro-orm/cli=mikro-orm @nestjs/cli=nest @railway/cli=railway aws-cdk=cdk
    awscli=aws dotenv-cli=dotenv eas-cli=eas firebase-tools=firebase netlify-cli=netlify typescript=tsc";

/// The program that a package runner starts for this word.
pub(crate) fn program_of(package: &Argument) -> Argument {
    let package = without_version(package);
    let mut programs = PROGRAMS.split_ascii_whitespace();
    let program = programs.find_map(|pair| pair.strip_prefix(&package.text)?.strip_prefix('='));
    package.with(program.unwrap_or(&package.text))
}
