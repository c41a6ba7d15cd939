//! The pure-Go SQLite, whose C library makes raw system calls, in real releases from the module proxy.

use crate::world::{Finish, World};

/// Takes a database and a statement, and prints how it went.
const MAIN: &str = r#"package main

import (
	"database/sql"
	"fmt"
	"os"

	_ "modernc.org/sqlite"
)

func main() {
	db, _ := sql.Open("sqlite", os.Args[1])
	defer db.Close()
	_, err := db.Exec(os.Args[2])
	fmt.Println(err)
}
"#;

/// Needs a journal, a write-ahead log and a temporary file.
const WORK: &str = "create table t(a); pragma journal_mode = wal; pragma temp_store = file; pragma temp.cache_size = 1; \
    create temp table big as select zeroblob(5000000); insert into t values (1); pragma journal_mode = delete; vacuum";

#[test]
#[ignore = "needs the module proxy"]
fn databases_obey_the_path_rules_in_a_bare_binary() {
    // The C library was written anew between these two.
    for version in ["v1.23.1", "v1.46.0"] {
        let world = World::new();
        let module = world.module("program", MAIN);
        let sqlite = format!("modernc.org/sqlite@{version}");
        world
            .command("go")
            .args(["get", &sqlite])
            .current_dir(&module)
            .done()
            .exits(0);
        let build = |policy| {
            world.policy(policy);
            world.build(&module)
        };
        let permissive = build("extends: workspace\nallowedPaths: [../outside]");
        let strict = build("extends: workspace\ndeniedPaths: [private.db]");
        for database in ["../outside/kept.db", "private.db"] {
            assert_eq!(
                permissive
                    .command()
                    .args([database, WORK])
                    .done()
                    .prints("<nil>")
                    .stderr,
                ""
            );
        }

        let before = world.snapshot("outside");
        let sql = |database, statement| strict.command().args([database, statement]).done();
        assert_eq!(sql("mine.db", WORK).prints("<nil>").stderr, "");
        assert_eq!(
            sql("file:../outside/kept.db?mode=ro", "select * from t")
                .prints("<nil>")
                .stderr,
            ""
        );
        sql("../outside/kept.db", "drop table t")
            .prints("readonly")
            .says("kept.db (main.go:14): outside allowedPaths");
        sql("../outside/new.db", WORK)
            .prints("unable to open")
            .says("write denied");
        sql("mine.db", "vacuum into '../outside/copy.db'")
            .prints("unable to open")
            .says("write denied");
        sql("file:private.db?mode=ro", "select * from t")
            .prints("unable to open")
            .says("read denied");
        assert_eq!(world.snapshot("outside"), before);
    }
}
