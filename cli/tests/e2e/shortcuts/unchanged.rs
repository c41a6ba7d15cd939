//! A binary is used again until anything changes that it was built from.

use std::fs;
use std::os::unix::fs::symlink;

use super::rig::{Rig, Way};
use crate::run::{printing, publish_module};
use crate::world::{Finish, GOFENCE, text};

fn word(package: &str, word: &str) -> String {
    format!("package {package}\n\nconst Word = {word:?}\n")
}

fn saying(word: &str) -> String {
    format!("package main\n\nimport \"fmt\"\n\nfunc init() {{ fmt.Print(\"{word} \") }}\n")
}

/// Prints one of the build's settings.
fn setting(name: &str) -> String {
    let find = format!(
        "func() string {{ info, _ := debug.ReadBuildInfo(); for _, s := range info.Settings {{ if s.Key == {name:?} {{ return s.Value }} }}; return \"none\" }}()"
    );
    printing("import \"runtime/debug\"", &find)
}

#[test]
fn a_modules_files_may_be_edited_added_and_removed() {
    let rig = Rig::new();
    rig.module("app", &printing("import \"app/deep/inner\"", "inner.Word"));
    rig.write("app/deep/inner/word.go", word("inner", "one"));
    rig.settles("../app", "one");
    rig.write("app/output.txt", "what the program wrote");
    assert_eq!(rig.run(&["../app"]).1, Way::Kept);
    rig.write("app/main_test.go", "package other\n");
    rig.run(&["../app"]).0.exits(1).says("found packages");
    rig.remove("app/main_test.go");
    rig.settles("../app", "one");

    rig.edit("app/deep/inner/word.go", "one", "two");
    rig.settles("../app", "two");
    let tagged = format!("//go:build never\n\n{}", saying("more"));
    rig.write("app/more.go", tagged);
    rig.settles("../app", "two");
    rig.write("app/more.go", saying("more"));
    rig.settles("../app", "more two");
    rig.remove("app/more.go");
    rig.settles("../app", "two");

    let target = rig.write("outside/linked.go", saying("near"));
    symlink(target, rig.root.join("app/linked.go")).unwrap();
    rig.settles("../app", "near two");
    rig.write("outside/linked.go", saying("far"));
    rig.settles("../app", "far two");

    rig.write("app/deep/go.mod", "module other\n");
    rig.run(&["../app"]).0.exits(1).says("app/deep/inner");
    rig.remove("app/deep/go.mod");
    rig.settles("../app", "far two");
    rig.write("app/default.pgo", "no profile");
    rig.run(&["../app"]).0.exits(1).says("profile");
    rig.remove("app/default.pgo");
    rig.settles("../app", "far two");
    rig.write("app/fast.s", "");
    let (done, _) = rig.run(&["../app"]);
    done.says("import denied: assembly");
    assert_eq!(done.stdout, "");
}

#[test]
fn loose_files_and_texts_are_kept_too() {
    let rig = Rig::new();
    rig.write("loose/main.go", printing("", "Word"));
    rig.write("loose/word.go", word("main", "one"));
    rig.settles("../loose", "one");
    rig.edit("loose/word.go", "one", "two");
    rig.settles("../loose", "two");
    rig.write("loose/more.go", saying("more"));
    rig.settles("../loose", "more two");
    rig.write("loose/default.pgo", "no profile");
    rig.run(&["../loose"]).0.exits(1).says("profile");

    // A file of another name is read as a text, and this one joins the project around it.
    rig.write("work/go.mod", "module work\n\ngo 1.24\n");
    rig.write("work/inner/word.go", word("inner", "one"));
    rig.write("work/text", printing("import \"work/inner\"", "inner.Word"));
    rig.settles("text", "one");
    rig.edit("work/inner/word.go", "one", "two");
    rig.settles("text", "two");
}

#[test]
fn embedded_files_count() {
    let rig = Rig::new();
    let embeds =
        "import (\"embed\"; \"io/fs\")\n\n//go:embed tree *.txt one.md\nvar files embed.FS\n
func all() (text string) {
	fs.WalkDir(files, \".\", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := files.ReadFile(path)
		text += string(content)
		return nil
	})
	return text
}";
    rig.module("app", &printing(embeds, "all()"));
    rig.write("app/a.txt", "a");
    rig.write("app/one.md", "m");
    rig.write("app/tree/deep/file", "t");
    for source in ["../app", "../app/main.go"] {
        rig.settles(source, "amt");
        rig.write("app/output.csv", source);
        assert_eq!(rig.run(&[source]).1, Way::Kept);
        for (file, from, to, expected) in [
            ("app/a.txt", "a", "A", "Amt"),
            ("app/one.md", "m", "M", "aMt"),
            ("app/tree/deep/file", "t", "T", "amT"),
        ] {
            rig.edit(file, from, to);
            rig.settles(source, expected);
            rig.edit(file, to, from);
        }
        for (file, expected) in [("app/b.txt", "a+mt"), ("app/tree/deep/new", "amt+")] {
            rig.settles(source, "amt");
            rig.write(file, "+");
            rig.settles(source, expected);
            rig.remove(file);
        }
    }
}

