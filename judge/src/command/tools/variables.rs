//! The variables that make a tool run other code.

pub(crate) struct Hazard {
    /// Separated by spaces. A final `*` stands for any ending.
    pub names: &'static str,
    /// The tools that obey them; empty for any, since what a tool starts inherits them.
    pub tools: &'static str,
    pub harm: Harm,
}

#[derive(PartialEq)]
pub(crate) enum Harm {
    /// The value is a program or holds code.
    Runs,
    /// The same, unless it is one of [`INERT`].
    RunsUnlessInert,
    /// The value is the name of a git setting.
    GitSetting,
    /// Ordinary in a build, and no worse than the `*` that then allows every program.
    WidensRule,
}

/// Values that switch a pager, an editor or a settings file off.
pub(crate) const INERT: [&str; 7] = ["", "cat", "true", "false", ":", "echo", "/dev/null"];

pub(crate) const HAZARDS: &[Hazard] = &[
    Hazard {
        names: "LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV BASH_FUNC_* SHELLOPTS BASHOPTS GIT_EXTERNAL_DIFF
                GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND GIT_EXEC_PATH GIT_CONFIG_PARAMETERS",
        tools: "",
        harm: Harm::Runs,
    },
    Hazard {
        names: "GIT_PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_ASKPASS GIT_CONFIG GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM
                GIT_TEMPLATE_DIR",
        tools: "",
        harm: Harm::RunsUnlessInert,
    },
    Hazard {
        names: "PAGER MANPAGER EDITOR VISUAL BROWSER SSH_ASKPASS LESSOPEN LESSCLOSE",
        tools: "git gh man less more psql",
        harm: Harm::RunsUnlessInert,
    },
    Hazard { names: "GIT_CONFIG_KEY_*", tools: "", harm: Harm::GitSetting },
    Hazard { names: "RIPGREP_CONFIG_PATH", tools: "rg", harm: Harm::RunsUnlessInert },
    Hazard { names: "TAR_OPTIONS", tools: "tar", harm: Harm::Runs },
    Hazard { names: "GREP", tools: "zgrep", harm: Harm::Runs },
    Hazard {
        names: "LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FRAMEWORK_PATH GCONV_PATH PERL5OPT RUBYOPT PYTHONSTARTUP",
        tools: "",
        harm: Harm::WidensRule,
    },
];
