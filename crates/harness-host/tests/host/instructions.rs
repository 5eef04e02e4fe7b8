//! Which instruction files are found, in what order, and what of them is sent.

use crate::kit::*;

/// Each file holds a marker made of its own path.
fn marked(paths: &[&str]) -> Project {
    let project = Project::new();
    paths.iter().for_each(|path| project.write(path, format!("<<{path}>>\n")));
    project
}

/// The paths whose markers a text holds, in order.
fn markers(text: &str) -> Vec<&str> {
    text.split("<<").skip(1).filter_map(|rest| Some(rest.split_once(">>")?.0)).collect()
}

fn sent(project: &Project, settings: &[&str]) -> String {
    let flags: Vec<_> = settings.iter().flat_map(|setting| ["--set", setting]).collect();
    project.run(script![done()], &flags).exits(0).requests[0].text()
}

#[test]
fn known_names_and_instruction_folders_are_loaded_and_other_markdown_is_not() {
    let loaded = [
        ".cursorrules",
        "Agents.MD",
        "CLAUDE.md",
        "agent.md",
        ".github/copilot-instructions.md",
        ".vscode/agent.md",
        ".agents/review.md",
        ".agents/workflows/release.md",
        ".agent/test.md",
        ".github/instructions/go.md",
        ".vscode/instructions/ts.md",
        ".harness/rules/style.md",
        ".cursor/rules/api.mdc",
        "db.instructions.md",
    ];
    let ignored = [
        "README.md",
        ".github/PULL_REQUEST_TEMPLATE.md",
        ".agents/notes.txt",
        ".agents/skills/pdf/SKILL.md",
        ".agents/skills/pdf/reference.md",
        "pkg/AGENTS.md",
        "pkg/db.instructions.md",
    ];
    let project = marked(&[&loaded[..], &ignored].concat());
    let run = project.run(script![done()], &[]).exits(0);
    assert_eq!(markers(&run.requests[0].text()), loaded);
    assert_has(&run.stderr, &loaded);
    assert_lacks(sent(&project, &["agentFiles.cursorRules=false"]), &["<<.cursor"]);
    assert_lacks(sent(&project, &["agentFiles.enabled=false"]), &["<<"]);
}

