//! Every file that people write means the same however it was saved, or gets a message with its file, line and cause.

use crate::kit::*;
use crate::mcp::peer;

/// A kind of file. Its text says `café` on its third line, and on no earlier one.
struct Kind {
    /// From the workspace. `../Zoë` is the user's home folder.
    path: &'static str,
    text: String,
    /// Uses the file, and returns all that came of it and what was said beside.
    using: fn(&Project) -> (String, String),
    /// What comes of it only if it was understood.
    effects: &'static [&'static str],
    /// A piece of the text, a mistake in its place, and the line and the cause that the user is given.
    mistake: (&'static str, &'static str, usize, &'static str),
}

const USER_RULES: &str = "the user's rules, in the workspace's part of the host's state";

fn task(project: &Project, steps: Vec<Step>, flags: &[&str]) -> (String, String) {
    let run = project.run(steps, &[&["--auto"], flags].concat());
    let sent = run.requests.first().map(|first| format!("{:?}{}{:?}", first.tool_names(), first.text(), run.results()));
    let timeless = sent.iter().flat_map(|sent| sent.split_inclusive('\n')).filter(|line| !line.starts_with("Time: "));
    (timeless.collect(), run.stderr.clone())
}

fn chat(project: &Project) -> (String, String) {
    task(project, script![done()], &[])
}

fn write_menu(project: &Project) -> (String, String) {
    task(project, script![write_call("café/menu", "tea"), done()], &[])
}

fn ask_server(project: &Project) -> (String, String) {
    task(project, script![Answer::call("mcp_s_env", json!({"names": ["WHERE"]})), done()], &[])
}