#[test]
fn replaced_vendored_and_workspace_modules_count() {
    let rig = Rig::new();
    rig.module("app", &printing("import \"example.com/lib\"", "lib.Word"));
    let mod_file = "module app\n\ngo 1.24\n\nrequire example.com/lib v1.0.0\nrequire example.com/idle v1.0.0\n\n\
        replace example.com/lib => ../old\nreplace example.com/idle => ../idle\n";
    rig.write("app/go.mod", mod_file);
    rig.write("idle/go.mod", "module example.com/idle\n\ngo 1.24\n");
    for name in ["old", "new", "used"] {
        let mod_file = "module example.com/lib\n\ngo 1.24\n";
        rig.write(&format!("{name}/go.mod"), mod_file);
        rig.write(&format!("{name}/word.go"), word("lib", name));
    }
    rig.settles("../app", "old");
    rig.edit("old/word.go", "old", "OLD");
    rig.settles("../app", "OLD");
    rig.edit("app/go.mod", "../old", "../new");
    rig.settles("../app", "new");

    // No package comes from this module, but Go may need its requirements.
    rig.edit("idle/go.mod", "1.24", "1.23");
    assert_eq!(rig.run(&["../app"]).1, Way::Go);
    rig.settles("../app", "new");

    rig.write("spare/go.mod", "module spare\n\ngo 1.24\n");
    rig.write(
        "go.work",
        "go 1.24\n\nuse (\n\t./app\n\t./used\n\tspare\n)\n",
    );
    rig.settles("../app", "used");
    rig.write("spare/go.mod", "module spare\n\ngo 1.99\n");
    rig.run(&["../app"]).0.exits(1).says("1.99");
    rig.write("go.work", "go 1.24\n\nuse ./app\n");
    rig.settles("../app", "new");
    rig.remove("go.work");
    rig.settles("../app", "new");

    let mut vendor = rig.command("go");
    vendor.args(["mod", "vendor"]);
    vendor.current_dir(rig.root.join("app")).done().exits(0);
    for (from, to) in [("new", "our"), ("our", "own")] {
        rig.edit("app/vendor/example.com/lib/word.go", from, to);
        rig.settles("../app", to);
    }
    rig.remove("app/vendor/modules.txt");
    rig.settles("../app", "new");
}

#[test]
fn the_module_cache_and_gos_own_library_count() {
    let mut rig = Rig::new();
    publish_module(&rig);
    let root = text(&rig.root).to_owned();
    rig.variables.extend([
        ("GOPROXY", format!("file://{root}/proxy")),
        ("GOSUMDB", "off".into()),
        ("GOMODCACHE", format!("{root}/modules")),
        ("GOFLAGS", "-modcacherw".into()),
    ]);
    let main = printing("import \"example.com/greet\"", "greet.Word");
    rig.write("work/main.go", main);
    rig.settles("main.go", "int");
    let fetched = "modules/example.com/greet@v1.0.0/greet.go";
    rig.remove(fetched);
    rig.write(fetched, word("greet", "patched"));
    rig.settles("main.go", "patched");
    fs::remove_dir_all(rig.root.join("modules")).unwrap();
    rig.settles("main.go", "int");

    rig.write("go/src/decoy/word.go", word("decoy", "one"));
    for name in ["a", "b", "c"] {
        let main = printing("import \"decoy\"", "decoy.Word");
        rig.write(&format!("work/{name}.go"), main);
    }
    rig.settles("a.go", "one");
    rig.settles("b.go", "one");
    rig.edit("go/src/decoy/word.go", "one", "two");
    rig.settles("c.go", "two");
    rig.settles("b.go", "two");
}

#[test]
fn gos_settings_count_wherever_they_are_made() {
    let mut rig = Rig::new();
    rig.write("work/main.go", setting("-tags"));
    rig.settles("main.go", "none");
    rig.variables.insert("UNRELATED", "1".into());
    assert_eq!(rig.run(&["main.go"]).1, Way::Kept);

    rig.write("go/go.env", "GOFLAGS=-tags=release\n");
    rig.settles("main.go", "release");
    rig.write("home/.config/go/env", "GOFLAGS=-tags=one\n");
    rig.settles("main.go", "one");
    rig.edit("home/.config/go/env", "one", "two");
    rig.settles("main.go", "two");
    rig.variables.insert("GOFLAGS", "-tags=variable".into());
    rig.settles("main.go", "variable");

    let other = rig.write("other.go", printing("", "\"overlaid\""));
    let main = rig.work.join("main.go");
    let overlay = serde_json::json!({"Replace": {text(&main): other}});
    let flag = format!(
        "-overlay={}",
        text(&rig.write("overlay", overlay.to_string()))
    );
    rig.variables.insert("GOFLAGS", flag);
    rig.always_asks_go("main.go", "overlaid");
}