#[test]
fn names_and_patterns_are_settings() {
    let project =
        marked(&["AGENTS.md", "RULES.txt", "docs/a.md", "docs/deep/b.md", "x/y/review.md", "node_modules/z/review.md"]);
    let text =
        sent(&project, &[r#"agentFiles.names=["rules.txt"]"#, r#"agentFiles.patterns=["docs/*.md", "**/review.md"]"#]);
    assert_eq!(markers(&text), ["RULES.txt", "docs/a.md", "x/y/review.md"]);
    assert_has(
        &project.run(script![done()], &["--set", r#"agentFiles.patterns=["a["]"#]).exits(1).stderr,
        &["agentFiles.patterns"],
    );
}

#[test]
fn the_order_is_the_users_file_then_the_root_outwards_then_extra_paths() {
    let user = "../user/.coding-harness/agent.md";
    let order = [user, "AGENTS.md", "z/AGENTS.md", "a/b/.agents/review.md", "../team.txt", "../user/mine.md"];
    let project = marked(&[&order[..], &["a/b/c/AGENTS.md", "vendor/AGENTS.md"]].concat());
    assert_eq!(markers(&sent(&project, &[])), ["AGENTS.md"]);
    let extra = r#"agentFiles.extraPaths=["../team.txt", "~/mine.md"]"#;
    let text = sent(&project, &["agentFiles.includeUser=true", "agentFiles.scanNested=true", extra]);
    assert_eq!(markers(&text), order);
    assert_has(
        &text,
        &["AGENTS.md (applies to the whole workspace)", "(applies to a/b/)", "explicit file outside the workspace"],
    );
    assert_has(sent(&project, &["agentFiles.scanNested=true", "agentFiles.maxDepth=3"]), &["<<a/b/c/AGENTS.md>>"]);
    assert_has(
        &project.run(script![done()], &["--set", r#"agentFiles.extraPaths=["gone.md"]"#]).exits(0).stderr,
        &["gone.md"],
    );
}

#[test]
fn every_folder_of_the_workspace_brings_its_files() {
    let project = marked(&["AGENTS.md", "../second/AGENTS.md"]);
    let text = project.run(script![done()], &["--dir", ".", "--dir", "../second"]).exits(0).requests[0].text();
    assert_eq!(markers(&text), ["AGENTS.md", "../second/AGENTS.md"]);
}

#[test]
fn a_nested_file_arrives_once_when_its_folder_is_first_touched() {
    let project = marked(&["pkg/AGENTS.md", "pkg/api/AGENTS.md", "other/AGENTS.md", "skills/pdf/AGENTS.md"]);
    ["pkg/api/a.txt", "skills/pdf/SKILL.md"].iter().for_each(|path| project.write(path, "plain"));
    let steps =
        script![read_call("pkg/api/a.txt"), read_call("pkg/api/a.txt"), read_call("skills/pdf/SKILL.md"), done()];
    let run = project.run(steps, &[]).exits(0);
    assert_lacks(run.requests[0].text(), &["<<"]);
    assert!(run.requests[1].extends(&run.requests[0]));
    assert_eq!(markers(&run.requests[3].text()), ["pkg/AGENTS.md", "pkg/api/AGENTS.md"]);
    assert_has(&run.stderr, &["Instructions: pkg/api/AGENTS.md"]);
}

#[test]
fn an_open_editor_brings_the_files_above_it_and_an_edit_applies_from_the_next_task() {
    let (project, server) = (marked(&["a/AGENTS.md", "a/b/c/agent.md", "z/AGENTS.md"]), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    let state = json!({"openFiles": [project.root.join("a/b/c/main.rs")], "unsavedFiles": []});
    editor.on("editor/state", move |_| state.clone());
    editor.task("One.");
    project.write("AGENTS.md", "<<added>>");
    editor.task("Two.");
    assert_eq!(markers(&server.requests()[0].text()), ["a/AGENTS.md", "a/b/c/agent.md"]);
    assert_eq!(markers(&server.requests()[1].text()), ["added", "a/AGENTS.md", "a/b/c/agent.md"]);
}

#[test]
fn the_same_content_is_sent_once_unless_it_applies_elsewhere() {
    let project = Project::with(&[
        ("AGENTS.md", "<<shared>>\n"),
        ("CLAUDE.md", "@AGENTS.md\n@docs/style.md\n"),
        ("agent.md", "<<shared>>\r\n"),
        ("docs/style.md", "<<imported>>\n@../CLAUDE.md\n"),
        ("a/AGENTS.md", "<<shared>>"),
        ("b/AGENTS.md", "<<nested>>"),
        ("c/AGENTS.md", "<<nested>>"),
        (".cursor/rules/go.mdc", "---\nglobs: *.go\n---\n<<rule>>"),
        (".cursor/rules/ts.mdc", "---\nglobs: *.ts\n---\n<<rule>>"),
    ]);
    let text = sent(&project, &["agentFiles.scanNested=true"]);
    assert_eq!(markers(&text), ["shared", "imported", "rule", "rule", "nested", "nested"]);
}

#[test]
fn front_matter_becomes_a_label_and_a_horizontal_rule_stays() {
    let project = Project::with(&[
        (
            ".github/instructions/a.md",
            "---\ndescription: Review checklist\napplyTo: \"**/*.ts\"\nowner: someone\n---\nCheck errors.\n",
        ),
        (
            ".cursor/rules/b.mdc",
            "---\ndescription: Rules: for the API\nglobs: *.tsx,src/**/*.css\nalwaysApply: false\n---\nUse hooks.\n",
        ),
        ("AGENTS.md", "---\nNote: read this first.\n---\nThen this.\n"),
    ]);
    let text = sent(&project, &[]);
    assert_has(
        &text,
        &[
            "Review checklist\napplyTo: **/*.ts\nCheck errors.",
            "Rules: for the API\nglobs: *.tsx,src/**/*.css\nUse hooks.",
        ],
    );
    assert_has(&text, &["---\nNote: read this first.\n---\nThen this."]);
    assert_lacks(&text, &["someone", "alwaysApply"]);
}

#[test]
fn encodings_and_line_endings_make_no_difference() {
    let clean = "---\ndescription: Révision\ntools:\n  - read\n---\n日本語で。\nSecond line.\n";
    let project = Project::new();
    let request_for = |content: &[u8]| {
        project.write("AGENTS.md", content);
        sent(&project, &["context.environment=false"])
    };
    let expected = request_for(clean.as_bytes());
    assert_has(&expected, &["Révision\n日本語で。\nSecond line."]);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for variant in [windows.as_bytes(), &utf16, clean.replace('\n', "\r").as_bytes(), format!("\n{clean}").as_bytes()] {
        assert_eq!(request_for(variant), expected);
    }
}

#[test]
fn a_long_file_is_cut_at_a_line_and_one_that_does_not_fit_is_skipped_with_notices() {
    let long = format!("First rule.\nSecond {}\n", "é".repeat(200));
    let project =
        Project::with(&[(".agents/a.md", &long), (".agents/b.md", &"b".repeat(90)), (".agents/c.md", "Small rule.")]);
    let run = project
        .run(script![done()], &["--set", "agentFiles.maxBytes=100", "--set", "agentFiles.maxTotalBytes=120"])
        .exits(0);
    assert_has(run.requests[0].text(), &["First rule.\n[The rest", "Small rule."]);
    assert_lacks(run.requests[0].text(), &["Second", "bbb"]);
    assert_has(&run.stderr, &["a.md (420 bytes) was cut short", "b.md (90 bytes) was skipped"]);
}

#[cfg(unix)]
#[test]
fn a_project_cannot_pull_in_a_file_from_outside_or_a_secret() {
    let project = marked(&["../private.md", "../notes/a.md", ".env", "docs/real.md"]);
    project.write("CLAUDE.md", "@../private.md\n");
    let links = [
        ("../private.md", "AGENTS.md"),
        ("../notes", ".agents"),
        (".env", "agent.md"),
        ("docs/real.md", ".cursorrules"),
    ];
    links.iter().for_each(|(target, link)| std::os::unix::fs::symlink(target, project.root.join(link)).unwrap());
    let run = project.run(script![done()], &[]).exits(0);
    assert_eq!(markers(&run.requests[0].text()), ["docs/real.md"]);
    assert_has(&run.stderr, &["AGENTS.md was not loaded", "outside the workspace", "secrets"]);
}

#[test]
fn a_pin_is_shared_by_editor_and_terminal_and_a_missing_one_stops_the_task() {
    let (project, server) = (marked(&["AGENTS.md", ".agents/review.md", "README.md"]), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    let review = editor.call("instructions/list", json!({}))["files"][1]["absolutePath"].clone();
    editor.call("instructions/pin", json!({"paths": [review]}));
    assert_eq!(editor.call("instructions/list", json!({}))["files"][0]["state"], "notPinned");
    assert_has(
        project.output(&server, &["context", "--pin", "README.md"]).exits(1).stderr,
        &["not an instruction file"],
    );
    let text = sent(&project, &[]);
    assert_eq!(markers(&text), [".agents/review.md"]);
    assert_has(text, &["on purpose"]);

    std::fs::remove_file(project.root.join(".agents/review.md")).unwrap();
    assert_has(&project.run(script![done()], &[]).exits(1).stderr, &["review.md is missing", "--unpin"]);
    assert_eq!(markers(&project.output(&server, &["context", "--unpin"]).exits(0).stdout), ["AGENTS.md"]);
}

#[test]
fn the_users_own_file_is_in_the_hosts_home() {
    let project = Project::with(&[("../user/.coding-harness/agent.md", "Usual words.")]);
    let home = project.root.with_file_name("moved");
    let project = project.env("HARNESS_HOME", &home);
    let sent = || project.run(script![done()], &["--set", "agentFiles.includeUser=true"]).requests[0].text();
    assert_lacks(sent(), &["Usual words."]);
    project.write("../moved/agent.md", "Moved words.");
    assert_has(sent(), &["Moved words."]);
}

#[cfg(unix)]
#[test]
fn a_link_out_that_the_user_lists_is_sent_without_a_warning() {
    let project = Project::with(&[("../shared.md", "Shared words.")]);
    std::os::unix::fs::symlink("../shared.md", project.root.join("AGENTS.md")).unwrap();
    let run = project.run(script![done()], &["--set", r#"agentFiles.extraPaths=["AGENTS.md"]"#]).exits(0);
    assert_has(&run.requests[0].body, &["Shared words."]);
    assert_lacks(&run.stderr, &["not loaded"]);
}
