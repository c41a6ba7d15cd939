//! What `setup` writes, keeps and takes out again.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use super::stand_in::{AGENTS, settings_file};
use crate::world::{Finish, GOFENCE, World, text};

const USERS: &str = r#"{
    // The model comes first.
    "model": "é\u00e9",
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "my hook claude" }] } /* mine */
        ],
        "BeforeTool": [
            { "hooks": [{ "type": "command", "command": "gofence policy describe" }] }
        ]
    },
    "env": {
        "A": "1"
    },
    "big": 12345678901234567890.50
}
"#;

/// Whether all of `old` is still there, in its order.
fn keeps(new: &str, old: &str) -> bool {
    let mut rest = new.chars();
    old.chars().all(|wanted| rest.any(|it| it == wanted))
}

#[test]
fn settings_keep_their_text_and_get_it_back() {
    let saved_forms = [
        USERS.to_owned(),
        USERS.replace('\n', "\r\n"),
        USERS.replace("    ", "\t"),
        format!("\u{feff}{}", USERS.trim_end()),
        "{\n  \"theme\": \"dark\"\n}\n".into(),
        "{}\n".into(),
    ];
    for (agent, old) in AGENTS
        .iter()
        .flat_map(|it| saved_forms.iter().map(move |old| (it, old)))
    {
        let (world, file) = (World::new(), format!("home/{}", settings_file(agent)));
        let path = world.write(&file, old);
        world.run(&["setup", agent]).exits(0).prints(text(&path));
        let new = world.read(&file);
        assert!(
            new.contains(&format!("gofence hook {agent}")) && keeps(&new, old),
            "{new}"
        );
        assert_eq!(
            new.matches('\n').count() == new.matches("\r\n").count(),
            old.contains('\r')
        );

        let installed = world.snapshot("home");
        world
            .run(&["setup", agent])
            .exits(0)
            .prints("already set up");
        assert_eq!(world.snapshot("home"), installed);

        world.run(&["setup", agent, "--policy", "develop"]).exits(0);
        let changed = world.read(&file).replace(" --policy develop", "");
        assert_eq!(changed, new);

        world.run(&["setup", agent, "--remove"]).exits(0);
        assert_eq!(&world.read(&file), old);
        let left = world
            .snapshot("home")
            .into_keys()
            .filter(|it| it.is_file() && *it != path);
        assert!(
            !left
                .map(fs::read_to_string)
                .any(|it| it.unwrap().contains("gofence"))
        );
    }
}

#[test]
fn removing_what_is_not_there_makes_nothing() {
    let world = World::new();
    let before = world.snapshot("");
    for agent in AGENTS {
        world
            .run(&["setup", agent, "--remove"])
            .exits(0)
            .prints("no hook");
        world
            .run(&["setup", agent, "--remove", "--project"])
            .exits(0);
    }
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn a_file_that_cannot_be_understood_is_left_alone() {
    let utf16: Vec<_> = "\u{feff}{}"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for (content, cause) in [
        (&b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "line 2"),
        (b"{\"a\": 1,}", "not JSON"),
        (b"{\"hooks\": {", "not JSON"),
        (b"[]", "no JSON object"),
        (b"{\"hooks\": []}", "hooks is no object"),
        (
            b"{\"hooks\": {\"PreToolUse\": {}, \"BeforeTool\": 1}}",
            "is no list",
        ),
        (b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (&utf16, "UTF-8"),
    ] {
        for agent in AGENTS {
            let world = World::new();
            let file = world.write(&format!("home/{}", settings_file(agent)), content);
            let before = world.snapshot("");
            world
                .run(&["setup", agent])
                .exits(125)
                .says(text(&file))
                .says(cause);
            assert_eq!(world.snapshot(""), before);
        }
    }
}

#[test]
fn a_bad_policy_or_a_bad_second_file_installs_nothing() {
    let world = World::new();
    world.write("home/.codex/config.toml", "model = \n");
    let before = world.snapshot("");
    world
        .run(&["setup", "codex"])
        .exits(125)
        .says("config.toml");
    for agent in ["claude", "cpe"] {
        world
            .run(&["setup", agent, "--policy", "agnet"])
            .exits(125)
            .says("`agent`");
    }
    world
        .run(&["setup", "cursor"])
        .exits(125)
        .says("claude, codex, gemini, cpe");
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn a_linked_file_is_replaced_whole_behind_its_link() {
    let world = World::new();
    let file = world.write("home/dotfiles/gemini.json", "");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let link = world.home.join(".gemini/settings.json");
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&file, &link).unwrap();
    let held_by_a_reader = fs::File::open(&file).unwrap();
    world.run(&["setup", "gemini"]).exits(0);
    assert!(
        link.is_symlink()
            && world
                .read("home/dotfiles/gemini.json")
                .contains("BeforeTool")
    );
    assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);
    assert_eq!(held_by_a_reader.metadata().unwrap().len(), 0);

    fs::set_permissions(&file, fs::Permissions::from_mode(0o440)).unwrap();
    world
        .run(&["setup", "gemini", "--remove"])
        .exits(125)
        .says("read-only");
    assert!(world.home.join(".gemini/policies/gofence.toml").exists());
}

#[test]
fn an_agents_variable_moves_its_folder() {
    let world = World::new();
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ] {
        let mut setup = world.gofence(&["setup", agent]);
        setup.env(variable, &world.outside).done().exits(0);
        assert!(world.outside.join(file).exists());
        assert!(!world.home.join(format!(".{agent}")).exists());
    }
}

