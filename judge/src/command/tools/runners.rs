//! Tools that run other commands or code.

use super::Operands::*;
use super::{Dialect, Operands, Style, Tool, tool};

const fn runner(names: &'static str, operands: Operands, flags: &'static str) -> Tool {
    tool(names, operands, flags).styled(Style::InOrder)
}

const SHELL_FLAGS: &str = "-o= -O= --rcfile|--init-file=program --version --help";

pub(super) const TOOLS: &[Tool] = &[
    runner(
        "git",
        Git,
        "-C=enter -c= --config-env= --git-dir= --work-tree= --namespace= --attr-source= --exec-path=program?
         --super-prefix= -v|--version -h|--help",
    ),
    runner("bash", Shell(Dialect::Bash), SHELL_FLAGS),
    runner("sh", Shell(Dialect::Sh), SHELL_FLAGS),
    runner("dash ash", Shell(Dialect::Posix), SHELL_FLAGS),
    runner("zsh ksh mksh", Shell(Dialect::NearBash), SHELL_FLAGS),
    runner("cmd powershell pwsh fish csh tcsh nu", ForeignShell, ""),
    runner(
        "env",
        Env,
        "-i|--ignore-environment -u|--unset= -C|--chdir=enter -a|--argv0= -P= -S|--split-string=program",
    ),
    runner(
        "xargs",
        Xargs,
        "-I|-J= -i|--replace=? -a|--arg-file=read -d|--delimiter= -E= -e|--eof=? -L= -l|--max-lines=? -n|--max-args=
         -P|--max-procs= -s|--max-chars= --process-slot-var=",
    ),
    runner("timeout gtimeout", Wrapper(1), "-k|--kill-after= -s|--signal="),
    runner("nice", Wrapper(0), "-n|--adjustment="),
    runner("ionice", Wrapper(0), "-c|--class= -n|--classdata= -p|--pid="),
    runner("stdbuf", Wrapper(0), "-i|--input= -o|--output= -e|--error="),
    runner("time", Wrapper(0), "-f|--format= -o|--output=write"),
    runner("exec", Wrapper(0), "-a="),
    runner("command builtin nohup setsid busybox unbuffer", Wrapper(0), ""),
    runner("taskset chrt", Wrapper(1), ""),
    runner("watch", Watch, "-n|--interval= -x|--exec"),
    runner("sudo doas", Privileged, "-u|--user= -g|--group= -p|--prompt= -C= -D|--chdir=enter"),
    runner("flock", Wrapper(1), "-w|--wait|--timeout= -E|--conflict-exit-code="),
    runner("strace ltrace", Launcher(""), "-o|--output=write -e= -p= -s= -P= -E= -u="),
    runner("npx bunx uvx corepack", Launcher(""), "-p|--package= --from= --with= --python= -c|--call=script"),
    runner("parallel", Launcher(""), "-j|--jobs= -n= -N= -I= -a|--arg-file=read"),
    runner(
        "uv poetry pipenv pipx pdm hatch conda mamba micromamba",
        Launcher("run"),
        "--with= -p|--python= --project= --directory=enter --extra= --group= --package= --spec= -n|--name=
         --env-file=read",
    ),
    runner("bundle", Launcher("exec"), ""),
    runner("npm pnpm yarn", Launcher("exec dlx"), "--prefix= -C|--dir|--cwd=  -F|--filter="),
    runner("python* pypy*", Interpreter, "-c=main -m=module -W= -X="),
    runner("node nodejs", Interpreter, "-e|--eval=main -p|--print=main -r|--require= --env-file=read"),
    runner("perl", Interpreter, "-e|-E=main -I= -M=? -m=? -F=? -i=?"),
    runner("ruby", Interpreter, "-e=main -I= -r= -C=enter -i=?"),
    runner("php", Interpreter, "-r=main -f=main-file -d= -S=main"),
    tool("docker podman nerdctl docker-compose kubectl", Container, ""),
    tool(
        "make gmake",
        Goals,
        "-C|--directory=enter -f|--file|--makefile=read -I|--include-dir= -o|--old-file= -W|--what-if=",
    ),
    tool(
        "go",
        Unknown,
        "-C=enter -o=write -coverprofile=write -cpuprofile=write -run= -bench= -skip= -tags= -ldflags=",
    )
    .styled(Style::Words),
    tool("gofmt goimports", Unknown, "-r=").styled(Style::Words),
    tool("cc c++ gcc g++ clang clang++", Unknown, "-o=write -D= -I= -L= -l=").styled(Style::Words),
    tool("cargo", Unknown, "--manifest-path=read --target= --target-dir=folder -p|--package= --config= -Z="),
];
