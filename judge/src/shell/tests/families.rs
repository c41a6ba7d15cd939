//! The families of effects on other systems: each rule's own examples, and how a policy lifts one.

use std::ffi::OsString;
use std::path::Path;

use super::{Project, messages};
use crate::Fence;
use gofence_policy_core::commands::{Family, FamilyRule};
use gofence_policy_core::{CommandPattern, Origin, Rule};

fn denying(preset: &str, entries: &[&str]) -> Project {
    Project::new(&format!("extends: {preset}\ndeniedCommands: {entries:?}"))
}

fn rules() -> impl Iterator<Item = (Family, &'static FamilyRule)> {
    let of = |family: &'static Family| family.rules().iter().map(|rule| (*family, rule));
    Family::ALL.iter().flat_map(of)
}

/// The entry that each denial shows.
fn entries(project: &Project, script: &str) -> Vec<String> {
    let denials = project.script(script).denials.into_iter();
    denials
        .map(|it| it.rule.replace("deniedCommands: ", ""))
        .collect()
}

fn starts(project: &Project, argv: &[&str]) -> bool {
    let words = Vec::from_iter(argv.iter().map(OsString::from));
    let fence = &project.fence;
    fence
        .descendant(Path::new(argv[0]), &words, fence.workspace())
        .is_ok()
}

#[test]
fn each_rule_is_well_formed() {
    for (_, rule) in rules() {
        let keys = [
            "refuses", "allows", "unless", "when", "despite", "because", "instead",
        ];
        assert!(
            rule.lines()
                .all(|(key, value)| keys.contains(&key) && !value.is_empty()),
            "{} {}",
            rule.programs,
            rule.words
        );
        for key in ["refuses", "allows"] {
            assert!(
                rule.values(key).next().is_some(),
                "{} {}: no `{key}`",
                rule.programs,
                rule.words
            );
        }
    }
}