#[test]
fn a_projects_shared_settings_name_nothing_of_this_machine() {
    let world = World::new();
    for agent in AGENTS {
        let mut setup = world.gofence(&["setup", agent, "--project"]);
        setup
            .env("PATH", Path::new(GOFENCE).parent().unwrap())
            .done()
            .exits(0);
        let shared = world.read(&format!("work/{}", settings_file(agent)));
        assert!(
            shared.contains("\"gofence hook ") && !shared.contains('/'),
            "{shared}"
        );
        assert!(!world.home.join(settings_file(agent)).exists());
    }
    assert!(
        world
            .read("work/.claude/settings.local.json")
            .contains("gofence-shell")
    );
    world
        .run(&["setup", "claude", "--project", "--remove"])
        .exits(0);
    assert!(
        !world
            .read("work/.claude/settings.local.json")
            .contains("gofence")
    );
}

#[test]
fn a_shell_prefix_of_the_users_stays() {
    let (world, own) = (
        World::new(),
        "{\"env\": {\"CLAUDE_CODE_SHELL_PREFIX\": \"/bin/logger\"}}",
    );
    let mut exported = world.gofence(&["setup", "claude"]);
    exported
        .env("CLAUDE_CODE_SHELL_PREFIX", "/bin/logger")
        .done()
        .prints("rewrites each command");
    world.write("home/.claude/settings.json", own);
    for flags in [&[][..], &["--project"]] {
        let setup = world.run(&[&["setup", "claude"], flags].concat());
        setup.exits(0).prints("rewrites each command");
    }
    assert!(
        !world
            .read("work/.claude/settings.local.json")
            .contains("PREFIX")
    );
    world.run(&["setup", "claude", "--remove"]).exits(0);
    assert!(
        world
            .read("home/.claude/settings.json")
            .contains("/bin/logger")
    );
}

#[test]
fn codexs_config_keeps_its_text_and_gets_it_back() {
    let users = "# Mine\nmodel = 'm' # a comment\n\n[sandbox_workspace_write]\nwritable_roots = [\"/data\"]\n\n\
                 [hooks.state.\"/other/hooks.json:pre_tool_use:0:0\"]\ntrusted_hash = \"sha256:0\"\n\n[tui]\n\n[features]\nx = true\n";
    for old in [
        users.to_owned(),
        users.replace('\n', "\r\n"),
        format!("\u{feff}{users}"),
        "model = \"m\"\n".into(),
    ] {
        let world = World::new();
        world.write("home/.codex/config.toml", &old);
        world.run(&["setup", "codex"]).exits(0).prints("/hooks");
        world.run(&["setup", "codex", "--project"]).exits(0);
        let new = world.read("home/.codex/config.toml");
        assert!(keeps(&new, &old), "{new}");
        // The project's hook still needs the store.
        world.run(&["setup", "codex", "--remove"]).exits(0);
        assert_eq!(
            world
                .read("home/.codex/config.toml")
                .matches("state/gofence")
                .count(),
            1
        );
        world
            .run(&["setup", "codex", "--project", "--remove"])
            .exits(0);
        assert_eq!(world.read("home/.codex/config.toml"), old);
    }
}

#[test]
fn the_users_later_hooks_keep_the_places_by_which_codex_trusts_them() {
    let (world, file) = (World::new(), "home/.codex/hooks.json");
    world.run(&["setup", "codex"]).exits(0);
    let mut hooks: serde_json::Value = serde_json::from_str(&world.read(file)).unwrap();
    let own = serde_json::json!({"hooks": [{"type": "command", "command": "mine"}]});
    hooks["hooks"]["PreToolUse"]
        .as_array_mut()
        .unwrap()
        .push(own.clone());
    world.write(file, hooks.to_string());
    for flags in [["--policy", "develop"], ["--remove", "--"]] {
        world
            .run(&[&["setup", "codex"][..], &flags].concat())
            .exits(0);
        let hooks: serde_json::Value = serde_json::from_str(&world.read(file)).unwrap();
        assert_eq!(hooks["hooks"]["PreToolUse"][1], own);
    }
    assert!(!world.read(file).contains("gofence"));
}

#[test]
fn a_model_cannot_take_the_hook_out() {
    for agent in AGENTS {
        let mut agent = super::stand_in::StandIn::new(agent, &[]);
        let folder = format!("home/.{}", agent.agent);
        let before = agent.world.snapshot(&folder);
        let command = format!("gofence setup {} --remove", agent.agent);
        assert!(!agent.shell(&command).is_ok_and(|done| done.code == 0));
        assert_eq!(agent.world.snapshot(&folder), before);
    }
}
