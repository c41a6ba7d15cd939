//! An application may load `.env`, and its values are masked.

use std::fs;

use super::{sh, unattended};
use crate::go::{repository, warm};
use crate::launcher::stage::{until, without};
use crate::world::{Done, Finish, GOFENCE, SECRET, World, text};

const LOAD: &str = "set -a; . ./.env; set +a";

#[track_caller]
fn keeps_secret(done: &Done) -> &Done {
    assert!(!format!("{done:?}").contains(SECRET), "{done:?}");
    done
}

#[test]
fn an_application_gets_the_values_and_the_output_does_not() {
    let world = unattended("limits: {maxOutput: none}");
    world.write(
        "work/.env",
        format!("PORT=3000\nDEBUG=true\nPASSWORD={SECRET}\nSHOP=corner-shop-42\n"),
    );
    let script = format!(
        r#"{LOAD}; echo "$PORT $DEBUG $SHOP ${{#PASSWORD}}"; echo "$PASSWORD" >&2
        printf %s "${{PASSWORD:0:5}}"; sleep 0.1; echo "${{PASSWORD:5}} ${{PASSWORD:0:3}}"; echo "$PASSWORD" > log"#
    );
    let done = world.job(&script).done();
    assert_eq!(
        done.exits(0).stdout,
        "3000 true [masked: SHOP] 17\n[masked: PASSWORD] dec\n"
    );
    assert_eq!(done.stderr, "[masked: PASSWORD]\n");
    keeps_secret(&world.run(&["sh", "--json", "./job"])).prints("[masked: PASSWORD]");
    assert_eq!(world.read("work/log"), format!("{SECRET}\n"));
    // A later call, in which nothing loads the file.
    assert_eq!(
        sh(&world, "cat log; echo corner-shop-42").stdout,
        "[masked: PASSWORD]\ncorner-shop-42\n"
    );
}

