//! The tool that a call amounts to, where that never starts under its own name: `php artisan`,
//! `node node_modules/prisma/build/index.js`, `java … GradleWrapperMain`, `heroku run rails`.

use crate::command::effects::{Effect, effects};
use crate::command::pattern::is_word;
use crate::command::program::{System, plain_name};
use crate::command::spellings::{Kinship, Spelling, spellings};
use crate::command::tools::synonyms::{program_of, without_version};
use crate::command::tools::{Operands, lists};
use crate::command::{Argument, Call};

/// A reading may lead to another, but no real command has more than this.
const MOST_READINGS: usize = 24;

/// Leading words after which the operands are a command, or a script and its arguments.
const CARRIERS: &[&str] = &[
    "bun|deno run",
    "bun|deno|tsx|ts-node|babel-node|vite-node|jruby|py",
    "sail|ddev|lando|symfony|spring|herd|valet",
    "ddev|kamal exec",
    "dotnet tool run",
    "go run|tool",
    "heroku run|run:detached|local:run",
    "railway|foreman|honcho|platform|coverage run",
    "netlify dev:exec",
    "vercel env run",
];

/// The classes and archives that Java tools' start scripts run.
const JAVA_TOOLS: &str = "GradleWrapperMain=gradle GradleMain=gradle gradle-wrapper*.jar=gradle gradle-*cli-main*.jar=gradle
    MavenWrapperMain=mvn classworlds.launcher.Launcher=mvn flywaydb.commandline.Main=flyway liquibase*.jar=liquibase
    LiquibaseLauncher=liquibase LiquibaseCommandLine=liquibase sbt-launch*.jar=sbt";

/// Scripts, modules and front ends whose tool has another name.
const ENTRY_POINTS: &str =
    "gcloud.py=gcloud gsutil.py=gsutil bq.py=bq azure.cli=az awscli=aws aws-cli=aws wp-cli.phar=wp
    drush.php=drush npm-cli.js=npm yarn.js=yarn pnpm.cjs=pnpm finch=docker";

/// The call's other spellings, and the tools that it stands for. With `launched`, also what a package
/// runner would start, which the judge otherwise comes to by itself.
pub(super) fn of(call: &Call, launched: bool) -> Vec<Spelling> {
    let mut all = spellings(call);
    let mut pending = Vec::from_iter(
        all.iter()
            .filter_map(|it| started(&Call::new(&it.name, &it.arguments, None), launched)),
    );
    pending.extend(started(call, launched));
    while let Some(next) = pending.pop().filter(|_| all.len() < MOST_READINGS) {
        let call = Call::new(&next.name, &next.arguments, None);
        all.extend(spellings(&call));
        pending.extend(started(&call, true));
        all.push(next);
    }
    all
}

fn started(call: &Call, launched: bool) -> Option<Spelling> {
    if let Some(name) = lookup(ENTRY_POINTS, |known| known == call.name) {
        return Some(reading(name.into(), call.arguments));
    }
    if call.name == "java" {
        return java(call);
    }
    // A service or an image is often named for its tool: `docker compose run --rm artisan db:wipe`.
    if call.tool.operands == Operands::Container && call.tool.names.starts_with("run") {
        let (image, arguments) = call.own_operands().split_first()?;
        let name = image.text.split([':', '@']).next()?;
        let is_named = !arguments.is_empty() && !call.has("--entrypoint");
        return is_named.then(|| reading(name.into(), arguments));
    }
    let is_run = |effect| match effect {
        Effect::Run(run) if launched && !run.in_container && !run.argv.is_empty() => Some(run.argv),
        Effect::RunFile(argv) => Some(argv),
        _ => None,
    };
    let runs = launched
        || matches!(
            call.tool.operands,
            Operands::Interpreter | Operands::Shell(_)
        );
    let argv =
        carried(call).or_else(|| runs.then(|| effects(call).into_iter().find_map(is_run))?)?;
    // `node --import tsx FILE`: the tables do not know every flag that takes a value.
    let in_package = argv
        .iter()
        .take(4)
        .position(|it| package_of(&it.text).is_some());
    let at = in_package.filter(|_| call.flags.iter().any(|flag| flag.may_take_next()));
    let (file, arguments) = argv[at.unwrap_or(0)..].split_first()?;
    Some(reading(tool_of(file), arguments))
}

