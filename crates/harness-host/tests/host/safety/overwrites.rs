//! An overwrite needs the whole present content to have been seen.

use super::*;

const NOTES: &str = "first\n\n  second\nthird\n";

/// Whether an overwrite of `a` after these calls is applied.
fn overwrites_after(content: &str, calls: &[Call]) -> bool {
    let project = Project::with(&[("a", content), ("show.sh", "cat a")]);
    project.run(task_of(&[calls, &[write("a", "new\n")]].concat()), &["--auto"]).exits(0);
    project.read("a").contains("new")
}

fn lines(first: u32, last: u32) -> Call {
    ("read_file", json!({"path": "a", "start_line": first, "end_line": last}))
}

#[test]
fn any_way_of_seeing_all_of_it_counts() {
    for calls in [
        &[read("a")][..],
        &[lines(3, 4), lines(1, 2)],
        &[shell("cat a")],
        &[shell("cat -n a")],
        &[shell("sh show.sh")],
        &[shell("head -3 a"), lines(4, 4)],
        &[read("a"), replace("a", "first", "1st")],
        &[delete("a"), write("a", "mine\n"), replace("a", "mine", "own")],
        &[read("a"), shell("echo more >> a"), shell("sh show.sh")],
        &[write("a", "blind\n")],
        &[shell("cat > a <<EOF\nmine\nEOF")],
    ] {
        assert!(overwrites_after(NOTES, calls), "{calls:?}");
    }
    assert!(overwrites_after("", &[]));
    assert!(overwrites_after("\u{feff}one\r\ntwo\r\n", &[shell("cat a")]));
}

#[test]
fn instructions_and_an_approved_secret_file_count_too() {
    let project = Project::with(&[("AGENTS.md", NOTES), (".env", "TOKEN=hunter2\n")]);
    let calls = [write("AGENTS.md", "new\n"), shell("sh -c 'tee' < .env"), write(".env", "new\n")];
    project.run(task_of(&calls), &["--mode", "bypass"]).exits(0);
    assert_eq!([project.read("AGENTS.md"), project.read(".env")], ["new\n"; 2]);
}

#[test]
fn seeing_a_part_does_not() {
    for calls in [
        &[][..],
        &[lines(1, 3)],
        &[lines(1, 1), lines(4, 4)],
        &[shell("head -3 a")],
        &[shell("cat a > /dev/null")],
        &[search("first")],
        &[replace("a", "first", "1st")],
        &[("write_file", json!({"path": "a", "content": "more\n", "append": true}))],
    ] {
        assert!(!overwrites_after(NOTES, calls), "{calls:?}");
    }
    let long: String = (0..20_000).map(|number| format!("line {number}\n")).collect();
    assert!(!overwrites_after(&long, &[read("a"), shell("cat a"), write("a", "blind\n")]));
}

#[test]
fn a_result_that_the_model_has_not_been_sent_does_not_count() {
    for first in [read("a"), write("a", "blind\n")] {
        let project = Project::with(&[("a", NOTES)]);
        let both = Answer::call(first.0, first.1).and_call("write_file", write("a", "new\n").1);
        let run = project.run(vec![both.into(), Answer::text("Done.").into()], &["--auto"]).exits(0);
        assert_has(&run.results()[1], &["not seen", NOTES.trim_end()]);
        assert_eq!(project.read("a"), NOTES);
    }
}

#[test]
fn a_mention_counts_unless_it_was_cut() {
    for (content, is_written) in [(NOTES.to_owned(), true), (NOTES.repeat(9000), false)] {
        let project = Project::with(&[("a", &content)]);
        let (mut editor, _server) = project.editor_for(json!({"editPolicy": "auto"}), &[&[write("a", "new\n")]]);
        editor.task("Rewrite @a");
        assert_eq!(project.read("a") == "new\n", is_written);
    }
}

#[test]
fn the_users_edit_after_cat_is_noticed() {
    for edited in ["first\n", "first\n\n  second\nthird\nmine\n"] {
        let project = Project::with(&[("a", NOTES)]);
        let (mut editor, server) =
            project.editor_for(json!({"editPolicy": "auto"}), &[&[shell("cat a")], &[write("a", "new\n")]]);
        editor.task("Look.");
        project.write("a", edited);
        editor.task("Change it.");
        assert_has(&results(&server)[1], &["has changed", edited.trim_end()]);
        assert_eq!(project.read("a"), edited);
    }
}

#[test]
fn the_refusal_is_a_read() {
    let project = Project::with(&[(".env", "A=unseen\n"), ("denied", "unseen\n")]);
    project.write(RULES, rules(json!([{"effect": "deny", "tool": "read", "path": "denied"}])));
    let expected = [(write(".env", "x"), Fate::Asks), (write("denied", "x"), Fate::Refused)];
    assert_lacks(project.expect_fates(&["--mode", "accept_edits"], &expected).concat(), &["unseen"]);
}

#[test]
fn a_comment_cannot_stand_for_the_rest() {
    let project = Project::with(&[("a", NOTES)]);
    let run = project.run(task_of(&[read("a"), write("a", "1st\n// ... rest unchanged\n")]), &["--auto"]).exits(0);
    assert_has(&run.results()[1], &["Nothing was written", "// ... rest unchanged"]);
    assert_eq!(project.read("a"), NOTES);
}
