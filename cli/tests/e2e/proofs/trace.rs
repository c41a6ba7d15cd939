//! Runs a program under strace, and reads from the trace what it did to the system.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use crate::world::{Done, Finish, World};

/// Strace's own classes, and the calls that change a file through a descriptor of any kind.
const TRACED: &str = "%file,%network,%process,%signal,fchmod,fchown,fsetxattr,fremovexattr,ptrace";

/// Any other call in those classes needs a decision, so one that this file has never heard of does too.
const HARMLESS: &str = "stat lstat newfstatat statx statfs readlink readlinkat access faccessat faccessat2 chdir getcwd \
    socket socketpair getsockname getpeername getsockopt setsockopt recvfrom recvmsg shutdown \
    clone clone3 exit exit_group wait4 waitid rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack";

#[derive(Clone, Debug)]
pub struct Effect {
    /// As an audit record spells it.
    pub operation: &'static str,
    /// Empty where the trace does not show it.
    pub target: String,
    pub line: String,
}

impl World {
    pub(super) fn trace(&self, program: &Command) -> (Done, Vec<Effect>) {
        let log = self.root.join("trace");
        let mut strace = self.command("strace");
        // It follows the program's threads, and lets go of a command once that has started.
        strace.args([
            "-f",
            "--detach-on=execve",
            "-qq",
            "-y",
            "-s4096",
            "--signal=none",
        ]);
        strace.args([&format!("--trace={TRACED}"), "-o"]).arg(&log);
        let done = strace
            .arg(program.get_program())
            .args(program.get_args())
            .done();
        (
            done,
            read_effects(&String::from_utf8_lossy(&fs::read(log).unwrap())),
        )
    }
}

fn read_effects(trace: &str) -> Vec<Effect> {
    let mut effects = Vec::new();
    // The first line starts the program itself.
    for line in trace.lines().skip(1) {
        let (_thread, call) = line.split_once(' ').unwrap();
        let Some((name, arguments)) = call.trim_start().split_once('(') else {
            continue;
        };
        if name.starts_with(['<', '?']) || HARMLESS.split(' ').any(|call| call == name) {
            continue;
        }
        let arguments = arguments
            .rsplit_once(") = ")
            .map_or(arguments, |(arguments, _)| arguments);
        let (operation, targets) = meaning(name, arguments);
        effects.extend(targets.into_iter().map(|target| Effect {
            operation,
            target,
            line: line.into(),
        }));
    }
    effects
}

fn meaning(name: &str, arguments: &str) -> (&'static str, Vec<String>) {
    let has = |words: &[&str]| words.iter().any(|word| arguments.contains(word));
    let unknown = vec![String::new()];
    match name {
        "execve" => ("exec", unknown),
        // Go preempts its own threads with SIGURG, and signal 0 only asks whether a process exists.
        "kill" | "tgkill" | "pidfd_send_signal" if has(&["SIGURG"]) || !has(&["SIG"]) => {
            ("signal", vec![])
        }
        "kill" | "tgkill" | "pidfd_send_signal" | "ptrace" => ("signal", unknown),
        "connect" | "sendto" | "sendmsg" => ("connect", Vec::from_iter(address(arguments))),
        "bind" => (
            if has(&["AF_UNIX"]) { "write" } else { "listen" },
            Vec::from_iter(address(arguments)),
        ),
        // The address is chosen in bind.
        "listen" => ("listen", vec![]),
        "open" | "openat" | "openat2" if has(&["O_PATH"]) => ("read", vec![]),
        "open" | "openat" | "openat2" if !has(&["O_WRONLY", "O_RDWR", "O_CREAT", "O_TRUNC"]) => {
            ("read", paths(arguments))
        }
        "inotify_add_watch" => ("read", paths(arguments.split_once(", ").unwrap().1)),
        "symlink" | "symlinkat" => ("write", paths(arguments).split_off(1)),
        _ if name.ends_with("getxattr") || name.ends_with("listxattr") => {
            ("read", paths(arguments)[..1].to_vec())
        }
        "fsetxattr" | "fremovexattr" => ("write", paths(arguments.split_once(", ").unwrap().0)),
        _ if name.ends_with("xattr") => ("write", paths(arguments)[..1].to_vec()),
        _ => (
            "write",
            Some(paths(arguments))
                .filter(|paths| !paths.is_empty())
                .unwrap_or(unknown),
        ),
    }
}

fn between<'a>(text: &'a str, start: &str, end: char) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}

fn address(arguments: &str) -> Option<String> {
    let internet = || {
        let host =
            between(arguments, "inet_addr(\"", '"').or(between(arguments, "AF_INET6, \"", '"'))?;
        Some(format!(
            "{host}:{}",
            between(arguments, "port=htons(", ')')?
        ))
    };
    between(arguments, "sun_path=\"", '"')
        .map(str::to_owned)
        .or_else(internet)
}

/// Strace shows a descriptor as `3</its/path>`, and a string that follows one starts there.
fn paths(arguments: &str) -> Vec<String> {
    let (mut paths, mut folder) = (Vec::new(), None);
    for argument in arguments.trim_end_matches(" <unfinished ...>").split(", ") {
        if let Some(name) = argument
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
        {
            let name = if arguments.contains("RESOLVE_IN_ROOT") {
                name.trim_start_matches('/')
            } else {
                name
            };
            paths.push(without_dots(
                &Path::new(folder.take().unwrap_or("")).join(name),
            ));
        } else {
            paths.extend(folder.map(str::to_owned));
            folder = between(argument, "<", '>');
        }
    }
    paths.extend(folder.map(str::to_owned));
    paths
}

fn without_dots(path: &Path) -> String {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = clean.pop(),
            _ => clean.push(component),
        }
    }
    clean.display().to_string()
}