fn reading(name: String, arguments: &[Argument]) -> Spelling {
    Spelling {
        name,
        arguments: arguments.to_vec(),
        kinship: Kinship::MayRun,
    }
}

fn lookup(pairs: &'static str, fits: impl Fn(&str) -> bool) -> Option<&'static str> {
    let mut pairs = pairs
        .split_ascii_whitespace()
        .filter_map(|it| it.split_once('='));
    Some(pairs.find(|(known, _)| fits(known))?.1)
}

fn carried(call: &Call) -> Option<Vec<Argument>> {
    let is_one_of = |choices: &str, word: &str| choices.split('|').any(|it| it == word);
    let verbs = CARRIERS
        .iter()
        .filter(|it| it.contains(call.name))
        .find_map(|carrier| {
            let mut words = carrier.split(' ');
            let is_led = is_one_of(words.next()?, call.name)
                && words
                    .clone()
                    .enumerate()
                    .all(|(at, it)| is_one_of(it, call.operand(at)));
            is_led.then(|| words.count())
        });
    let command = match verbs {
        Some(verbs) => {
            // `heroku run -a app rails …`, but `deno run -A main.ts`.
            let is_value = |at: usize, word: &Argument| {
                call.may_skip(at, word)
                    && !word.text.contains(['/', ':', '.'])
                    && call.separator != Some(at)
            };
            let mut operands = call.operands.iter().enumerate().skip(verbs);
            let (_, first) = operands.find(|(at, word)| !is_value(*at, word))?;
            &call.arguments[call.arguments.iter().position(|word| word == first)?..]
        }
        None if lists("fly flyctl", call.name) => {
            let mut flags = call.arguments.iter();
            flags.find(|word| lists("-C --command", &word.text))?;
            flags.as_slice().get(..1)?
        }
        None => return None,
    };
    // These hand their words to a shell, so the command may be one quoted word.
    let (first, rest) = command.split_first()?;
    let words = first.text.split_whitespace().map(|word| first.with(word));
    Some(words.chain(rest.iter().cloned()).collect())
}

fn java(call: &Call) -> Option<Spelling> {
    call.arguments.iter().enumerate().find_map(|(at, word)| {
        let name = plain_name(&word.text, System::Linux);
        let is_main = |known: &str| match known.split_once('*') {
            Some(_) => at > 0 && call.arguments[at - 1].text == "-jar" && is_word(known, &name),
            None => name.ends_with(known),
        };
        Some(reading(
            lookup(JAVA_TOOLS, is_main)?.into(),
            &call.arguments[at + 1..],
        ))
    })
}

fn tool_of(file: &Argument) -> String {
    let text = file.text.strip_prefix("npm:").unwrap_or(&file.text);
    let word = match package_of(text) {
        Some(package) => program_of(&file.with(package)),
        None if text.contains("node_modules") => file.clone(),
        None => without_version(&file.with(text)),
    };
    plain_name(&word.text, System::HOST)
}

/// The npm package whose program this file is. Its workers and helpers are not.
fn package_of(file: &str) -> Option<String> {
    let (_, inside) = file.rsplit_once("node_modules")?;
    let mut names = Vec::from_iter(inside.split(['/', '\\']).skip(1));
    // A shim in `.bin` starts `.bin/../prisma/build/index.js`.
    if names.starts_with(&[".bin", ".."]) {
        names.drain(..2);
    }
    let length = if names.first()?.starts_with('@') {
        2
    } else {
        1
    };
    let (package, path) = names
        .split_at_checked(length)
        .filter(|_| names[0] != ".bin")?;
    let stem = path.last()?.split(['.', '-']).next()?;
    let is_program = lists("bin cli index main run vc", stem)
        || package.iter().any(|name| name.starts_with(stem)) && !stem.is_empty()
        || path.contains(&"bin") && stem != "npx";
    is_program.then(|| package.join("/"))
}