fn kinds() -> Vec<Kind> {
    let instructions = |path| Kind {
        path,
        text: "---\ntools: [read]\ndescription: café\n---\nGreet the naïve.\n".to_owned(),
        using: chat,
        effects: &["description: café\nGreet the naïve.", r#"["read_file", "list_files", "update_todos""#],
        mistake: ("[read]", "[raed]", 2, "raed"),
    };
    let skill = |path| Kind {
        path,
        text: "---\nlicense: MIT\ndescription: café\n---\nGreet the naïve.\n".to_owned(),
        using: |project| task(project, script![Answer::call("load_skill", json!({"name": "menü"})), done()], &[]),
        effects: &["- menü: café\n", "Greet the naïve."],
        mistake: ("description", "descriptoin", 1, "`description`"),
    };
    let rules = |path| {
        Kind {
        path,
        text: "// Ours.\n{\"rules\": [\n{\"effect\": \"deny\", \"tool\": \"edit\", \"path\": \"café/**\", \"reason\": \"Fermé\"},\n]}\n".to_owned(),
        using: write_menu,
        effects: &["Fermé"],
        mistake: ("deny", "denied", 3, "denied"),
    }
    };
    let servers = |path, key: &str| Kind {
        path,
        text: format!(
            "// Ours.\n{{\"{key}\": {{\"s\": {{\"command\": \"node\",\n\"env\": {{\"WHERE\": \"café\"}},\n\"args\": [{}]}}}}}}\n",
            json!(peer("awkward-server.mjs"))
        ),
        using: ask_server,
        effects: &["WHERE=café"],
        mistake: ("\"args\":", "\"args\"", 4, "olon"),
    };
    vec![
        instructions("AGENTS.md"),
        instructions(".github/instructions/règles.instructions.md"),
        instructions(".cursor/rules/règles.mdc"),
        Kind {
            using: |project| task(project, script![done()], &["--set=agentFiles.includeUser=true"]),
            ..instructions("../Zoë/.coding-harness/agent.md")
        },
        skill(".harness/skills/menü/SKILL.md"),
        skill("../Zoë/.claude/skills/menü/SKILL.md"),
        rules(".harness/permissions.json"),
        rules(USER_RULES),
        servers(".vscode/mcp.json", "servers"),
        servers(".mcp.json", "mcpServers"),
        servers("mcp.json", "servers"),
        servers("../Zoë/.coding-harness/settings.json", "codingHarness.mcp.servers"),
        Kind {
            using: |project| {
                project.write("../Zoë/.coding-harness/settings.json", r#"{"mcp.configFiles": ["~/mëp.json"]}"#);
                ask_server(project)
            },
            ..servers("../Zoë/mëp.json", "mcpServers")
        },
        Kind {
            path: ".harness/hooks.json",
            text: "// Ours.\n{\"hooks\": {\"PreToolUse\": [{\"matcher\": \"Write\", \"hooks\": [\n{\"command\": \"node café.js\"},\n]}]}}\n".to_owned(),
            using: |project| {
                project.write("café.js", "console.error('Fermé'); process.exit(2)");
                write_menu(project)
            },
            effects: &["Fermé"],
            mistake: ("PreToolUse", "PreTool", 2, "PreTool"),
        },
        Kind {
            path: ".harness/agents/garçon.yaml",
            text: "kind: Harness\ntools: [read]\nname: café\ninstructions:\n  agent: |\n    Greet the naïve.\n".to_owned(),
            using: |project| {
                let (sent, said) = task(project, script![done()], &["--agent", "café"]);
                // A file that cannot be read goes by its own name.
                (sent, said + &task(project, script![done()], &["--agent", "garçon"]).1)
            },
            effects: &["the agent café\nGreet the naïve.\n", r#"["read_file", "list_files", "update_todos""#],
            mistake: ("tools", "tool", 2, "unknown field"),
        },
        Kind {
            path: "../Zoë/.coding-harness/settings.json",
            text: "// Mine.\n{\n\"agentFiles.extraPaths\": [\"~/café.md\"],\n}\n".to_owned(),
            using: |project| {
                project.write("../Zoë/café.md", "Greet the naïve.");
                chat(project)
            },
            effects: &["Greet the naïve."],
            mistake: ("[\"~", "[~", 3, "Unexpected"),
        },
        Kind {
            path: "../Zoë/réunion.json",
            text: "{\"format\": \"coding-harness-chat\", \"version\": 1, \"title\": \"t\", \"images\": {},\n\"log\": [\n{\"id\": 1, \"at\": 1, \"record\": {\"task\": {\"text\": \"café\"}}}\n]}\n".to_owned(),
            using: |project| {
                let said = project.offline(&["import", "../Zoë/réunion.json"]).stderr;
                (task(project, script![done()], &["--continue"]).0, said)
            },
            effects: &["café"],
            mistake: ("\"task\"", "\"tusk\"", 3, "tusk"),
        },
    ]
}

/// The workspace and the home folder have names that are not ASCII. Also returns the file's path.
fn project_for(kind: &Kind) -> (Project, String) {
    let mut project = Project::new();
    let user = project.root.with_file_name("Zoë");
    (project.root, project.home) = (project.root.with_file_name("prøjekt 日本"), user.join(".coding-harness"));
    project.write("README", "");
    let home = project.home.clone();
    let project = project.env("HOME", &user).env("USERPROFILE", &user).env("HARNESS_HOME", home);
    if kind.path != USER_RULES {
        return (project, kind.path.to_owned());
    }
    chat(&project);
    let path = project.saved_path("conversations").with_file_name("permissions.json").display().to_string();
    (project, path)
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn every_kind_of_file_means_the_same_however_it_was_saved() {
    for kind in kinds() {
        let (project, path) = project_for(&kind);
        let using = |bytes: &[u8]| {
            project.write(&path, bytes);
            (kind.using)(&project)
        };
        let (clean, said) = using(kind.text.as_bytes());
        assert!(kind.effects.iter().all(|effect| clean.contains(effect)), "{path}: {clean}\n{said}");
        let windows = format!("\u{feff}{}", kind.text.replace('\n', "\r\n"));
        let spaced = format!("\n  \n{}", kind.text.replace('\n', "\n\n"));
        let variants = [
            ("a BOM and CRLF", windows.clone().into_bytes()),
            ("blank lines", spaced.into_bytes()),
            ("no last line break", kind.text.trim_end().into()),
            ("UTF-16", utf16(&windows, u16::to_le_bytes)),
            ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
        ];
        for (variant, bytes) in variants {
            let (result, said) = using(&bytes);
            assert_eq!(result, clean, "{path} with {variant}: {said}");
        }
    }
}

#[test]
fn a_file_that_would_be_misread_is_named_with_the_line_and_the_cause() {
    for kind in kinds() {
        let (project, path) = project_for(&kind);
        let is_told = |bytes: &[u8], line: usize, cause: &str| {
            project.write(&path, bytes);
            let name = path.rsplit(['/', '\\']).next().unwrap();
            assert_has((kind.using)(&project).1, &[&format!("{name}:{line}: "), cause]);
        };
        // This is how `Set-Content` saves a file in Windows PowerShell.
        is_told(&encoding_rs::WINDOWS_1252.encode(&kind.text).0, 3, "not in UTF-8");
        is_told(&utf16(&kind.text, u16::to_le_bytes), 1, "Save it as UTF-8");
        let (piece, mistake, line, cause) = kind.mistake;
        let windows = format!("\u{feff}{}", kind.text.replacen(piece, mistake, 1).replace('\n', "\r\n"));
        is_told(&utf16(&windows, u16::to_le_bytes), line, cause);
    }
}

#[test]
fn a_wrong_mcp_file_is_named_where_the_user_looks_for_its_servers() {
    let (project, server) = (Project::with(&[("mcp.json", "\n{servers: {}}")]), Server::start(script![done()]));
    assert_has(project.output(&server, &["trust"]).exits(0).stderr, &["mcp.json:2"]);
    assert_has(project.output(&server, &["doctor"]).exits(0).stdout, &["mcp.json:2"]);
}
