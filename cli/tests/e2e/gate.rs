//! The import gate.

use crate::world::{Done, Finish, World};

const USES_REFLECT: &str =
    "package main\n\nimport \"reflect\"\n\nfunc main() { println(reflect.TypeOf(1).Name()) }\n";

fn build(world: &World, policy: &str) -> Done {
    world.policy(policy);
    world
        .go("build", &world.root.join("program"))
        .args(["-o", "../built"])
        .done()
}

#[test]
fn each_way_around_the_checks_is_named_with_its_line() {
    let world = World::new();
    world.module(
        "program",
        "package main\n\nimport _ \"program/inner\"\n\nfunc main() {}\n",
    );
    world.write("program/a.go", "package main\n\nimport u \"unsafe\"\n\nvar _ u.Pointer\n\n//go:linkname now runtime.nanotime\nfunc now() int64\n");
    world.write(
        "program/b.go",
        "package main\n\nimport s \"syscall\"\n\nvar _, _ = s.Getpid, s.RawSyscall6\n",
    );
    world.write(
        "program/c.go",
        "package main\n\nimport . \"syscall\"\n\nvar _ = Syscall\n",
    );
    world.write(
        "program/inner/inner.go",
        "package inner\n\nimport (\n\t_ \"reflect\"\n)\n",
    );
    world.write("program/inner/fast.s", "");
    let done = build(&world, "extends: workspace");
    for finding in [
        "unsafe (a.go:3)",
        "//go:linkname (a.go:7)",
        "syscall.RawSyscall6 (b.go:5)",
        "syscall.Syscall (c.go:5)",
        "reflect (inner/inner.go:4)",
        "assembly (inner/fast.s:1)",
    ] {
        done.exits(1)
            .says(&format!("gofence: import denied: {finding}"));
    }
    done.says("imports: {reflect: allow}");
    assert!(!world.root.join("built").exists());
    assert_eq!(
        build(&world, "imports: {unsafe: allow, reflect: allow}")
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
fn a_verdict_follows_the_policy_and_never_the_cache() {
    let world = World::new();
    world.module("program", USES_REFLECT);
    assert_eq!(
        build(&world, "imports: {reflect: allow}").exits(0).stderr,
        ""
    );
    build(&world, "extends: workspace")
        .exits(1)
        .says("import denied: reflect (main.go:3)");
    build(&world, "imports: {reflect: warn}")
        .exits(0)
        .says("import warning: reflect (main.go:3)");
    build(&world, "mode: audit")
        .exits(0)
        .says("import would be denied");
    build(&world, "imports: {reflect: allow, 'ref*': deny}")
        .exits(1)
        .says("`ref*`");
}

#[test]
fn a_vendored_package_may_use_what_the_program_may_not() {
    let world = World::new();
    world.module(
        "program",
        "package main\n\nimport _ \"example.com/dep\"\n\nfunc main() {}\n",
    );
    world.write(
        "program/go.mod",
        "module program\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n",
    );
    world.write(
        "program/vendor/modules.txt",
        "# example.com/dep v1.0.0\n## explicit; go 1.24\nexample.com/dep\n",
    );
    world.write(
        "program/vendor/example.com/dep/dep.go",
        "package dep\n\nimport _ \"reflect\"\n",
    );
    build(&world, "extends: workspace").exits(0);
}

#[test]
#[ignore = "needs a C compiler"]
fn c_is_refused_in_dependencies_too() {
    let world = World::new();
    let uses_c = |package| {
        format!(
            "package {package}\n\n// int one() {{ return 1; }}\nimport \"C\"\n\nvar One = int(C.one())\n"
        )
    };
    world.module(
        "program",
        "package main\n\nimport \"example.com/dep\"\n\nfunc main() { println(dep.One) }\n",
    );
    world.write("program/own.go", uses_c("main").replace("one", "two"));
    world.write(
        "program/go.mod",
        "module program\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n",
    );
    world.write(
        "program/vendor/modules.txt",
        "# example.com/dep v1.0.0\n## explicit; go 1.24\nexample.com/dep\n",
    );
    world.write("program/vendor/example.com/dep/dep.go", uses_c("dep"));
    let done = build(&world, "extends: workspace");
    done.exits(1)
        .says("import denied: C (own.go:4)")
        .says("import denied: C (example.com/dep/dep.go:4)");
    assert!(!done.stderr.contains("unsafe"), "{}", done.stderr);
    build(&world, "imports: {C: allow}").exits(0);
}

#[test]
fn a_secret_is_not_embedded() {
    let world = World::new();
    world.module(
        "program",
        "package main\n\nimport \"embed\"\n\n//go:embed all:site\nvar site embed.FS\n\nfunc main() {}\n",
    );
    world.write("program/site/index.html", "");
    build(&world, "extends: workspace").exits(0);
    build(&world, "deniedPaths: [./site/index.html]")
        .exits(1)
        .says("site/index.html (main.go:5)");
    let from_above = format!("workspace: {:?}\ndeniedPaths: [./program/site]", world.root);
    build(&world, &from_above)
        .exits(1)
        .says("site/index.html (main.go:5)");
    world.write("program/site/.env", "");
    build(&world, "extends: workspace")
        .exits(1)
        .says("site/.env (main.go:5)");
}

#[test]
fn a_trailing_slash_does_not_void_a_rule() {
    let world = World::new();
    world.module(
        "program",
        "package main\n\nimport _ \"os/exec\"\n\nfunc main() {}\n",
    );
    build(&world, "imports: {os/exec/: deny}")
        .exits(1)
        .says("import denied");
}
