//! Tools that run other commands or code.

use super::Operands::*;
use super::{Dialect, Style, Tool, plain, runner, tool};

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
        "env genv",
        Env,
        "-i|--ignore-environment -u|--unset= -C|--chdir=enter -a|--argv0= -P= -S|--split-string=program",
    ),
    runner(
        "xargs gxargs",
        Xargs,
        "-I|-J= -i|--replace=? -a|--arg-file=read -d|--delimiter= -E= -e|--eof=? -L= -l|--max-lines=? -n|--max-args=
         -P|--max-procs= -s|--max-chars= --process-slot-var=",
    ),
    runner("timeout gtimeout", Wrapper(1), "-k|--kill-after= -s|--signal="),
    runner("nice", Wrapper(0), "-n|--adjustment="),
    runner("ionice", Wrapper(0), "-c|--class= -n|--classdata= -p|--pid="),
    runner("stdbuf", Wrapper(0), "-i|--input= -o|--output= -e|--error="),
    runner("time", Wrapper(0), "-f|--format= -o|--output=write"),
    runner("gtime", Prefix(0), "-f|--format= -o|--output=write"),
    runner("exec", Wrapper(0), "-a="),
    runner("command", Wrapper(0), "-v|-V=dry"),
    runner("builtin nohup setsid busybox unbuffer", Wrapper(0), ""),
    runner("taskset chrt", Wrapper(1), ""),
    runner("watch", Watch, "-n|--interval= -x|--exec"),
    runner("sudo doas", Privileged, "-u|--user= -g|--group= -p|--prompt= -C= -D|--chdir=enter -V=dry"),
    runner("flock", Wrapper(1), "-w|--wait|--timeout= -E|--conflict-exit-code= -c|--command=script"),
    runner("arch", Prefix(0), "-arch= -d= -e=").styled(Style::Words),
    runner("xcrun", Prefix(0), "-sdk= -toolchain= -f|-find=dry").styled(Style::Words),
    runner("caffeinate", Prefix(0), "-t= -w="),
    runner("chronic ifne nocache eatmydata gnice gstdbuf toybox", Prefix(0), "-n=?"),
    runner(
        "script",
        Prefix(1),
        "-c|--command=script -I|--log-in=write -O|--log-out=write -B|--log-io=write -T|--log-timing=write
         -t|--timing=write? -m|--logging-format= -E|--echo= -o|--output-limit=",
    ),
    runner("strace ltrace dtruss", Launcher(0), "-o|--output=write -e= -p= -s= -P= -E= -u="),
    runner(
        "valgrind",
        Launcher(0),
        "--log-file=write? --xml-file=write? --callgrind-out-file=write? --massif-out-file=write?",
    ),
    runner(
        "fakeroot catchsegv torsocks proxychains* dbus-run-session dbus-launch cross-env linux*
         prlimit pkexec winpty rlwrap firejail setpriv flatpak-spawn expect_unbuffer tini dumb-init tsocks gnohup",
        Launcher(0),
        "--user=",
    ),
    runner("systemd-inhibit systemd-cat", Launcher(0), "--what= --who= --why= --mode= -t|--identifier= -p="),
    runner("ccache sccache", Launcher(0), "-M|--max-size= -F|--max-files= -o|--set-config= -d|--dir="),
    runner("ssh-agent", Launcher(0), "-a= -E= -t= -P="),
    runner("xvfb-run", Launcher(0), "-n|--server-num= -s|--server-args= -e|--error-file=write -f= -w= -p="),
    runner("numactl", Launcher(0), "-N|--cpunodebind= -m|--membind= -C|--physcpubind= -i|--interleave= -p="),
    runner("cpulimit", Launcher(0), "-l|--limit= -p|--pid= -e|--exe="),
    runner("unshare nsenter", Launcher(0), "-t|--target= -S|--setuid= -G|--setgid="),
    runner("sandbox-exec", Launcher(0), "-f=read -n= -p= -D="),
    runner("setarch faketime chroot gosu su-exec envdir setuidgid setlock", Launcher(1), ""),
    runner("taskpolicy trickle", Launcher(0), "-c= -d= -u= -t= -l="),
    runner(
        "bwrap",
        Launcher(0),
        "--bind|--ro-bind|--dev-bind|--bind-try|--ro-bind-try=pair --symlink=pair --setenv=pair --dev= --proc=
         --tmpfs= --dir= --chdir= --unsetenv= --uid= --gid= --hostname=",
    )
    .unabbreviated(),
    plain("repo", "").with(&[plain("forall", "-c|--command=module")]),
    runner("retry", Launcher(0), "-t|--times= -d|--delay= -u|--until= -w|--while="),
    runner("wsl", Launcher(0), "-d|--distribution= -u|--user= --cd= -e|--exec"),
    plain("toolbox", "").with(&[runner("run", Launcher(0), "-c|--container= -d|--distro= -r|--release=")]),
    plain("distrobox", "").with(&[tool("enter", Launcher(1), "")]),
    runner("entr", Launcher(0), "-s|--shell-mode"),
    runner("screen", Launcher(0), "-S= -c=read -t= -r= -x= -X=pair -p="),
    runner("dotenv env-cmd", Launcher(0), "-e|-f|--file=read -v= -c=?").with(&[runner("run", Launcher(0), "")]),
    tool("su runuser sg", Data, "-c|--command=script"),
    runner("watchexec", Joined, "-e|--exts= -w|--watch= -i|--ignore= -f|--filter= -d|--debounce= --shell= -s|--signal="),
    plain("nodemon", "-x|--exec=script"),
    tool(
        "hyperfine",
        Scripts,
        "-p|--prepare=script -s|--setup=script -c|--cleanup=script -w|--warmup= -r|--runs= -m|--min-runs= -M|--max-runs=
         -n|--command-name= -L|--parameter-list=pair -S|--shell= -u|--time-unit= --export-json=write
         --export-csv=write --export-markdown=write",
    ),
    tool("concurrently", Scripts, "-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success= -m|--max-processes="),
    runner(
        "parallel sem",
        Parallel,
        "-j|-P|--jobs|--max-procs= -n|--max-args= -N= -L= -I= -a|--arg-file=read -q|--quote -C|--colsep= -d|--delimiter=
         --joblog=write --results=folder --tmpdir=folder --halt= --timeout= --delay= --retries= --tag --tagstring=
         --env= --block= --load= --memfree= --header= --workdir|--wd= -S|--sshlogin=
         --dry-run|--version|--help|--citation=dry",
    ),
    plain("tmux", "-L= -S= -f=read").with(&[runner(
        "new-session new new-window neww split-window splitw run-shell run",
        Joined,
        "-s= -n= -t= -c= -e= -x= -y= -l= -F=",
    )]),
    plain("perf", "").with(&[runner("stat record trace", Launcher(0), "-o|--output=write -e|--event= -F= -r= -p=")]),
    plain("gdb lldb", "-args=module -ex= -x=read").styled(Style::Words),
    plain("asdf pyenv rbenv nodenv goenv opam stack cabal composer fnm", "--using=")
        .with(&[runner("exec", Launcher(0), "")]),
    plain("direnv nvm", "").with(&[runner("exec", Launcher(1), "")]),
    plain("rustup", "").with(&[runner("run", Launcher(1), "")]),
    plain("volta", "").with(&[runner("run", Launcher(0), "--node= --npm= --yarn= --pnpm= --env=")]),
    // Their command follows `--`.
    tool("onchange", Launcher(usize::MAX), "-e|--exclude= -d|--delay="),
    plain("mise rtx aws-vault chamber", "").with(&[tool("exec x", Launcher(1), "-c|--command=script")]),
    plain("op doppler infisical dotenvx devbox", "").with(&[tool("run", Launcher(0), "--command=script --env-file=read")]),
    plain("nix", "-c|--command=module"),
    plain("nix-shell", "--run|--command=script"),
    runner("python* pypy*", Interpreter, "-c=main -m=module -W= -X="),
    runner("node nodejs", Interpreter, "-e|--eval=main -p|--print=main -r|--require= --env-file=read"),
    runner("perl", Interpreter, "-e|-E=main -I= -M=? -m=? -F=? -i=?"),
    runner("ruby", Interpreter, "-e=main -I= -r= -C=enter -i=?"),
    runner("php", Interpreter, "-r=main -f=main-file -d= -S=main"),
];