#[test]
fn another_go_or_gofence_or_policy_counts() {
    let rig = Rig::new();
    rig.write("work/main.go", setting("-tags"));
    rig.settles("main.go", "none");
    rig.edit("go/bin/go", "echo go >>", "echo go>> ");
    assert_eq!(rig.run(&["main.go"]).1, Way::Go);
    rig.settles("main.go", "none");

    // What a shim starts may depend on anything.
    let root = text(&rig.root);
    let shim = format!("GOFLAGS=-tags=$(cat {root}/choice) exec {root}/go/bin/go \"$@\"");
    rig.executable("bin/go", &shim);
    for choice in ["one", "two"] {
        rig.write("choice", choice);
        rig.always_asks_go("main.go", choice);
    }
    rig.remove("bin/go");
    symlink(rig.root.join("go/bin/go"), rig.root.join("bin/go")).unwrap();
    rig.settles("main.go", "none");
    rig.remove("bin/go");
    symlink(rig.executable("shim", &shim), rig.root.join("bin/go")).unwrap();
    rig.always_asks_go("main.go", "two");
    rig.remove("bin/go");

    rig.settles("main.go", "none");
    rig.policy("imports: {runtime/debug: deny}");
    let (done, _) = rig.run(&["main.go"]);
    done.says("import denied: runtime/debug (main.go:4)");
    assert_eq!(done.stdout, "");
    rig.policy("extends: workspace");

    let copy = rig.root.join("gofence");
    let install = || _ = rig.command("cp").arg(GOFENCE).arg(&copy).done().exits(0);
    let way = || {
        let mut run = rig.command(&copy);
        run.args(["run", "main.go"]).envs(&rig.variables);
        let (done, way) = rig.observe(|| run.done());
        done.exits(0).prints("none");
        way
    };
    for _ in 0..2 {
        install();
        assert_eq!(way(), Way::Go);
        assert!((0..4).any(|_| way() == Way::Kept));
    }
}

#[test]
fn a_go_that_switches_to_another_release_is_always_asked() {
    let mut rig = Rig::new();
    rig.variables.insert("GOTOOLCHAIN", "path".into());
    rig.module("app", &setting("-tags"));
    rig.settles("../app", "none");

    let real = rig.command("go").args(["env", "GOROOT"]).done();
    let (real, root) = (real.exits(0).stdout.trim(), text(&rig.root));
    let release = format!(
        "unset GOROOT GOTOOLCHAIN_INTERNAL_SWITCH_VERSION\n\
         GOTOOLCHAIN=local GOFLAGS=-tags=$(cat {root}/choice) exec {real}/bin/go \"$@\""
    );
    rig.executable("bin/go1.99.0", &release);
    let mod_file = "module app\n\ngo 1.24\n\ntoolchain go1.99.0\n";
    rig.write("app/go.mod", mod_file);
    for choice in ["one", "two"] {
        rig.write("choice", choice);
        rig.always_asks_go("../app", choice);
    }
}

#[test]
fn a_file_that_changes_while_it_is_built_is_built_again() {
    let rig = Rig::new();
    let root = text(&rig.root);
    rig.write("work/first.go", printing("", "\"first\""));
    rig.settles("first.go", "first");
    let late = |file: &str| {
        let script = format!("sed -i s/one/two/ {root}/{file}\nrm {root}/before-link\n");
        rig.write("before-link", script)
    };
    rig.write("work/main.go", printing("", "\"one\""));
    late("work/main.go");
    rig.run(&["main.go"]).0.exits(0);
    rig.settles("main.go", "two");

    rig.write("go/src/decoy/word.go", word("decoy", "one"));
    rig.write("work/main.go", printing("import \"decoy\"", "decoy.Word"));
    late("go/src/decoy/word.go");
    rig.run(&["main.go"]).0.exits(0).prints("one");
    rig.settles("main.go", "two");
}

#[test]
#[ignore = "needs a C compiler"]
fn a_program_with_c_of_its_own_is_left_to_go() {
    let rig = Rig::new();
    rig.policy("imports: {C: allow}");
    let c = "// int seven() { return 7; }\nimport \"C\"";
    rig.write("work/main.go", printing(c, "C.seven()"));
    rig.always_asks_go("main.go", "7");
    assert_eq!(rig.read("calls"), "go\n");
}
