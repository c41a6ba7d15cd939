//! What `go test` and package testing ask of a test binary, under a policy that only lets it read.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use crate::world::{Finish, World};

fn project(test: &str) -> World {
    let world = World::new();
    world.policy("extends: read-only\ndeniedPaths: ['*.secret']");
    world.write("work/go.mod", "module project\n\ngo 1.24\n");
    world.write(
        "work/lib.go",
        "package lib\n\nfunc One() int { return 1 }\n",
    );
    world.write("work/lib_test.go", test);
    world
}

fn go_test(world: &World) -> Command {
    let mut go = world.go("test", &world.work);
    go.args(["-v", "-vet=off", "-outputdir"])
        .arg(&world.outside);
    go
}

#[test]
fn every_profile_is_written() {
    let world = project(
        "package lib\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) { One() }\nfunc BenchmarkOne(b *testing.B) {}\n",
    );
    let profiles = "blockprofile coverprofile cpuprofile memprofile mutexprofile trace".split(' ');
    let mut go = go_test(&world);
    go.args(profiles.clone().map(|flag| format!("-{flag}={flag}.out")));
    let done = go.args(["-json", "-bench=.", "-benchtime=1x"]).done();
    assert!(!done.exits(0).stdout.contains("gofence:"), "{done:?}");
    for flag in profiles {
        let written = fs::read(world.outside.join(format!("{flag}.out"))).unwrap();
        assert!(!written.is_empty(), "{flag}");
    }
}

#[test]
fn a_result_is_cached_by_the_log_that_the_binary_writes() {
    let world =
        project("package lib\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) { One() }\n");
    let test = || world.go("test", &world.work).args(["-vet=off", "."]).done();
    test().exits(0);
    test().exits(0).prints("(cached)");
}

/// Before Go 1.26 a test has only its temp folder.
const ARTIFACTS: &str = r#"package lib

import (
	"os"
	"path/filepath"
	"testing"
)

func folderOf(t *testing.T) string {
	if recent, ok := any(t).(interface{ ArtifactDir() string }); ok {
		return recent.ArtifactDir()
	}
	return t.TempDir()
}

func TestFill(t *testing.T) {
	t.Run("inner", func(t *testing.T) {
		folder, outside := folderOf(t), os.Getenv("OUTSIDE")
		allowed := func(err error) {
			if t.Helper(); err != nil {
				t.Error(err)
			}
		}
		denied := func(path string) {
			if err := os.WriteFile(path, nil, 0o644); !os.IsPermission(err) {
				t.Error(path, err)
			}
		}
		allowed(os.MkdirAll(folder+"/a/b", 0o755))
		allowed(os.WriteFile(folder+"/a/b/file", []byte("kept"), 0o644))
		allowed(os.Rename(folder+"/a", folder+"/c"))
		allowed(os.Link(folder+"/c/b/file", folder+"/result"))
		allowed(os.RemoveAll(folder + "/c"))
		allowed(os.Symlink(outside, folder+"/link"))
		denied(folder + "/link/report.txt")
		denied(folder + "/a.secret")
		denied(outside + "/new.txt")
		if _, err := os.Stat(outside + "/_artifacts"); err == nil {
			denied(filepath.Dir(folder) + "/beside")
		}
		text, err := os.ReadFile(folder + "/result")
		allowed(err)
		t.Logf("%s in %s", text, folder)
	})
}
"#;

#[test]
fn a_test_may_fill_its_artifact_folder_and_nothing_around_it() {
    let world = project(ARTIFACTS);
    let test = |flags: &[&str]| {
        let mut go = go_test(&world);
        go.args(flags).env("OUTSIDE", &world.outside).done()
    };
    test(&[]).exits(0).prints("kept in ");
    let flags = world.command("go").args(["help", "testflag"]).done().stdout;
    if flags.contains("-artifacts") {
        let done = test(&["-artifacts"]);
        let (_, rest) = done.exits(0).stdout.split_once("kept in ").unwrap();
        let folder = std::path::Path::new(rest.lines().next().unwrap());
        assert!(folder.starts_with(world.outside.join("_artifacts")));
        assert_eq!(fs::read_to_string(folder.join("result")).unwrap(), "kept");
        assert!(!folder.join("a.secret").exists() && !folder.with_file_name("beside").exists());
    }
    assert_eq!(world.read("outside/report.txt"), "report\n");
    assert!(!world.outside.join("new.txt").exists());
}

const SERVED: &str = r#"package lib

import (
	"net"
	"net/http"
	"os"
	"testing"
)

func TestServed(t *testing.T) {
	server := serve(t)
	reply, err := server.Client().Get(server.URL)
	if err != nil || reply.StatusCode != http.StatusNotFound {
		t.Fatal(reply, err)
	}
	_, err = (&http.Client{Transport: &http.Transport{Dial: net.Dial}}).Get(os.Getenv("OTHER"))
	t.Log(err)
}
"#;

#[test]
fn a_test_reaches_its_own_server_even_in_memory_and_no_other() {
    let world = project(SERVED);
    for (name, constraint, call) in [
        ("old", "!go1.27", "NewServer("),
        ("new", "go1.27", "NewTestServer(t, "),
    ] {
        let source = format!(
            "//go:build {constraint}\n\npackage lib\n\nimport (\"net/http\"; \"net/http/httptest\"; \"testing\")\n\n\
            func serve(t *testing.T) *httptest.Server {{ return httptest.{call}http.NotFoundHandler()) }}\n"
        );
        world.write(&format!("work/{name}_test.go"), source);
    }
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = other.local_addr().unwrap();
    let mut test = go_test(&world);
    test.arg("-timeout=30s")
        .env("OTHER", format!("http://{address}"));
    test.done().exits(0).prints(&format!("denied: {address}"));
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

#[test]
#[ignore = "recompiles the standard library"]
fn fuzzing_keeps_its_corpus_and_the_input_that_fails() {
    let world = project(
        "package lib\n\nimport \"testing\"\n\nfunc FuzzShort(f *testing.F) {\n\tf.Fuzz(func(t *testing.T, b []byte) {\n\t\tif len(b) > 3 {\n\t\t\tt.Fatal(\"too long\")\n\t\t}\n\t})\n}\n",
    );
    world.policy("extends: read-only\nallowedCommands: ['*']");
    let mut fuzz = go_test(&world);
    let done = fuzz.args(["-fuzz=.", "-fuzztime=100000x"]).done();
    done.exits(1)
        .prints("Failing input written to testdata/fuzz");
    assert!(!done.stdout.contains("gofence:"), "{done:?}");
    go_test(&world).done().exits(1).prints("too long");
}
