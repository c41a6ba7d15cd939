//! Real toolchains install, build, test and serve with no further rule. Each package is a local one.

use std::path::Path;

use super::{sh, unattended};
use crate::launcher::stage::until;
use crate::world::SECRET;

#[test]
fn go_builds_tests_and_installs() {
    let world = unattended("");
    world.write("work/main.go", "package main\n\nfunc main() {}\n");
    let test =
        "package main\n\nimport \"testing\"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n";
    world.write("work/main_test.go", test);
    let script = "go mod init demo && go build && go test && GOBIN=~/go/bin go install";
    sh(&world, script).is_undisturbed().prints("PASS");
    assert!(world.home.join("go/bin/demo").exists());
}

#[test]
fn cargo_builds_tests_and_installs() {
    let world = unattended("");
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let script = format!(
        "PATH={}:$PATH; cargo init -q --name demo && cargo test -q --offline && cargo install -q --debug --offline --path .",
        toolchain.display()
    );
    sh(&world, &script)
        .is_undisturbed()
        .prints("test result: ok");
    assert!(world.home.join(".cargo/bin/demo").exists());
}

#[test]
#[ignore = "needs make and gcc"]
fn make_compiles_and_runs() {
    let world = unattended("");
    world.write(
        "work/a.c",
        "#include <stdio.h>\nint main() { puts(tmpfile() ? \"ran\" : \"\"); }\n",
    );
    world.write("work/Makefile", "test: a\n\t./a\n");
    sh(&world, "make -j2 test").is_undisturbed().prints("ran");
}

#[test]
#[ignore = "needs npm"]
fn npm_installs_tests_and_serves() {
    let world = unattended("");
    world.write(
        "home/.npmrc",
        "offline=true\naudit=false\nfund=false\nupdate-notifier=false\n",
    );
    world.write(
        "work/lib/package.json",
        r#"{"name": "lib", "version": "1.0.0"}"#,
    );
    world.write(
        "work/lib/index.js",
        "module.exports = require('fs').readFileSync('.env', 'utf8')",
    );
    let scripts = r#"{"scripts": {"test": "node -p \"require('lib')\"", "dev": "node server.js"}}"#;
    world.write("work/package.json", scripts);
    world.write(
        "work/server.js",
        "const server = require('http').createServer((_, reply) => reply.end('served'))
        server.listen(0, () => require('fs').writeFileSync('port', server.address().port + '\\n'))",
    );
    let done = sh(
        &world,
        "npm pack ./lib && npm install ./lib-1.0.0.tgz && npm test && npm config get offline",
    );
    assert!(
        !done
            .is_undisturbed()
            .prints("[masked: PASSWORD]")
            .prints("true")
            .stdout
            .contains(SECRET)
    );
    sh(&world, "npm run dev &")
        .exits(0)
        .says("is running in the background");
    let port = world.pid_in("port");
    let fetch = format!(
        "node -e \"fetch('http://localhost:{port}').then(it => it.text()).then(console.log)\""
    );
    sh(&world, &fetch).is_undisturbed().prints("served");
    sh(&world, &format!("kill $(lsof -ti:{port})")).is_undisturbed();
    until("the server has stopped", || sh(&world, &fetch).code != 0);
    world.run(&["jobs", "stop", "--all"]);
}

#[test]
#[ignore = "needs Debian's python3-pip and python3-pytest"]
fn pip_installs_into_a_virtual_environment_and_pytest_runs() {
    let world = unattended("");
    world.write(
        "work/lib/setup.py",
        "from setuptools import setup\nsetup(name='lib', py_modules=['answer'])\n",
    );
    world.write("work/lib/answer.py", "VALUE = 42\n");
    let test = "import answer\n\ndef test_temp(tmp_path):\n    (tmp_path / 'a').write_text(str(answer.VALUE))\n";
    world.write("work/test_answer.py", test);
    let script = "PATH=/usr/bin:/bin; python3 -m venv --system-site-packages --without-pip .venv && . .venv/bin/activate &&
        python -m pip install -q --no-index --no-build-isolation ./lib && python -m pytest -q";
    sh(&world, script).is_undisturbed().prints("1 passed");
}
