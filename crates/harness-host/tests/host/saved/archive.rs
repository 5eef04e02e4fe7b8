//! Export and import.

use super::*;

fn exported(project: &Project) -> Value {
    serde_json::from_str(&project.offline(&["export"]).exits(0).stdout).unwrap()
}

#[track_caller]
fn import(project: &Project, content: impl AsRef<[u8]>) {
    project.write("../chat.json", content);
    project.offline(&["import", "../chat.json"]).exits(0);
}

#[test]
fn an_import_goes_on_where_the_export_ended_and_changes_no_file() {
    let from = Project::new().speaking(Api::Messages);
    from.write("../shot.png", PNG);
    let script = script![write_call("a", "é").thinking("Hmm."), done()];
    from.run(script, &["--auto", "--image", "../shot.png"]).exits(0);
    let text = from.offline(&["export"]).exits(0).stdout;
    let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [text.clone().into_bytes(), format!("\u{feff}{text}\r\n").into_bytes(), utf16] {
        let to = Project::with(&[("a", "é")]).speaking(Api::Messages);
        import(&to, content);
        assert_eq!(exported(&to)["originalHistory"], exported(&from)["originalHistory"]);
        assert_has(to.run(script![done()], &["--continue"]).exits(0).requests[0].text(), &["Created a", "image/png"]);
        assert_has(to.offline(&["revert", "--yes"]).exits(0).stderr, &["nothing to revert"]);
        assert_eq!([from.read("a"), to.read("a")], ["é"; 2]);
    }
}

#[test]
fn the_original_history_has_what_compaction_and_rewinds_took_away() {
    let server = Server::start(script![write_call("a", "a"), Answer::text(&filler(2000))]);
    let project = Project::new();
    let mut editor = project.serve_unasked(&server);
    editor.call(
        "configure",
        project.configuration(&server, json!({"compaction.keepLastMessages": 2, "compaction.localFallback": true})),
    );
    editor.task("Write.");
    editor.undo(&last_task());
    editor.task("Set aside.");
    editor.undo(&rewind_to(editor.view.last("user")));
    ["Early.", "Middle.", "Late."].iter().for_each(|message| drop(editor.task(message)));
    editor.call_here("conversation/compact", json!({"locally": true}));
    editor.settle();

    let archive = exported(&project);
    assert_has(&archive["originalHistory"], &["Write.", "Set aside.", "Early.", "Late."]);
    assert_has(&archive["history"][0], &["summarised"]);
    assert_lacks(&archive["history"], &["Set aside."]);
    let other = Project::new();
    import(&other, archive.to_string());
    assert_eq!(exported(&other)["history"], archive["history"]);
}

#[test]
fn a_file_that_is_no_sound_export_is_refused_with_the_cause() {
    let project = Project::new();
    say(&project, "Hello.", &[]);
    let sound = exported(&project);
    let with = |field: &str, value: Value| {
        let mut archive = sound.clone();
        archive[field] = value;
        archive.to_string()
    };
    let cases = [
        (with("version", json!(2)), "newer format version 2"),
        (json!({"name": "lockfile", "version": 3}).to_string(), "not a Coding Harness chat export"),
        (sound.to_string()[..100].to_owned(), "not a chat export in JSON"),
        (with("log", json!([])), "no messages"),
        (with("log", json!([sound["log"][0], sound["log"][0]])), "repeated"),
        (with("log", json!([{"id": 1, "at": 1, "record": "unheard_of"}])), "unheard_of"),
        (with("images", json!({"0".repeat(64): "AAAA"})), "damaged"),
    ];
    for (content, cause) in cases {
        project.write("../chat.json", content);
        assert_has(project.offline(&["import", "../chat.json"]).exits(1).stderr, &["chat.json", cause]);
    }
    std::fs::File::create(project.root.join("../chat.json")).unwrap().set_len((512 << 20) + 1).unwrap();
    assert_has(project.offline(&["import", "../chat.json"]).exits(1).stderr, &["512 MiB"]);
    assert_has(project.offline(&["import", "."]).exits(1).stderr, &["not a regular file"]);
    assert_eq!(listed(&project, &[]).len(), 1);
}

#[test]
fn an_import_brings_no_checkpoint_and_no_mode() {
    let project = Project::new();
    project.run(script![write_call("a", "a"), done()], &["--auto"]).exits(0);
    let (mut archive, log) = (exported(&project), std::fs::read_to_string(project.saved_path("log.jsonl")).unwrap());
    archive["log"] = log.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    import(&project, archive.to_string());
    let id = listed(&project, &[])[0]["id"].take();
    assert_has(project.offline(&["revert", "--yes", "--resume", id.as_str().unwrap()]).exits(1).stderr, &["No task"]);
    assert_has(project.run(script![write_call("b", "b"), done()], &["--continue"]).results().concat(), &["rejected"]);
}

#[test]
fn no_export_holds_the_key_and_markdown_keeps_output_inside_its_fence() {
    let key = "sk-test-0123456789abcdefghijklmnop";
    let project = Project::with(&[("notes", &format!("```\n{key}\n"))]).env("HARNESS_API_KEY", key);
    let server = Server::start(script![read_call("notes"), done()]);
    project.output(&server, &["run", &format!("Is {key} in my notes?")]).exits(0);
    for file in ["../chat.json", "../chat.md"] {
        project.offline(&["export", file]).exits(0);
        assert_has(project.read(file), &["in my notes?"]);
        assert_lacks(project.read(file), &[key]);
    }
    assert_has(project.read("../chat.md"), &["## You\n", "**read_file** (Done)\n\n````\n", "\n````\n\nAll done."]);
    std::fs::write(project.root.join("precious.json"), "mine").unwrap();
    let precious = project.root.join("precious.json").display().to_string();
    assert_has(project.offline(&["export", &precious]).exits(1).stderr, &["exists", "--force"]);
    assert_eq!(std::fs::read_to_string(&precious).unwrap(), "mine");
    project.offline(&["export", "--force", &precious]).exits(0);
    assert_has(std::fs::read_to_string(&precious).unwrap(), &["coding-harness-chat"]);
    assert_has(project.offline(&["export", "."]).exits(1).stderr, &["not a plain file"]);
}

#[test]
fn withdrawing_a_message_that_was_summarised_keeps_the_summary() {
    let summary = json!({"before": 1, "text": "Short.", "local": true, "tokens_before": 9, "tokens_after": 1});
    let records = [
        json!({"task": {"text": "Go."}}),
        json!({"summary": summary}),
        json!("withdrawn"),
        json!({"collapse": {"before": 0}}),
    ];
    let log: Vec<_> =
        records.iter().zip(1..).map(|(record, id)| json!({"id": id, "at": 1, "record": record})).collect();
    let project = Project::new();
    import(
        &project,
        json!({"format": "coding-harness-chat", "version": 1, "title": "t", "log": log, "images": {}}).to_string(),
    );
    assert_has(&exported(&project)["history"][0], &["Short.", "Go."]);
}
