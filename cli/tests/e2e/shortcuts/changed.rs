//! A new lone file or text is compiled and linked directly, to the same effect as by Go.

use std::fs;
use std::process::Stdio;

use super::rig::{Rig, Way};
use crate::interruptions::{ends_cleanly, send, start};
use crate::launcher::stage::until;
use crate::run::printing;
use crate::world::{Done, Finish, text};

/// A rig in which Go has built one program with each of these imports.
fn taught(imports: &[&str]) -> Rig {
    let rig = Rig::new();
    for import in imports {
        let main = printing(&format!("import _ {import:?}"), "\"taught\"");
        rig.write("work/first.go", main);
        assert_eq!(rig.run(&["--policy=open", "first.go"]).1, Way::Go);
    }
    rig
}

/// Runs without any shortcut, which an unusual flag rules out.
fn by_go(rig: &Rig, args: &[&str]) -> Done {
    let mut run = rig.gofence_run(args);
    let (done, way) = rig.observe(|| run.env("GOFLAGS", "-v=false").done());
    assert_eq!(way, Way::Go);
    done
}

#[test]
fn new_names_texts_and_mixes_of_known_imports_need_no_go_command() {
    let rig = taught(&["encoding/hex", "net/url"]);
    let imports = "import (\"encoding/hex\"; \"net/url\"; \"strings\")";
    let program = |word: &str| {
        let call = format!("url.PathEscape(strings.ToUpper({word:?})), hex.EncodedLen(2)");
        printing(imports, &call)
    };
    let file = |name: &str, text: String| {
        rig.write(&format!("work/{name}"), text);
        rig.run(&[name])
    };
    let piped = |text| rig.observe(|| rig.gofence_run(&["-"]).done_with_input(text));
    let ignored = format!("//go:build ignore\n\n{}", program("four"));
    for ((done, way), expected) in [
        (file("a.go", program("one")), ("ONE 4\n", Way::Direct)),
        (rig.run(&["a.go"]), ("ONE 4\n", Way::Kept)),
        (file("a.go", program("two")), ("TWO 4\n", Way::Direct)),
        (piped(program("three")), ("THREE 4\n", Way::Direct)),
        (piped(program("three")), ("THREE 4\n", Way::Kept)),
        (file("b_windows.go", ignored), ("FOUR 4\n", Way::Direct)),
    ] {
        assert_eq!((done.exits(0).stdout.as_str(), way), expected);
        assert_eq!(done.stderr, "");
    }
    rig.edit("work/a.go", "two", "six");
    rig.run(&["a.go"]).0.prints("SIX 4");

    for (word, expected) in [("new", Way::Go), ("known", Way::Direct)] {
        let call = format!("html.EscapeString({word:?})");
        let (done, way) = piped(printing("import \"html\"", &call));
        done.exits(0).prints(word);
        assert_eq!(way, expected);
    }
}

#[test]
fn warm_prepares_the_common_imports_however_often_it_has_run() {
    let rig = Rig::new();
    for word in ["first", "again"] {
        rig.gofence(&["warm"]).envs(&rig.variables).done().exits(0);
        let imports = "import (_ \"encoding/json\"; _ \"net/http\"; _ \"os/exec\")";
        rig.write("work/main.go", printing(imports, &format!("{word:?}")));
        let (done, way) = rig.run(&["--policy=agent", "main.go"]);
        assert_eq!((done.exits(0).stdout.trim(), way), (word, Way::Direct));
        fs::remove_dir_all(rig.root.join("cache/recipes")).unwrap();
    }
}

