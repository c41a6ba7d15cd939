//! Clients of container engines, clusters, forges and clouds.

use super::Operands::*;
use super::{Style, Tool, plain, runner, tool};

/// Nearly all of their long flags take a value, so the others are listed.
const START: &str = "-d|--detach -i|--interactive -t|--tty -T|--no-TTY|--no-tty -P|--publish-all|--service-ports -q|--quiet
    --rm --init --privileged --read-only --no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust
    --use-api-socket --help --no-deps --build --remove-orphans --quiet-pull --use-aliases --replace --rmi
    --dry-run --no-hosts --tls-verify --env-host --quiet-build --latest -e|--env=
    --env-file=read --cidfile=write --label-file=read -v|--volume= -w|--workdir= -u|--user= -p|--publish= -l|--label=
    -h|--hostname= -m|--memory= -a|--attach= -c|--cpu-shares= --mount= --network|--net= --entrypoint= --*=";
const RUN: Tool = runner("run create", Container, START);
const EXEC: Tool = runner("exec", Container, START);
const REMOVE: Tool = plain(
    "rm remove rmi prune",
    "-f|--force -v|--volumes -a|--all -s|--stop --filter=",
);
const BUILD: Tool = plain(
    "build",
    "-f|--file=read -t|--tag= --build-arg= --target= --iidfile=write --metadata-file=write -o|--output=",
);
const SAVE: Tool = plain("save export", "-o|--output=write");
const LOGS: Tool = plain("logs", "-f|--follow -n|--tail=");
const COMPOSE: &str = "-f|--file=read -p|--project-name= --profile= --env-file=read --project-directory= --ansi= --progress=
    --parallel= --context= --dry-run=dry";
const COMPOSE_VERBS: &[Tool] = &[
    RUN,
    EXEC,
    REMOVE,
    LOGS,
    plain(
        "down",
        "-v|--volumes|--volume --rmi= -t|--timeout= --remove-orphans",
    ),
    plain(
        "up",
        "-d|--detach -V|--renew-anon-volumes -t|--timeout= --scale=",
    ),
    plain("config", "-o|--output=write"),
];

pub(super) const TOOLS: &[Tool] = &[
    plain("docker podman nerdctl", "--config= -c|--context= -H|--host= -l|--log-level= -D|--debug --tls --tlsverify")
        .unabbreviated()
        .with(&[
            RUN,
            EXEC,
            REMOVE,
            BUILD,
            SAVE,
            LOGS,
            plain("container", "").with(&[RUN, EXEC, REMOVE, SAVE, LOGS]),
            plain("image volume network system builder buildx", "").with(&[REMOVE, BUILD, SAVE]),
            plain("compose", COMPOSE).with(COMPOSE_VERBS),
            plain("push", "-a|--all-tags"),
            tool("cp", OutputLast, ""),
        ]),
    plain("docker-compose podman-compose", COMPOSE).unabbreviated().with(COMPOSE_VERBS),
    plain(
        "kubectl oc",
        "-n|--namespace= --context= --cluster= --user= --kubeconfig=read -s|--server= --token= --as= --request-timeout=
         -v|--v= -f|--filename=read -k|--kustomize=read -l|--selector= --field-selector= -o|--output= -c|--container=
         -A|--all-namespaces --all --force -R|--recursive --grace-period= --timeout= --replicas= --image=
         --cache-dir=folder --profile-output=write --dry-run=dry",
    )
    .unabbreviated()
    .with(&[tool("exec run debug rsh", Container, "-i|--stdin -t|--tty"), LOGS]),
    plain("lxc incus multipass", "").with(&[tool("exec", Container, "--env= --cwd= --user=")]),
    plain("helm", "-n|--namespace= --kube-context= --kubeconfig=read -f|--values=read --set= --timeout= --dry-run=dry")
        .unabbreviated()
        .with(&[plain("package pull", "-d|--destination=output"), plain("template", "--output-dir=output")]),
    plain("gh", "-R|--repo= -q|--jq= --json= --hostname=").unabbreviated().with(&[
        plain("api", "-X|--method= -f|--raw-field= -F|--field= -H|--header= -t|--template= -p|--preview= --input=read -i|--include"),
        plain("pr issue release repo", "-y|--yes -t|--title= -b|--body= -F|--body-file|--notes-file=read").with(&[
            plain("merge", "-d|--delete-branch -s|--squash -m|--merge -r|--rebase --admin --auto -t|--subject="),
            plain("close", "-d|--delete-branch -c|--comment="),
            plain("review", "-a|--approve -r|--request-changes -c|--comment"),
            plain("download", "-D|--dir=folder -O|--output=write -p|--pattern="),
        ]),
    ]),
    plain("glab", "-R|--repo=").unabbreviated().with(&[plain("api", "-X|--method= -f|--raw-field= -F|--field= -H|--header=")]),
    plain("terraform tofu terragrunt", "-chdir=enter -var= -var-file=read -target= -out=write -state-out=write -backup=write -auto-approve -destroy")
        .styled(Style::Words),
    plain("pulumi", "-s|--stack= -C|--cwd=enter -y|--yes -f|--skip-preview").unabbreviated(),
    plain("aws", "--profile= --region= --output= --endpoint-url= --query= --no-cli-pager --debug --recursive --dry-run|--dryrun=dry")
        .with(&[plain("s3", "").with(&[tool("cp sync mv", OutputLast, "--exclude= --include=")])]),
    plain("gcloud", "--project= --account= --configuration= --format= --zone= --region= -q|--quiet").unabbreviated(),
    plain("az", "-g|--resource-group= -n|--name= --subscription= -o|--output= -y|--yes"),
    // These hold their own changes to the policy.
    plain("gofence", "").unabbreviated().with(&[tool("undo history jobs", Data, "--only=")]),
    plain("systemctl", "-H|--host= -t|--type= -p|--property= -f|--force --user --now"),
    plain("networksetup systemsetup dscl sysadminctl mkcert hdfs hadoop", "").styled(Style::Words),
    plain("reboot poweroff halt shutdown", "--dry-run=dry"),
    runner("ssh", Unknown, "-V|-G=dry -i=read -F=read -p= -l= -o= -J= -L= -R= -D= -E=write"),
    plain("fdisk sfdisk", "-l|--list=dry"),
    plain("wipefs", "-n|--no-act=dry -t|--types= -o|--offset= -O|--output="),
];
