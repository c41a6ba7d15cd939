//! Finds out what is enforced by really starting a confined command, which has one harmless
//! accident for each protection that the kernel claims.

use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::{fs, io};

use gofence_policy_core::Policy;

use crate::confine::{PROTECTIONS, Protection, confines};
use crate::enforcement::enforcement;

/// In the order of [`PROTECTIONS`]. They need only bash, and are given this process's number,
/// which ignores `SIGURG`, and a port that it listens on.
const ACCIDENTS: [&str; PROTECTIONS.len()] = [
    ": > ../outside",
    ": < denied",
    "\"$BASH\" --version",
    ": > /dev/tcp/127.0.0.1/$2",
    ": > /dev/tcp/127.0.0.1/$2",
    "kill -URG $1",
];
const RULES: &str = r#"
allowedPaths: ["."]
deniedPaths: ["./denied"]
allowedCommands: ["*"]
deniedCommands: ["bash --version"]
limits: {timeout: 30s}
undo: {mode: "off"}
"#;
const FINISHED: &str = "finished";

pub struct Trial {
    pub protections: Vec<Protection>,
    /// Why no command can be started, or is not held as it should be.
    pub problem: Option<String>,
}

/// `sh` is `gofence sh`, without arguments. Of `policy`, only whether it confines commands matters.
pub fn trial(policy: &Policy, sh: Command) -> Trial {
    let mut protections = enforcement(policy);
    let is_claimed = |name| (protections.iter()).any(|it| it.name == name && it.state.is_ok());
    let mut script = String::new();
    for (name, accident) in PROTECTIONS.into_iter().zip(ACCIDENTS) {
        if is_claimed(name) {
            script += &format!("({accident}) >/dev/null 2>&1 && echo '{name}'\n");
        }
    }
    let problem = match run(sh, &script, confines(policy)) {
        Ok(got_through) => {
            let mut problem = None;
            for protection in &mut protections {
                if got_through.lines().any(|name| name == protection.name) {
                    protection.state = Err("a trial got through".into());
                    problem = Some("this system accepts rules that it does not enforce".into());
                }
            }
            problem
        }
        Err(error) => {
            let claimed = protections.iter_mut().filter(|it| it.state.is_ok());
            claimed.for_each(|it| it.state = Err("no command could be tried".into()));
            Some(format!("a command cannot be run: {error}"))
        }
    };
    Trial {
        protections,
        problem,
    }
}

/// Returns what `script` printed. It is in a file, so that the judge leaves it to the kernel.
fn run(mut sh: Command, script: &str, is_confined: bool) -> io::Result<String> {
    let folder = tempfile::tempdir()?;
    let place = |name| folder.path().join(name);
    let confinement = if is_confined { "auto" } else { "off" };
    let policy = format!("{RULES}confinement: \"{confinement}\"\n");
    fs::create_dir(place("work"))?;
    fs::create_dir(place("temp"))?;
    fs::write(place("policy.yaml"), policy)?;
    fs::write(place("work/denied"), "")?;
    fs::write(place("work/trial"), format!("{script}echo {FINISHED}\n"))?;
    sh.arg("--policy").arg(place("policy.yaml"));
    // Where nothing can listen, there is no loopback to reach either.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok();
    let address = listener.as_ref().and_then(|it| it.local_addr().ok());
    let port = address.map_or(0, |it| it.port());
    sh.arg(format!(". ./trial {} {port}", std::process::id()));
    sh.current_dir(place("work")).env("TMPDIR", place("temp"));
    let output = sh.stdin(Stdio::null()).output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if output.status.success() && stdout.trim_end().ends_with(FINISHED) {
        return Ok(stdout.into_owned());
    }
    let last_words = stderr.lines().next_back().map(str::to_owned);
    Err(io::Error::other(
        last_words.unwrap_or_else(|| output.status.to_string()),
    ))
}