#[test]
fn each_rule_refuses_its_example_and_allows_the_other() {
    let agent = Project::preset("agent");
    let mut faults = String::new();
    for family in Family::ALL {
        let alone = denying("agent", &["!*", family.name()]);
        for rule in family.rules() {
            for script in rule.values("refuses") {
                // The entry that the denial shows is made of this rule's words.
                let shown = entries(&alone, script);
                if !shown
                    .iter()
                    .any(|it| crate::command::families::shows(rule, it))
                    || entries(&agent, script).is_empty()
                {
                    faults += &format!(
                        "{script}: refused by {shown:?}, not by {} {}\n",
                        rule.programs, rule.words
                    );
                }
            }
            for script in rule.values("allows") {
                faults += &messages(&agent.script(script));
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn the_entry_that_a_denial_shows_lifts_it() {
    let mut project = Project::preset("agent");
    let (agent, start) = (
        project.fence.policy().clone(),
        project.fence.start().clone(),
    );
    for (_, rule) in rules() {
        let script = rule.values("refuses").next().unwrap();
        let mut policy = agent.clone();
        // The blocklist or a second rule may refuse it too, and shows once the first is lifted.
        for _ in 0..3 {
            project.fence = Fence::new(policy.clone(), start.clone());
            let shown = entries(&project, script);
            if shown.is_empty() {
                break;
            }
            policy
                .denied_commands
                .extend(shown.iter().map(|entry| Rule {
                    exception: true,
                    ..Rule::new(
                        CommandPattern::parse(entry).unwrap(),
                        entry,
                        Origin::Flag("test".into()),
                    )
                }));
        }
        project.allows(&[script]);
    }
}

#[test]
fn a_file_may_go_to_loopback_until_a_later_entry_refuses_uploads() {
    let script = "curl -d @config.json localhost:8080/items";
    Project::preset("agent").allows(&[script]);
    denying("develop", &["!@upload"]).allows(&[script]);
    Project::preset("develop").refuses("`@upload`", &[script]);
    denying("agent", &["@upload"]).refuses("`@upload`", &[script]);
}

#[test]
fn an_exception_lifts_its_command_in_each_spelling_and_no_other() {
    for [exception, lifted, kept] in [
        [
            "!terraform destroy",
            "terraform -chdir=infra destroy -auto-approve",
            "terraform apply",
        ],
        [
            "!fly deploy",
            "flyctl deploy --remote-only",
            "fly apps destroy acme",
        ],
        ["!flyctl deploy", "fly -a acme deploy", "vercel deploy"],
        [
            "!prisma migrate reset",
            "pnpm prisma migrate reset -f",
            "prisma db push --force-reset",
        ],
        [
            "!npx prisma migrate reset",
            "node node_modules/prisma/build/index.js migrate reset",
            "npx cdk deploy",
        ],
        [
            "!php artisan migrate:fresh",
            "./vendor/bin/sail artisan migrate:fresh",
            "php artisan db:wipe",
        ],
        [
            "!python manage.py flush",
            "uv run ./manage.py flush",
            "python manage.py reset_db",
        ],
        [
            "!bin/rails db:reset",
            "bundle exec rake db:reset",
            "bin/rails db:drop",
        ],
        [
            "!./gradlew publish",
            "java -cp x.jar org.gradle.wrapper.GradleWrapperMain publish",
            "mvn deploy",
        ],
        [
            "!docker compose down -v",
            "docker-compose -f a.yml down --volumes",
            "docker volume prune",
        ],
        [
            "!kubectl delete pod",
            "kubectl -n dev delete po/web",
            "kubectl delete ns dev",
        ],
        [
            "!psql -h localhost",
            "psql app -h localhost -c 'DROP TABLE t'",
            "psql -h db -c 'DROP TABLE t'",
        ],
        [
            "!@deploy",
            "fly deploy; vercel --prod; helm upgrade a b",
            "fly apps destroy acme",
        ],
        [
            "!kubectl delete -n sandbox",
            "kubectl --namespace=sandbox delete pod a",
            "kubectl delete pod a -n prod",
        ],
        [
            "!@publish",
            "npm publish; docker push a; cargo publish",
            "git push",
        ],
        [
            "!@database",
            "dropdb app; psql -c 'DROP DATABASE a'",
            "docker volume rm a",
        ],
    ] {
        let project = denying("agent", &[exception]);
        project.allows(&[lifted]);
        project.refuses("in deniedCommands", &[kept]);
    }
}

#[test]
fn an_exception_to_an_own_entry_leaves_the_families_unless_it_names_a_member() {
    let project = denying("agent", &["*", "!terraform", "!fly deploy"]);
    project.allows(&["terraform plan", "fly deploy"]);
    project.refuses("of `@infrastructure`", &["terraform destroy"]);
}

#[test]
fn any_policy_can_name_a_family_and_the_released_presets_name_none() {
    let scripts = [
        "fly deploy",
        "terraform destroy",
        "psql -c 'DROP TABLE t'",
        "docker run -v /etc:/e a",
    ];
    Project::preset("develop").allows(&scripts);
    let project = denying("develop", &["@deploy"]);
    project.refuses(
        "matches `fly deploy` of `@deploy` in deniedCommands). Ask the user",
        &scripts[..1],
    );
    project.allows(&scripts[1..]);
    project.allows(&["wrangler deploy --dry-run", "fly deploy --help"]);
    let worded = "extends: open\ndeniedCommands: [{match: '@deploy', reason: CI deploys, hint: Open a pull request.}]";
    Project::new(worded).refuses("CI deploys (matches `fly deploy`", &scripts[..1]);
}

#[test]
fn a_shown_policy_gives_the_same_verdicts() {
    let agent = denying("agent", &["!fly deploy", "!@machine"]);
    let copy = Project::new(&gofence_policy_file::authoring::show(agent.fence.policy()));
    for (_, rule) in rules() {
        for script in rule.values("refuses").chain(rule.values("allows")) {
            // The blocklist's entries, unlike a family's rules, lose their dry runs in a copy.
            let denials = copy.script(script).denials;
            if denials.iter().all(|it| it.reason.contains(" of `@")) {
                assert_eq!(entries(&copy, script), entries(&agent, script), "{script}");
            }
        }
    }
}

#[test]
fn a_mount_is_held_to_the_path_rules() {
    let mount = |source: &str| format!("docker run -v {source} alpine");
    let rules = "extends: agent\nallowedPaths: [~/shared]\ndeniedPaths: [~/notes/private]";
    let project = Project::new(rules);
    let home = project.fence.start().home.clone().unwrap();
    std::fs::create_dir_all(home.join("notes/private")).unwrap();
    for source in ["~/shared:/a", "~/notes/public:/a:ro", "./link-in:/a"] {
        project.allows(&[&mount(source)]);
    }
    for source in [
        "~/notes/public:/a",
        "~/notes:/a:ro",
        "./link-out:/a",
        "./link-key:/a:ro",
        "./.git:/a",
    ] {
        project.refuses("matches `docker run -v`", &[&mount(source)]);
    }
}

#[test]
fn a_tool_is_known_by_the_file_that_its_interpreter_runs() {
    let agent = Project::preset("agent");
    let split = |line: &'static str| Vec::from_iter(line.split(' '));
    for line in [
        "/usr/bin/node /app/node_modules/.bin/prisma migrate reset",
        "/usr/bin/node /app/node_modules/.bin/../prisma/build/index.js migrate reset",
        "node --import tsx node_modules/.pnpm/typeorm@0.3.20/node_modules/typeorm/cli.js schema:drop",
        "node /usr/lib/node_modules/firebase-tools/lib/bin/firebase.js deploy",
        "node /usr/lib/node_modules/npm/bin/npm-cli.js publish",
        "node node_modules/vercel/dist/vc.js",
        "python3 -m alembic downgrade base",
        "python3 -m django flush",
        "python3 -S /opt/google-cloud-sdk/lib/gcloud.py sql instances delete a",
        "python3 -Im azure.cli group delete -n a",
        "php -d memory_limit=1G artisan db:wipe",
        "ruby bin/rails db:drop",
        "java -Xmx64m -classpath gradle/wrapper/gradle-wrapper.jar org.gradle.wrapper.GradleWrapperMain publish",
        "java -jar /app/gradle/wrapper/gradle-wrapper.jar :lib:publish",
        "java -classpath boot/a.jar org.codehaus.plexus.classworlds.launcher.Launcher clean deploy",
        "go run github.com/pressly/goose/v3/cmd/goose@latest reset",
    ] {
        assert!(!starts(&agent, &split(line)), "{line}");
    }
    for line in [
        "node node_modules/prisma/build/index.js migrate dev",
        "node node_modules/vercel/dist/get-latest-worker.js",
        "node scripts/vercel.js",
        "python3 tools/terraform.py destroy",
        "java -jar app.jar publish",
        "java -cp gradle-wrapper.jar org.gradle.wrapper.GradleWrapperMain test",
        "go run ./cmd/service start",
        // Credential helpers, which kubectl, Terraform, docker and git start.
        "aws eks get-token --cluster-name a",
        "az account get-access-token",
        "docker-credential-desktop get",
        "git credential fill",
    ] {
        assert!(starts(&agent, &split(line)), "{line}");
    }
}

#[test]
fn a_running_shell_is_refused_only_what_no_later_start_would_show() {
    let agent = Project::preset("agent");
    for script in [
        "echo 'DROP TABLE t' | psql app",
        "docker rm -f $(docker ps -aq)",
    ] {
        assert!(!starts(&agent, &["/bin/sh", "-c", script]), "{script}");
        assert!(starts(
            &Project::preset("develop"),
            &["/bin/sh", "-c", script]
        ));
    }
    let branch = "echo 'SELECT 1' | psql; if [ -n \"$CI\" ]; then fly deploy; fi";
    assert!(starts(&agent, &["/bin/sh", "-c", branch]));
    let in_container = |script| starts(&agent, &["docker", "exec", "app", "sh", "-c", script]);
    assert!(!in_container("cd /app && bin/rails db:drop"));
    assert!(in_container("cd /app && bin/rails db:migrate > /log"));
}
