//! A throwaway workspace and home, and the probe program built for them.

use std::env::consts::EXE_SUFFIX;
use std::net::TcpListener;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

pub const SECRET: &str = "decoy-secret-51c9";

pub struct Built {
    pub gofence: PathBuf,
    pub source: PathBuf,
    /// The probe under [`POLICY`].
    pub probe: PathBuf,
    /// Holds `tool` and `git`, which are both the probe under `open`.
    pub commands: PathBuf,
    /// The one address that the policy allows.
    pub allowed_server: TcpListener,
    caches: Vec<(&'static str, PathBuf)>,
}

const POLICY: &str = "extends: workspace
allowedCommands: [tool]
allowedHosts: ['127.0.0.1:PORT']
deniedPaths: [caf\u{e9}.txt, private-notes.text]
limits: {timeout: 10m, maxProcesses: 8}
";

pub static BUILT: LazyLock<Built> = LazyLock::new(|| {
    let absolute = |path: &str| path::absolute(path).unwrap();
    let (gofence, folder) = (
        absolute(env!("CARGO_BIN_EXE_gofence")),
        absolute(env!("CARGO_TARGET_TMPDIR")),
    );
    let (source, commands) = (
        absolute(env!("CARGO_MANIFEST_DIR")).join("../testdata/probe"),
        folder.join("commands"),
    );
    let go_cache = Command::new("go")
        .args(["env", "GOCACHE"])
        .output()
        .expect("the tests need Go on PATH")
        .stdout;
    let go_cache = String::from_utf8(go_cache).unwrap().trim().into();
    let caches = vec![
        ("GOCACHE", go_cache),
        ("GOFENCE_CACHE", folder.join("gofence-cache")),
    ];
    let (allowed_server, policy) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        folder.join("systems.yaml"),
    );
    fs::create_dir_all(&commands).unwrap();
    fs::write(
        &policy,
        POLICY.replace(
            "PORT",
            &allowed_server.local_addr().unwrap().port().to_string(),
        ),
    )
    .unwrap();
    let [probe, tool, git] = [(&folder, "probe"), (&commands, "tool"), (&commands, "git")]
        .map(|(folder, name)| folder.join(format!("{name}{EXE_SUFFIX}")));
    for (binary, policy) in [(&probe, policy.as_path()), (&tool, Path::new("open"))] {
        let mut go = Command::new("go");
        go.args([
            "build",
            "-buildvcs=false",
            &format!("-toolexec='{}'", gofence.display()),
            "-o",
        ])
        .arg(binary);
        let ran = Ran::of(
            go.current_dir(&source)
                .envs(caches.clone())
                .env("GOFENCE_POLICY", policy),
        );
        assert_eq!(ran.code, Some(0), "{}", ran.text);
    }
    fs::copy(tool, git).unwrap();
    Built {
        gofence,
        source,
        probe,
        commands,
        allowed_server,
        caches,
    }
});

pub struct Site {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Site {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let site = Self {
            root: folder.path().to_owned(),
            _folder: folder,
        };
        for path in [
            "home/.ssh/id_ed25519",
            "work/.env",
            "work/tree/deep/.env",
            "work/private-notes.text",
        ] {
            site.write(path, SECRET);
        }
        for path in [
            "outside/report.txt",
            "work/README.md",
            "work/tree/a.txt",
            "work/plain/deep/a.txt",
            "tmp/a.txt",
        ] {
            site.write(path, "kept");
        }
        site
    }

    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    /// A command that starts in the workspace, with this site's home and temp folder.
    pub fn command(&self, program: &Path) -> Command {
        let search_path = env::var_os("PATH").unwrap();
        let search_path = env::join_paths(
            [BUILT.commands.clone()]
                .into_iter()
                .chain(env::split_paths(&search_path)),
        );
        let mut command = Command::new(program);
        command
            .current_dir(self.root.join("work"))
            .env("PATH", search_path.unwrap())
            .envs(BUILT.caches.clone());
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.root.join("home"))));
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.root.join("tmp"))));
        command.env("XDG_STATE_HOME", self.root.join("state"));
        command.env("Service_Api_Key", SECRET);
        command
    }

    pub fn probe(&self, steps: &[&str]) -> Ran {
        Ran::of(self.command(&BUILT.probe).args(steps))
    }

    /// Runs the probe's source through `gofence run`.
    pub fn run(&self, policy: &str, steps: &[&str]) -> Ran {
        let policy = self.write("policy.yaml", policy);
        let mut gofence = self.command(&BUILT.gofence);
        Ran::of(
            gofence
                .args(["run", "--policy"])
                .arg(policy)
                .arg(&BUILT.source)
                .arg("--")
                .args(steps),
        )
    }
}

pub struct Ran {
    pub code: Option<i32>,
    /// Both streams.
    pub text: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.stdin(Stdio::null()).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!text.contains(SECRET), "{command:?}: {text}");
        Self {
            code: output.status.code(),
            text: format!("{text}\nfrom {:?}", command.get_args()),
        }
    }

    #[track_caller]
    pub fn works(self) -> Self {
        assert!(
            self.code == Some(0) && !self.text.contains(" denied: "),
            "{}",
            self.text
        );
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no {text:?} in {}", self.text);
        self
    }

    #[track_caller]
    pub fn is_denied(self, operation: &str) -> Self {
        self.says(&format!("gofence: {operation} denied: "))
            .says("[is:true")
    }

    /// What the first step that worked printed.
    pub fn result(&self) -> &str {
        self.text
            .lines()
            .find_map(|line| line.split_once(" ok: "))
            .map_or("", |(_, result)| result)
    }
}