#[test]
fn a_slow_reader_gets_an_end_that_could_have_begun_a_value() {
    let world = unattended("jobs: {enabled: false}");
    let script = format!(r#"{LOAD}; head -c 100000 /dev/zero; printf %s "${{PASSWORD:0:5}}""#);
    world.executable("work/job", &script);
    let done = world.plainly(&format!("{GOFENCE} sh ./job | (sleep 3; wc -c)"));
    assert_eq!(done.stdout.trim(), "100005");
}

#[test]
fn a_file_that_was_loaded_once_stays_masked_in_later_calls() {
    let world = unattended("");
    world.write("work/sub/api.env", "STRIPE_KEY=sk_live_51\n");
    sh(&world, ". sub/api.env; echo $STRIPE_KEY > log").is_undisturbed();
    assert_eq!(sh(&world, "cat log").stdout, "[masked: STRIPE_KEY]\n");
}

#[test]
fn text_tools_are_still_denied_it() {
    let world = unattended("").with_repository();
    for script in [
        "cat .env",
        "grep PASS .env",
        "base64 < .env",
        "cp .env copy",
        "echo A=1 > .env",
        "rm .env",
    ] {
        sh(&world, script).exits(126);
    }
    let before = world.snapshot("work/.env");
    let hidden = "grep -r PASS .; base64 .env; cp .env copy; tar cf - .env | od -c; git add -f .env; : > .env; mv .env old";
    let done = world.job(hidden).done();
    assert!(
        !keeps_secret(&done)
            .says("An application may load it")
            .stdout
            .contains("PASSWORD")
    );
    assert!(!world.work.join("copy").exists());
    assert_eq!(world.snapshot("work/.env"), before);
}

#[test]
fn only_the_workspaces_own_files_load_and_only_where_no_other_rule_denies_them() {
    let world = unattended("deniedPaths: [.env.production]");
    for file in ["outside/.env", "work/.env.production", "work/sub/prod.env"] {
        world.write(file, format!("A=in-{SECRET}-too\n"));
    }
    let print = |file: &str| world.job(&format!(". {file} && echo \"loaded $A\"")).done();
    print("../outside/.env").exits(1).says("read denied");
    print(".env.production").exits(1).says("read denied");
    print("sub/prod.env")
        .is_undisturbed()
        .prints("loaded [masked: A]");
    world.plainly("ln -s ../outside/.env .env.local").exits(0);
    print(".env.local")
        .is_undisturbed()
        .prints("loaded [masked: A]");
    world.policy("extends: agent\nallowDotenv: false");
    print("sub/prod.env").exits(1).says("read denied");
}

#[test]
fn a_file_that_cannot_be_masked_is_not_loaded() {
    let world = unattended("");
    world.write(
        "work/.env",
        format!("{}PASSWORD={SECRET}\n", "# padding\n".repeat(110_000)),
    );
    let script = format!("{LOAD}; echo $PASSWORD");
    keeps_secret(&world.job(&script).done()).says("larger than 1 MB");
    world.write("work/.env", format!("PASSWORD={SECRET}\n"));
    let mut unsupervised = world.gofence(&["sh", &script]);
    keeps_secret(&without(&mut unsupervised, &[libc::SYS_seccomp], libc::ENOSYS).done()).exits(126);
}

#[test]
fn a_missing_file_can_be_made_from_its_example() {
    let world = unattended("");
    world.write("work/sub/.env.example", "PORT=3000\n");
    let script = "cd sub && cp .env.example .env && sed -i s/3000/4000/ .env && echo A=1 >> .env";
    sh(&world, script).is_undisturbed();
    sh(&world, "cd sub && cp .env.example .env").exits(126);
    sh(&world, "cd sub; [ -f .env ] || cp .env.example .env").is_undisturbed();
    sh(&world, "cd sub; [ -f .env ] && cp .env.example .env")
        .exits(1)
        .says("write denied");
    world.job("cp sub/.env.example sub/.env").done().exits(1);
    assert_eq!(world.read("work/sub/.env"), "PORT=4000\nA=1\n");
    world.run(&["undo"]).exits(0);
    assert!(!world.work.join("sub/.env").exists());
}

#[test]
fn a_go_program_loads_it() {
    warm();
    let world = unattended("");
    let source = repository().join("testdata/probe");
    let steps = [
        "read", ".env", "+", "write", "sub/.env", "+", "write", "sub/.env",
    ];
    let run = world.run(&[&["run", text(&source), "--"], &steps[..]].concat());
    keeps_secret(&run)
        .is_undisturbed()
        .prints("PASSWORD=[masked: PASSWORD]");
    let probe = world.probe("extends: agent");
    keeps_secret(&probe.run("read .env"))
        .is_undisturbed()
        .prints("[masked: PASSWORD]");
    probe.run("write .env").exits(1);
    let inside = sh(&world, &format!("{} read .env", text(&probe.path)));
    keeps_secret(&inside).exits(0).prints("[masked: PASSWORD]");
}

#[test]
fn a_bare_binarys_output_is_masked_and_whole_when_it_exits() {
    let world = unattended("");
    let probe = world.probe("extends: agent");
    world.executable("work/app", &format!("{LOAD}; seq 20000; echo $PASSWORD"));
    let log = fs::File::create(world.root.join("log")).unwrap();
    let mut program = probe.command();
    program.args(["exec", "./app", "+", "read", "README.md"]);
    assert!(
        program
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .status()
            .unwrap()
            .success()
    );
    let log = world.read("log");
    assert!(
        log.contains("20000\n[masked: PASSWORD]\n") && log.ends_with("Demo\\n\"\n"),
        "{}",
        &log[log.len() - 200..]
    );

    // A device may be a terminal, which the program keeps.
    let device = fs::File::options().write(true).open("/dev/zero").unwrap();
    let mut program = probe.command();
    program
        .args(["read", ".env"])
        .stdout(device)
        .done()
        .exits(1)
        .says("does not relay");
}

#[test]
fn a_bare_binarys_job_lets_go_of_its_output() {
    let world = unattended("");
    world.executable(
        "work/app",
        &format!("(until [ -e go ]; do sleep 0.05; done; {LOAD}; echo $PASSWORD) 2>&1 &"),
    );
    let parent = world.build_parent(GOFENCE.as_ref());
    world
        .command(parent)
        .args(["exec", "./app"])
        .done()
        .exits(0)
        .says("is running in the background");
    world.write("work/go", "");
    let id = world
        .run(&["jobs"])
        .stdout
        .split(' ')
        .next()
        .unwrap()
        .to_owned();
    until("the job prints", || {
        keeps_secret(&world.run(&["jobs", "log", &id]))
            .stdout
            .contains("[masked: PASSWORD]")
    });
}

#[test]
fn a_folder_may_have_a_dotenv_files_name() {
    let world = World::new();
    let probe = world.probe("extends: workspace");
    probe
        .run("mkdir go.1.env + write go.1.env/a + list go.1.env + remove-all go.1.env")
        .exits(0);
    sh(&world, "mkdir py.env && touch py.env/a && ls py.env")
        .is_undisturbed()
        .prints("a");
    probe.run("write prod.env").exits(1);
    sh(&world, "touch prod.env").exits(126);
}
