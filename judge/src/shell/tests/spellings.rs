//! A user's deny rule holds for a command's other spellings, and for nothing else.

use std::ffi::OsString;
use std::path::Path;

use super::Project;

/// Rules, what they refuse and what they leave, each joined by `; `.
const CASES: &[[&str; 3]] = &[
    [
        "gh api -X DELETE",
        "gh api -XDELETE x; gh api --method DELETE x; gh api --method=DELETE x; gh api x -X DELETE; gh api -X=DELETE x; \
         gh api -iX delete x; gh api -X GET -X DELETE x",
        "gh api x; gh api -X GET DELETE; gh api -f a=DELETE x; gh api -H -X DELETE; gh pr view DELETE",
    ],
    [
        "gh api --method=DELETE",
        "gh api x -X DELETE",
        "gh api x -X GET",
    ],
    [
        "gh api -XDELETE",
        "gh api x --method DELETE",
        "gh api x -X GET",
    ],
    [
        "gh pr merge -d",
        "gh pr merge 1 --delete-branch; gh -R a/b pr merge -sd",
        "gh pr merge -b -d; gh pr create -d",
    ],
    [
        "curl -X DELETE|PUT",
        "curl x --request PUT; curl -sXDELETE x",
        "curl -X GET x",
    ],
    [
        "tool -X DELETE",
        "tool -XDELETE; tool x -X DELETE; tool -X=DELETE; tool -v -X DELETE x",
        "tool -X GET; tool -XGET x; tool DELETE",
    ],
    [
        "tool sync --mode=wipe",
        "tool sync x --mode wipe",
        "tool sync --mode keep; tool sync --modes wipe",
    ],
    [
        "tool sync --mode wipe",
        "tool sync x --mode=wipe; tool --mode wipe sync",
        "tool sync --mode=keep",
    ],
    [
        "docker compose down -v",
        "docker compose down --volumes; docker-compose down -v; docker compose -f a.yml down -t 1 -v; \
         docker --context a compose -p b down --volumes; docker-compose --profile a down --volumes",
        "docker compose down; docker-compose down --rmi all; docker compose run -v a:b down; docker compose -p down up -v",
    ],
    [
        "docker-compose down --volumes",
        "docker compose down -v",
        "docker compose down",
    ],
    ["docker-compose", "docker-compose up", "docker compose up"],
    [
        "docker compose rm -f",
        "docker compose rm --force",
        "docker compose -f a.yml rm",
    ],
    [
        "docker rm -f",
        "docker container rm --force a; docker rm a -vf; docker container remove -f a",
        "docker rm a",
    ],
    [
        "docker volume rm",
        "docker volume remove a",
        "docker volume ls; docker rm volume",
    ],
    [
        "podman system prune -a",
        "podman system prune --all; podman system prune -fa",
        "podman system prune",
    ],
    [
        "docker run --privileged",
        "docker run --cpus 1 --privileged a; docker container run -it --privileged a",
        "docker run a tool --privileged",
    ],
    [
        "kubectl delete namespace",
        "kubectl delete ns a; kubectl --context a delete namespaces b; kubectl delete ns/a",
        "kubectl delete pod ns; kubectl get ns; kubectl -n delete get namespace",
    ],
    [
        "kubectl delete -A",
        "kubectl delete pod --all-namespaces",
        "kubectl delete pod --all",
    ],
    [
        "kubectl -n prod",
        "kubectl get pod --namespace=prod; kubectl -nprod get pod",
        "kubectl -n dev get prod",
    ],
    [
        "terraform apply -auto-approve",
        "terraform -chdir=sub apply --auto-approve",
        "terraform apply",
    ],
    [
        "prisma migrate reset",
        "npx prisma@6 migrate reset; npx -y prisma@latest migrate reset -f; pnpm prisma migrate reset; \
         yarn prisma migrate reset; yarn run prisma migrate reset; bun prisma migrate reset; bun x prisma@6 migrate reset; \
         npm x -- prisma migrate reset; pnpm --filter db prisma migrate reset; pnpm -C sub dlx prisma@6 migrate reset; \
         yarn workspace db prisma migrate reset; npx -p prisma@6 prisma migrate reset; \
         docker compose exec app npx prisma migrate reset",
        "pnpm prisma migrate status; npx prisma@6 generate; pnpm add prisma migrate reset; npm run prisma",
    ],
    [
        "npx prisma migrate reset",
        "npx prisma@6 migrate reset; npm x prisma@6 migrate reset",
        "npx prisma@6 generate",
    ],
    [
        "pip install",
        "python3 -m pip install x",
        "uv pip install x",
    ],
    ["npx @scope/x", "npx -y @scope/x@1", "npx @scope/xy@1"],
    [
        "wipe",
        "npx @scope/wipe@1; uvx wipe==1; uvx 'wipe[all]>=1'; uv tool run wipe@1; pnpm wipe",
        "uvx --with wipe x",
    ],
    [
        "pnpm run deploy",
        "pnpm deploy; pnpm -r deploy",
        "pnpm add deploy",
    ],
    ["rm", "rm x; docker exec a rm x", "pnpm rm x; docker rm a"],
    [
        "npm publish",
        "npm publish --dry-run; npm publish --help",
        "npm pack",
    ],
    ["git lfs push; !git push", "git lfs push", "git push"],
    [
        "*; !docker compose",
        "docker ps",
        "docker compose exec a ls",
    ],
    [
        "npx prisma; !npx prisma generate",
        "npx prisma@6 db push",
        "npx prisma@6 generate",
    ],
    [
        "!git push; !npm publish; !reboot",
        "cargo publish",
        "git lfs push; npm pub; systemctl reboot",
    ],
];

fn denying(rules: &str) -> Project {
    let rules: Vec<_> = rules.split("; ").collect();
    Project::new(&format!("extends: develop\ndeniedCommands: {rules:?}"))
}

#[test]
fn a_rule_holds_for_other_spellings_only() {
    for [rules, refused, allowed] in CASES {
        let project = denying(rules);
        project.refuses("in deniedCommands", &Vec::from_iter(refused.split("; ")));
        project.allows(&Vec::from_iter(allowed.split("; ")));
    }
}

#[test]
fn it_holds_for_what_a_command_starts_too() {
    for [rules, refused, allowed] in CASES {
        let project = denying(rules);
        for (lines, passes) in [(refused, false), (allowed, true)] {
            for line in lines.split("; ") {
                let argv: Vec<OsString> = line
                    .split(' ')
                    .map(|word| word.trim_matches('\'').into())
                    .collect();
                let program = Path::new("/usr/bin").join(&argv[0]);
                let decision = project
                    .fence
                    .descendant(&program, &argv, project.fence.workspace());
                assert_eq!(decision.is_ok(), passes, "{rules}: {line}");
            }
        }
    }
}

#[test]
fn a_rule_for_a_launcher_covers_what_it_runs() {
    Project::new("allowedCommands: [xcrun, parallel, hyperfine, docker exec, go test]").allows(&[
        "xcrun simctl list",
        "parallel 'wc -l {}' ::: a",
        "hyperfine ls",
        "docker exec a sh -c 'ls | wc'",
        "go test -exec wrap .",
    ]);
}
