//! How `gofence run` and the wrappers that its `go build` starts talk: through files in the
//! build's cache entry, which a variable names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gofence_policy_core::{Denial, Policy};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::Doing;
use crate::{Error, ToolCall};

const VARIABLE: &str = "GOFENCE_BUILD";
const POLICY: &str = "policy";
const REPORT: &str = "report";
const SETTINGS: &str = "settings";
const COMPILE: &str = "compile-call";
const LINK: &str = "link-call";
const LINK_CONFIG: &str = "link-config";
/// Those of Go's settings that its tools or gofence read. The others may hold passwords.
const WITNESSED: &str = "CC CGO_ENABLED GO386 GOAMD64 GOARCH GOARM GOARM64 GOCACHE GOCACHEPROG GOEXPERIMENT GOFIPS140 \
    GOFLAGS GOMIPS GOMIPS64 GOMODCACHE GOOS GOPPC64 GORISCV64 GOROOT GOTOOLDIR GOVERSION";

pub(crate) struct Handoff(PathBuf);

#[derive(Serialize, Deserialize)]
enum Report {
    Refused(Vec<Denial>),
    Failed(String),
}

/// What the go command did in a build that succeeded.
pub(super) struct Witnessed {
    pub settings: BTreeMap<String, String>,
    /// The tool and its arguments, unless Go had the main package in its cache.
    pub compile: Option<Vec<String>>,
    /// The same, unless the program was up to date.
    pub link: Option<Vec<String>>,
    pub link_config: Option<String>,
}

impl Witnessed {
    pub fn setting(&self, name: &str) -> &str {
        self.settings.get(name).map_or("", String::as_str)
    }
}

impl Handoff {
    pub fn new(entry: &Path, compiled_policy: &str) -> Result<Self, Error> {
        fs::write(entry.join(POLICY), compiled_policy).doing("write in", entry)?;
        Ok(Self(entry.to_owned()))
    }

    /// Forgets what earlier commands left.
    pub fn offer_to(&self, go: &mut Command) {
        for name in [REPORT, SETTINGS, COMPILE, LINK, LINK_CONFIG] {
            _ = fs::remove_file(self.0.join(name));
        }
        go.env(VARIABLE, &self.0);
    }

    pub fn of_caller() -> Option<Self> {
        env::var_os(VARIABLE).map(|entry| Self(entry.into()))
    }

    pub fn policy(&self) -> Result<Policy, Error> {
        let path = self.0.join(POLICY);
        Policy::from_compiled(&fs::read(&path).doing("read", &path)?)
            .map_err(|error| Error::Policy(error.to_string()))
    }

    /// If this fails, the error still reaches the user as the build's output.
    pub fn report(&self, error: &Error) {
        let report = match error {
            Error::Refused(denials) => Report::Refused(denials.clone()),
            _ => Report::Failed(error.to_string()),
        };
        self.write(REPORT, &report);
    }

    pub fn reported(&self) -> Option<Error> {
        Some(match self.read(REPORT)? {
            Report::Refused(denials) => Error::Refused(denials),
            Report::Failed(message) => Error::Toolchain(message),
        })
    }

    /// Notes how Go builds the main package. What is not noted only costs a later run its shortcut.
    pub fn witness(&self, call: &ToolCall) {
        let args = call.args.iter().map(|arg| arg.to_str());
        let words: Vec<_> = [call.tool.to_str()].into_iter().chain(args).collect();
        match (call.name(), call.asks_version()) {
            ("link", true) => {
                let setting = |name| Some((name, env::var_os(name)?.into_string().ok()));
                let settings = WITNESSED.split_whitespace().filter_map(setting);
                self.write(SETTINGS, &BTreeMap::from_iter(settings));
            }
            ("link", false) => {
                let config = call.value("-importcfg").map(fs::read_to_string);
                self.write(LINK_CONFIG, &config.and_then(Result::ok));
                self.write(LINK, &words);
            }
            ("compile", false) if call.value("-p").is_some_and(|it| it == "main") => {
                self.write(COMPILE, &words);
            }
            _ => {}
        }
    }

    pub(super) fn witnessed(&self) -> Option<Witnessed> {
        Some(Witnessed {
            settings: self.read(SETTINGS)?,
            compile: self.read(COMPILE),
            link: self.read(LINK),
            link_config: self.read(LINK_CONFIG),
        })
    }

    fn write(&self, name: &str, value: &impl Serialize) {
        _ = serde_json::to_vec(value).map(|text| fs::write(self.0.join(name), text));
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(name)).ok()?).ok()
    }
}
