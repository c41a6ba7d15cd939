//! Compilers, formatters, test runners and package managers.

use super::Operands::*;
use super::{Style, Tool, plain, runner, tool};

const NPX: &str =
    "-p|--package= -c|--call=script -y|--yes --no --no-install -w|--workspace= --registry= --bun";
const UVX: &str =
    "--from= -w|--with= --with-requirements=read -p|--python= --index= --spec= --env-file=read";
const RUN: &[Tool] = &[runner("run", Launcher(0), "")];

pub(super) const TOOLS: &[Tool] = &[
    tool("make gmake", Goals, "-C|--directory=enter -f|--file|--makefile=read -I|--include-dir= -o|--old-file= -W|--what-if="),
    tool("mvn mvnw", Goals, "-f|--file=read -l|--log-file=write -s|--settings=read -pl|--projects= -P|-activate-profiles= -rf|-resume-from=").styled(Style::Words),
    tool("gradle gradlew", Goals, "-x|--exclude-task= -p|--project-dir= --tests= -m|--dry-run=dry --project-cache-dir=folder -P=? -D=?")
        .unabbreviated(),
    plain("cmake", "-B=folder -S= -G= -D= --prefix=folder --graphviz=write --trace-redirect=write").unabbreviated(),
    plain(
        "go",
        "-C=enter -o=write -run= -bench= -skip= -tags= -ldflags= -gcflags= -pkgdir=folder -modfile=read -exec=script
         -toolexec=script -debug-trace=write -debug-actiongraph=write -debug-runtime-trace=write",
    )
    .styled(Style::Words)
    .with(&[
        plain(
            "test",
            "-coverprofile|-test.coverprofile=write -cpuprofile|-test.cpuprofile=write -trace|-test.trace=write
             -memprofile|-test.memprofile=write -blockprofile|-test.blockprofile=write
             -mutexprofile|-test.mutexprofile=write -outputdir|-test.outputdir=folder",
        ),
        tool("env", Configure("-w -u", ".config/go/env"), ""),
        plain("tool", "-output=write"),
        plain("mod", "-diff|-json|-print=dry"),
    ]),
    tool("gofmt goimports gofumpt", Rewrite("-w"), "-r= -local= -cpuprofile=write").styled(Style::Words),
    plain(
        "cc c++ gcc g++ clang clang++ ld as",
        "-o|-output=write -MF=write -MJ=write -Map=write -aux-info=write -dumpdir=folder -D= -I= -L= -l=",
    )
    .styled(Style::Words),
    plain("javac", "-d=folder -s=folder -h=folder").styled(Style::Words),
    plain("rustc rustdoc", "-o=write --out-dir=folder -C= -L= -l= -A= -W= -D= -Z=").unabbreviated(),
    plain(
        "cargo",
        "--manifest-path=read --target= --target-dir=folder --artifact-dir|--out-dir=folder -p|--package= --config= -Z=
         -C=enter --color= -q|--quiet -v|--verbose --locked --offline --frozen -F|--features= -j|--jobs=",
    )
    .unabbreviated()
    .with(&[
        plain("publish", "-n|--dry-run=dry --token= --registry= --index= --exclude="),
        plain("install uninstall", "--root=folder -f|--force"),
        tool("new init vendor", CreateFolder, "--name= --vcs= --edition= --registry= -s|--sync=read"),
        plain("watch", "-s|--shell=script -x|--exec="),
    ]),
    tool("rustfmt", Rewrite(""), "--check=dry --edition= --config= --config-path=read --emit= --print-config=pair"),
    tool("black isort", Rewrite(""), "--check|--check-only|--diff=dry --config|--settings-path=read -c|--code= --exclude="),
    tool("clang-format", Rewrite("-i"), ""),
    tool("prettier", Rewrite("--write"), "-w|--write --config=read --ignore-path=read").unabbreviated(),
    tool("eslint ruff", Rewrite("--fix"), "-o|--output-file=write -c|--config=read --cache-location|--cache-dir=folder").unabbreviated(),
    plain("tsc", "-outDir=folder -outFile=write -declarationDir=folder -tsBuildInfoFile=write -generateTrace=folder").styled(Style::Words),
    plain("esbuild vite jest vitest", "--outfile|--outputFile=write --outdir|--outDir|--coverageDirectory=folder").unabbreviated(),
    plain("pytest py.test", "--junitxml|--junit-xml=write --basetemp=folder --log-file=write --html=write --debug=write? -k= -m=")
        .unabbreviated(),
    plain("dotnet", "-o|--output=folder").unabbreviated(),
    runner("npx pnpx bunx corepack", Package, NPX).unabbreviated(),
    plain(
        "npm",
        "--prefix|-C= -w|--workspace= --workspaces --registry= --tag= --otp= --access= --loglevel= --userconfig=read
         --cache=folder --logs-dir=folder --pack-destination=folder -g|--global -f|--force -s|--silent -y|--yes
         -S|--save -D|--save-dev --dry-run=dry",
    )
    .with(&[
        runner("exec exe x", Package, NPX),
        runner("explore", Launcher(1), ""),
        plain("install i ci", "--prefix|-C=folder"),
    ]),
    plain(
        "pnpm bun",
        "--prefix= -C|--dir|--cwd= -F|--filter= -r|--recursive -w|--workspace-root -g|--global -s|--silent --bun
         --registry= -c|--shell-mode --pack-destination|--outdir=folder --outfile=write",
    )
    .unabbreviated()
    .with(&[runner("exec dlx x", Package, "-p|--package="), plain("publish", "--dry-run=dry --tag= --otp= --access=")]),
    // Only `yarn npm publish` knows a dry run; `yarn publish` would go ahead.
    plain("yarn", "--cwd= -s|--silent -A|--all --from= --include= --exclude= -j|--jobs=").unabbreviated().with(YARN),
    plain("lerna", "--scope=").with(&[tool("exec", Joined, "--concurrency= --ignore=")]),
    plain(
        "pip*",
        "--log=write --cache-dir=folder -r|--requirement=read -i|--index-url= -U|--upgrade -e|--editable=
         --python= --pre -t|--target=folder --prefix=folder --root=folder --report=write -d|--dest=folder
         -w|--wheel-dir=folder",
    ),
    runner("uvx", Package, UVX).unabbreviated(),
    plain("pipx", "").with(&[runner("run", Package, UVX)]),
    plain(
        "uv",
        "-w|--with= -p|--python= --project= --directory=enter --extra= --group= --package= --env-file=read --index=
         --with-requirements=read -o|--out-dir|--output-file=write --cache-dir=folder",
    )
    .unabbreviated()
    .with(&[
        runner("run", Launcher(0), ""),
        tool("venv", OutputLast, "--prompt="),
        plain("tool", "").with(&[runner("run", Package, UVX)]),
        plain("publish", "--dry-run=dry -t|--token= -u|--username="),
    ]),
    plain("poetry", "-C|--directory=enter -P|--project= -o|--output=write")
        .with(&[runner("run", Launcher(0), ""), plain("publish", "--dry-run=dry -r|--repository= -u= -p=")]),
    plain("pipenv pdm hatch rye pixi conda mamba micromamba", "-p|--prefix|--python= -n|--name= -e|--environment= --cwd=enter")
        .with(RUN),
    plain("bundle bundler", "").with(&[runner("exec e", Launcher(0), "")]),
    plain("apt apt-get", "-s|--simulate|--dry-run|--just-print|--no-act|--recon=dry -o|--option= -t= -c= -y|--yes"),
    plain("apk", "-s|--simulate=dry -X|--repository= -t|--virtual= -p|--root="),
    plain("brew", "-n|--dry-run=dry"),
    plain("dpkg", "-i|--install -r|--remove -P|--purge --unpack --dry-run|--no-act|--simulate=dry"),
    plain("rpm", "-i|--install -U|--upgrade -F|--freshen -e|--erase -q|--query --test=dry"),
    plain("pacman yay", "-S|--sync -R|--remove -U|--upgrade -p|--print=dry"),
];

const EXEC: Tool = runner("exec dlx", Package, "-p|--package=");
const YARN: &[Tool] = &[
    EXEC,
    plain("npm", "-n|--dry-run=dry --tag= --otp= --access="),
    plain("workspace", "").with(&[plain("*", "").with(&[EXEC])]),
    plain("workspaces", "").with(&[plain("foreach", "").with(&[EXEC])]),
];