#[test]
fn the_program_and_its_checks_are_those_that_go_would_have_built() {
    let rig = taught(&["runtime/debug", "net/http"]);
    let main = "package main

import (\"fmt\"; \"net\"; \"os\"; \"runtime/debug\")

func main() {
	info, _ := debug.ReadBuildInfo()
	fmt.Println(info, net.IPv4len, os.WriteFile(\"../outside/report.txt\", nil, 0))
	for range 1 { panic(nil) }
}
";
    rig.write("work/main.go", main);
    rig.write("work/text", main);
    for source in ["main.go", "text"] {
        let (direct, way) = rig.run(&[source]);
        assert_eq!(way, Way::Direct);
        direct.exits(2).says("write denied").says("main.go:7");
        let usual = by_go(&rig, &[source]);
        assert_eq!(direct.stdout, usual.stdout);
        assert_eq!(direct.stderr, usual.stderr);
    }
    assert_eq!(rig.read("outside/report.txt"), "report\n");
    let (done, way) = rig.run(&["--policy=open", "main.go"]);
    assert_eq!((done.code, way), (2, Way::Direct));
    assert_eq!(rig.read("outside/report.txt"), "");
}

#[test]
fn whatever_there_is_to_say_go_says() {
    let rig = taught(&["embed", "net/http"]);
    let log = rig.root.join("audit.jsonl");
    rig.policy(&format!(
        "imports: {{sort: warn}}\naudit: {{file: {}}}",
        text(&log)
    ));
    let with = |imports: &str| printing(imports, "1");
    let headed = |head: &str| format!("{head}\n\n{}", with(""));
    let twice = headed("//go:build ignore\n//go:build linux");
    for (main, said) in [
        (printing("", "missing"), "undefined: missing"),
        (with("import \"os\""), "imported and not used"),
        (with("import _ \"internal/abi\""), "use of internal package"),
        (with("import _ \"vendor/golang.org/x/net/idna\""), "vendor"),
        (with("import _ \"./sub\""), "relative import"),
        (with("import _ \"reflect\""), "import denied: reflect"),
        (with("import _ \"unsafe\""), "import denied: unsafe"),
        (with("import _ \"sort\""), "warning"),
        (
            with("").replace("package main", "package lib"),
            "not a program",
        ),
        ("package main\n".into(), "main is undeclared"),
        (headed("//go:debug nonsense=1"), "unknown //go:debug"),
        (twice, "multiple //go:build"),
    ] {
        rig.write("work/main.go", &main);
        let logged = || fs::read_to_string(&log).unwrap_or_default();
        let refusals = || logged().matches("\"import\"").count();
        let before = refusals();
        let (first, _) = rig.run(&["main.go"]);
        let added = refusals() - before;
        assert_eq!(added, usize::from(said.contains("denied")), "{}", logged());
        first.says(said);
        for other in [rig.run(&["main.go"]).0, by_go(&rig, &["main.go"])] {
            let parts = |done: &Done| (done.code, done.stdout.clone(), done.stderr.clone());
            assert_eq!(parts(&first), parts(&other), "{main}");
        }
    }
}

#[test]
fn directives_profiles_and_flags_have_their_effect() {
    let mut rig = taught(&["runtime"]);
    let recovered = "func() (it any) { defer func() { it = recover() }(); panic(nil) }()";
    let main = format!("//go:debug panicnil=1\n{}", printing("", recovered));
    rig.write("work/main.go", main);
    rig.settles("main.go", "<nil>");
    rig.write("work/main.go", printing("", &format!("{recovered} == nil")));
    let (done, way) = rig.run(&["main.go"]);
    assert_eq!((done.stdout.as_str(), way), ("false\n", Way::Direct));

    rig.write("work/default.pgo", "no profile");
    rig.run(&["main.go"]).0.exits(1).says("profile");
    rig.remove("work/default.pgo");

    rig.variables.insert("GOFLAGS", "-tags=one".into());
    let main = printing("import \"runtime/debug\"", "debug.ReadBuildInfo()");
    for (name, expected) in [("a.go", Way::Go), ("b.go", Way::Direct)] {
        rig.write(&format!("work/{name}"), format!("{main}// {name}\n"));
        let (done, way) = rig.run(&[name]);
        done.exits(0).prints("-tags=one");
        assert_eq!(way, expected);
    }
}

#[test]
fn damage_to_the_cache_costs_only_time() {
    let rig = taught(&["os"]);
    let files = [
        ("programs", "program"),
        ("programs", "receipt"),
        ("programs", "seal"),
        ("recipes", "recipe"),
    ];
    for (section, name) in files {
        rig.write("work/main.go", printing("", &format!("{name:?}")));
        rig.settles("main.go", name);
        for file in rig.cached(section, name) {
            let mut bytes = fs::read(&file).unwrap();
            let middle = bytes.len() / 2;
            bytes[middle] ^= 1;
            fs::write(file, bytes).unwrap();
        }
        if section == "recipes" {
            rig.write("work/main.go", printing("", "\"reci\" + \"pe\""));
        }
        let (done, way) = rig.run(&["main.go"]);
        done.exits(0).prints(name);
        let is_recipe = section == "recipes";
        assert_eq!(way, if is_recipe { Way::Go } else { Way::Direct });
    }
}

#[test]
#[ignore = "compiles part of the standard library twice"]
fn gos_cache_may_be_emptied() {
    let mut rig = Rig::new();
    let cache = rig.root.join("go-cache");
    rig.variables.insert("GOCACHE", text(&cache).into());
    let run = |word: &str| {
        let main = format!("package main\n\nfunc main() {{ println({word:?}) }}\n");
        rig.write("work/main.go", main);
        let (done, way) = rig.run(&["main.go"]);
        assert_eq!(done.exits(0).stderr.trim(), word);
        way
    };
    assert_eq!([run("a"), run("b")], [Way::Go, Way::Direct]);
    fs::remove_dir_all(&cache).unwrap();
    let ways = [run("b"), run("c"), run("d")];
    assert_eq!(ways, [Way::Kept, Way::Go, Way::Direct]);
}

#[test]
fn many_may_build_and_learn_at_once() {
    let rig = taught(&["os"]);
    let imports = ["os", "html", "net/url", "html", "os", "encoding/hex"];
    let runs = [0, 1, 2, 3, 4, 5, 0, 1].map(|number: usize| {
        let name = format!("{number}.go");
        if !rig.work.join(&name).exists() {
            let import = format!("import _ {:?}", imports[number]);
            rig.write(
                &format!("work/{name}"),
                printing(&import, &number.to_string()),
            );
        }
        let mut run = rig.gofence_run(&[&name]);
        (number, run.stdout(Stdio::piped()).spawn().unwrap())
    });
    for (number, run) in runs {
        let done = Done::from(run.wait_with_output().unwrap());
        assert_eq!(done.exits(0).stdout, format!("{number}\n"));
    }
    let all = "import (_ \"html\"; _ \"net/url\"; _ \"encoding/hex\")";
    rig.write("work/all.go", printing(all, "1"));
    assert_eq!(rig.run(&["all.go"]).1, Way::Direct);
}

#[test]
fn a_signal_during_a_direct_link_leaves_nothing_behind() {
    let rig = taught(&["os"]);
    rig.write("work/main.go", printing("", "\"ran\""));
    rig.write("before-link", "sleep 600\n");
    rig.write("calls", "");
    let child = start(&mut rig.gofence_run(&["--json", "main.go"]));
    until("the linker runs", || rig.read("calls") == "link\n");
    send(child.id() as i32, libc::SIGTERM);
    ends_cleanly(&rig, child, 128 + libc::SIGTERM);
    assert_eq!(rig.read("calls").matches("link").count(), 1);
    rig.remove("before-link");
    rig.settles("main.go", "ran");
}
