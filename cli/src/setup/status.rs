//! Whether an agent's hook is installed, and whether the agent will call it in the current folder.

use std::env;
use std::path::Path;

use super::settings::{Settings, events, matcher};
use crate::agents::Agent;
use crate::hook::{self, Hook};
use crate::outcome::shown;

pub struct Installed<'a> {
    pub settings: &'a Settings,
    /// `None` for the user's own settings.
    pub project: Option<&'a Path>,
    pub here: &'a Path,
}

impl Installed<'_> {
    /// Advice that installs the same hook anew.
    pub fn again(&self, agent: &'static dyn Agent) -> String {
        let handlers = self.settings.handlers(agent.facts());
        let arguments = hook::arguments(Hook {
            agent,
            policy: handlers.first().and_then(|it| it.policy()),
            is_projects: self.project.is_some(),
        });
        let place = self.project.map(|it| format!(" in {}", shown(it)));
        format!(
            "Run `gofence setup {arguments}` again{}",
            place.unwrap_or_default()
        )
    }

    /// Gives the policy's name, or else what is in the way. It runs nothing: the settings may be a stranger's.
    pub fn check(&self, agent: &'static dyn Agent) -> Result<String, String> {
        let (facts, handlers) = (agent.facts(), self.settings.handlers(agent.facts()));
        let again = self.again(agent);
        let mut policy = None;
        for event in events(facts) {
            let mut of_event = handlers.iter().filter(|it| it.event == event);
            let handler = of_event.find(|it| it.matcher == matcher(facts, event));
            let handler = handler.ok_or(format!("{event} leaves out some tools. {again}"))?;
            let program = Path::new(&handler.words[0]);
            if which::which(program).is_err() {
                let gone = shown(program);
                return Err(format!(
                    "there is no {gone}, so every call is refused. {again}"
                ));
            }
            policy = handler.policy();
        }
        if let Some(obstacle) = agent.obstacle(self) {
            return Err(obstacle);
        }
        match gofence_policy_file::load_for_hook(policy, &[]) {
            Ok(loaded) if loaded.policy.disabled => {
                Err(format!("{} has enabled: false", loaded.source))
            }
            Ok(loaded) => Ok(loaded.source),
            Err(error) => Err(format!("every call is refused: {error}")),
        }
    }
}

/// For `doctor`. The error is a hook that is installed and does not work.
pub fn status(agent: &'static dyn Agent) -> Result<String, String> {
    let (facts, here) = (agent.facts(), env::current_dir().unwrap_or_default());
    let users = facts.users_folder();
    let mut places = vec![(users.clone(), None)];
    let is_users = |folder: &Path| Some(folder.join(facts.folder)) == users;
    let has_settings = |folder: &&Path| folder.join(facts.folder).join(facts.settings).exists();
    let project = here
        .ancestors()
        .take_while(|it| !is_users(it))
        .find(has_settings);
    places.extend(project.map(|it| (Some(it.join(facts.folder)), Some(it))));
    let (mut lines, mut is_live, mut is_broken) = (Vec::new(), false, false);
    for (folder, project) in places {
        let Some(folder) = folder else { continue };
        let settings = match Settings::read(&folder.join(facts.settings)) {
            Ok(settings) if settings.handlers(facts).is_empty() => continue,
            Ok(settings) => settings,
            Err(error) => {
                lines.push(format!("not installed: {error:#}"));
                continue;
            }
        };
        let installed = Installed {
            settings: &settings,
            project,
            here: &here,
        };
        let (file, checked) = (shown(settings.path()), installed.check(agent));
        (is_live, is_broken) = (is_live || checked.is_ok(), is_broken || checked.is_err());
        lines.push(match checked {
            Ok(policy) => format!("installed in {file}, and live, under {policy}"),
            Err(why) => format!("installed in {file}, but NOT LIVE: {why}"),
        });
    }
    if is_live {
        let last = hook::last_call(facts.name).and_then(|it| jiff::Timestamp::try_from(it).ok());
        lines.push(match last {
            Some(time) => format!("last called at {time:.0}"),
            None => format!("{} has not called it yet", facts.title),
        });
    }
    match lines.join("\n") {
        text if text.is_empty() => Ok(format!("not installed (gofence setup {})", facts.name)),
        text if is_broken && !is_live => Err(text),
        text => Ok(text),
    }
}
