//! The manual's examples run, and its tables agree with the binary.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::go::{repository, warm};
use crate::world::{Finish, GOFENCE, World};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.chain([repository().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// `…` stands for any text.
fn reads_like(shown: &str, actual: &str) -> bool {
    let Some((head, tail)) = shown.split_once('…') else {
        return shown == actual;
    };
    actual.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len())
            .filter_map(|at| rest.get(at..))
            .any(|rest| reads_like(tail, rest))
    })
}

#[test]
fn console_examples_print_what_they_show() {
    warm();
    let path = format!(
        "{}:{}",
        Path::new(GOFENCE).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut ran = 0;
    for (name, page) in pages() {
        for block in blocks(&page, "console") {
            let world = World::new();
            world
                .command("cp")
                .arg("-R")
                .arg(repository().join("examples"))
                .arg(".")
                .done()
                .exits(0);
            for example in format!("\n{block}").split("\n$ ").skip(1) {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                let done = world
                    .command("bash")
                    .args(["-c", command])
                    .env("PATH", &path)
                    .done();
                let actual = format!("{}{}", done.stdout, done.stderr);
                assert!(
                    reads_like(shown.trim_end(), actual.trim_end()),
                    "{}: {command}\n{actual}",
                    name.display()
                );
                ran += 1;
            }
        }
    }
    assert!(ran >= 4);
}

#[test]
fn the_readmes_policy_loads() {
    let world = World::new();
    world.policy(
        blocks(
            &fs::read_to_string(repository().join("README.md")).unwrap(),
            "yaml",
        )
        .next()
        .unwrap(),
    );
    world
        .run(&["explain", "connect", "api.github.com:443"])
        .exits(0);
}

#[test]
fn the_policy_pages_example_builds_and_tests_go() {
    let world = World::new();
    let page = fs::read_to_string(repository().join("docs/policy.md")).unwrap();
    let example = blocks(&page, "yaml").next().unwrap();
    // The shared cache stands in for the default one, which would be cold.
    let example = example.replace("~/.cache/go-build", "\"${GOCACHE}\"");
    world.policy(&example.replace("timeout: 2m", "timeout: 10m"));
    world.write("work/go.mod", "module demo\n\ngo 1.22\n");
    world.write("work/main.go", "package main\n\nfunc main() {}\n");
    world.write(
        "work/main_test.go",
        "package main\n\nimport \"testing\"\n\nfunc TestMain_(t *testing.T) { main() }\n",
    );
    world
        .run(&["sh", "go build && go test"])
        .exits(0)
        .prints("PASS");
    assert!(world.work.join("demo").exists());
}

#[test]
fn links_lead_to_files_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for (name, page) in pages() {
        let targets = page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(
                name.parent().unwrap().join(target).exists(),
                "{}: {target}",
                name.display()
            );
        }
        let file = name.file_name().unwrap().to_str().unwrap();
        assert!(
            file == "README.md" || readme.contains(&format!("(docs/{file})")),
            "{file}"
        );
    }
}

fn subcommands(world: &World, words: &[&str]) -> (String, BTreeSet<String>) {
    let help = world
        .run(&[words, &["--help"]].concat())
        .exits(0)
        .stdout
        .clone();
    let listed = help
        .split_once("Commands:\n")
        .map_or("", |(_, rest)| rest)
        .lines()
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect();
    (help, names)
}

#[test]
fn every_help_has_an_example() {
    let (world, mut pending) = (World::new(), vec![Vec::new()]);
    while let Some(words) = pending.pop() {
        let (help, names) = subcommands(
            &world,
            &words.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, example)| example.contains("gofence")),
            "{words:?}"
        );
        pending.extend(
            names
                .into_iter()
                .map(|name| [words.clone(), vec![name]].concat()),
        );
    }
}

#[test]
fn the_commands_page_lists_what_the_binary_has() {
    let page = fs::read_to_string(repository().join("docs/commands.md")).unwrap();
    let table = page
        .split_once("| Subcommand |")
        .unwrap()
        .1
        .lines()
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let listed: BTreeSet<_> = table
        .map(|row| row.split('`').nth(1).unwrap().to_owned())
        .collect();
    let world = World::new();
    assert_eq!(listed, subcommands(&world, &[]).1);

    let json = world.run(&["sh", "--json", "--check", "git push"]).json();
    for object in [&json, &json["denials"][0], &json["error"]] {
        object
            .as_object()
            .unwrap()
            .keys()
            .for_each(|field| assert!(page.contains(&format!("`{field}`")), "{field}"));
    }
}
