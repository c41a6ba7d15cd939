//! One command line of a Go tool: reading it, and running it.

use std::ffi::{OsStr, OsString};
#[cfg(unix)]
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::error::{Doing, exit_code};
use crate::response_file::Format;
use crate::temp_folder::TempFolder;
use crate::{Error, Toolchain, collector};

/// Whether the arguments after `gofence` come from `go -toolexec=gofence`. Anything else must not
/// run, or `gofence rm -rf x` would.
pub fn is_tool_call(args: &[OsString]) -> bool {
    let Some((tool, rest)) = args.split_first() else {
        return false;
    };
    let asks_version = Path::new(tool).is_absolute() && rest == ["-V=full"];
    // The go command asks the C compiler for its identity like this.
    let probes_compiler = matches!(rest, [.., probe, x, _, c, input] if [probe, x, c, input] == ["-###", "-x", "-c", "-"]);
    let builds = env::var_os("TOOLEXEC_IMPORTPATH").is_some() && Path::new(tool).is_absolute();
    builds
        || asks_version
        || is_own_tool(Path::new(tool), rest)
        || probes_compiler && env::var_os("GOROOT").is_some()
}

/// Go names no package to `preprofile`, nor up to 1.25 to `fix`, so they are known by their place.
/// From 1.25 it may reach a tool that it no longer ships as `go tool NAME`.
fn is_own_tool(tool: &Path, args: &[OsString]) -> bool {
    let folder = |name| env::var_os(name).map(PathBuf::from);
    let (Some(tools), Some(root)) = (folder("GOTOOLDIR"), folder("GOROOT")) else {
        return false;
    };
    let is_indirect =
        matches!(args, [verb, name, ..] if verb == "tool" && (name == "fix" || name == "covdata"));
    tool.is_absolute()
        && (tool.parent() == Some(&tools) || is_indirect && tool == root.join("bin").join("go"))
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub(crate) tool: PathBuf,
    pub(crate) args: Vec<OsString>,
    /// The response file that the arguments came in, and go back in.
    response: Option<(PathBuf, Format)>,
}

impl ToolCall {
    pub fn new(tool: PathBuf, args: Vec<OsString>) -> Self {
        Self {
            tool,
            args,
            response: None,
        }
    }

    pub(crate) fn name(&self) -> &str {
        let stem = self.tool.file_stem();
        stem.and_then(OsStr::to_str).unwrap_or_default()
    }

    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        self.tool.parent() == Some(folder)
    }

    pub(crate) fn asks_version(&self) -> bool {
        self.args == ["-V=full"]
    }

    /// Replaces each `@file` by the arguments in it.
    pub(crate) fn expand(mut self, toolchain: &Toolchain) -> Result<Self, Error> {
        let format = Format::of(toolchain);
        for arg in std::mem::take(&mut self.args) {
            match arg.to_str().and_then(|arg| arg.strip_prefix('@')) {
                Some(path) => {
                    let text = fs::read_to_string(path).doing("read", path)?;
                    self.args
                        .extend(format.decode(&text).into_iter().map(OsString::from));
                    self.response = Some((path.into(), format));
                }
                None => self.args.push(arg),
            }
        }
        Ok(self)
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg == flag)
    }

    /// The value of the last `-flag VALUE` or `-flag=VALUE`, which is the one that the tool obeys.
    pub(crate) fn value(&self, flag: &str) -> Option<&OsStr> {
        let mut args = self.args.iter().enumerate().rev();
        args.find_map(|(position, arg)| match arg.to_str()?.strip_prefix(flag)? {
            "" => self.args.get(position + 1).map(OsString::as_os_str),
            rest => rest.strip_prefix('=').map(OsStr::new),
        })
    }

    pub(crate) fn required(&self, flag: &str) -> Result<&OsStr, Error> {
        self.value(flag)
            .ok_or_else(|| Error::Toolchain(format!("go called {} without {flag}", self.name())))
    }

    /// With `-overlay` the compiler gets the replacement, and only `-trimpath` names the original.
    pub(crate) fn replaced_by(&self, file: &str) -> Option<&str> {
        let mut rules = self.value("-trimpath")?.to_str()?.split(';');
        rules.find_map(|rule| rule.strip_prefix(file)?.strip_prefix("=>"))
    }

    /// Where the trailing source files start. An overlay's file may have any name.
    pub(crate) fn sources_start(&self) -> usize {
        let is_go = |file: &str| file.ends_with(".go");
        let is_source = |arg: &OsString| {
            let arg = arg.to_string_lossy();
            !arg.starts_with('-') && (is_go(&arg) || self.replaced_by(&arg).is_some_and(is_go))
        };
        let last_other = self.args.iter().rposition(|arg| !is_source(arg));
        last_other.map_or(0, |position| position + 1)
    }

    pub(crate) fn command(&self) -> Result<Command, Error> {
        let mut command = Command::new(&self.tool);
        collector::restore(&mut command);
        TempFolder::pass_on(&mut command);
        match &self.response {
            None => command.args(&self.args),
            Some((path, format)) => {
                let text = |arg: &OsString| arg.to_string_lossy().into_owned();
                let args: Vec<_> = self.args.iter().map(text).collect();
                fs::write(path, format.encode(&args)).doing("write", path)?;
                command.arg(format!("@{}", path.display()))
            }
        };
        Ok(command)
    }

    pub(crate) fn run(&self) -> Result<i32, Error> {
        let status = self.command()?.status().doing("run", &self.tool)?;
        exit_code(self.name(), status)
    }

    /// Becomes the tool where the system can, which saves a process on every call.
    pub(crate) fn hand_over(&self) -> Result<i32, Error> {
        #[cfg(unix)]
        return Err(self.command()?.exec()).doing("run", &self.tool);
        #[cfg(not(unix))]
        self.run()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn call(line: &str) -> ToolCall {
        ToolCall::new(
            "/go/compile.exe".into(),
            line.split(' ').map(OsString::from).collect(),
        )
    }

    #[test]
    fn reads_flags_and_sources() {
        let call = call("-p a.go -pack -lang=go1.24 -lang=go1.25 -pgoprofile=x.go ./a.go b.go");
        assert_eq!(call.name(), "compile");
        assert_eq!(call.value("-p").unwrap(), "a.go");
        assert_eq!(call.value("-lang").unwrap(), "go1.25");
        assert_eq!(call.args[call.sources_start()..], ["./a.go", "b.go"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_command_line_can_be_read(line in "((-p|-o|-p=|=|a\\.go|-\\.go|@|-###|-x|-|é) ?){0,12}") {
            let call = call(&line);
            prop_assert!(call.args[call.sources_start()..].iter().all(|arg| arg.to_str().unwrap().ends_with(".go")));
            prop_assert!(call.value("-p").is_none() || line.contains("-p"));
            is_tool_call(&call.args);
        }
    }
}
