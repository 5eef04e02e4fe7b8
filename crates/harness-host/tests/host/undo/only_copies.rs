//! A revert never removes all that is left of something.

use super::*;

const LARGE: &str = "seq 99 >data.csv; truncate -s 17M data.csv";

#[test]
fn what_a_step_made_stays_when_what_it_removed_cannot_be_restored() {
    // No word of these lines names the large file, so it is not captured.
    let cases: [(&[&str], &str); 4] = [
        (&["gzip -1 $(echo data).csv", "echo other >$(echo data).csv"], "data.csv data.csv.gz"),
        (&["gzip -1 $(echo data).csv"], "data.csv.gz"),
        (&["gzip -k $(echo data).csv", "rm $(echo data).csv", "mkdir d; mv *.gz d"], "d/data.csv.gz"),
        (&["head -n 9 $(echo data).csv >first; : >$(echo data).csv"], "data.csv first"),
    ];
    for (lines, left) in cases {
        let project = after_commands(LARGE, lines);
        let preview = project.offline(&["revert", "--yes"]).exits(3).stdout;
        assert_has(preview, &["held back", "all that is left of data.csv, which cannot be restored"]);
        assert_eq!(names(&project), left, "{lines:?}");
    }
}

#[test]
fn a_loss_holds_back_no_file_tool_or_later_command_and_a_log_that_grew_is_no_loss() {
    let project = after_commands(LARGE, &["echo more >>$(echo data).csv; echo made >made"]);
    project.offline(&["revert", "--yes"]).exits(0);
    project
        .run(
            script![write_call("new", "new"), command("rm $(echo data).csv"), command("echo 1 >later"), done()],
            &["--auto"],
        )
        .exits(0);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(names(&project), "");
}

#[test]
fn what_came_from_outside_stays_unless_the_task_put_it_there() {
    for target in ["new", "a"] {
        let project = after_commands("echo old >a; seq 9 >../download", &[&format!("mv ../download {target}")]);
        project.offline(&["revert", "--yes"]);
        assert_eq!(project.read(target), sh(&project, "seq 9"));
    }
    let project = after_commands("echo old >a", &["sleep 0.05; seq 9 >../scratch", "mv ../scratch a"]);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(project.read("a"), "old\n");
}

#[test]
fn an_archive_that_existed_stays_too() {
    let lines = ["tar czf b.tgz $(echo data).csv", "rm $(echo data).csv"];
    let project = after_commands(&format!("{LARGE}; echo old | gzip >b.tgz"), &lines);
    assert_has(project.offline(&["revert", "--yes"]).exits(3).stdout, &["held back    b.tgz"]);
}

#[test]
fn scratch_data_and_a_rebuilt_file_hold_back_no_edit() {
    let rebuild = "echo new >a; truncate -s 17M t; mv t $(echo data).csv";
    let project = after_commands(&format!("{LARGE}; echo old >a"), &[rebuild, "echo 1 >b", "git init t", "rm -rf t"]);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!([names(&project), project.read("a")], ["a data.csv", "old\n"]);
}

#[test]
fn a_packed_repository_stays() {
    let project = after_commands("git init -q old", &["tar czf old.tgz old && rm -rf old"]);
    project.offline(&["revert", "--yes"]).exits(3);
    assert_eq!(names(&project), "old.tgz");
}

#[test]
fn a_partial_revert_keeps_what_a_removed_file_went_into() {
    let setup = "mkdir d; seq 20 >d/a; seq 100 120 >b";
    for (line, file) in [
        ("tar czf pack.tgz d; rm -r d", "pack.tgz"),
        ("base64 b >b.txt; rm b", "b.txt"),
        ("cat d/a >>b; rm d/a", "b"),
        ("mv d/a b", "b"),
    ] {
        let project = after_commands(setup, &[line]);
        let content = std::fs::read(project.root.join(file)).unwrap();
        assert_has(project.offline(&["revert", "--yes", "--file", file]).exits(3).stdout, &["which is not restored"]);
        assert_eq!(std::fs::read(project.root.join(file)).unwrap(), content, "{line}");
        project.offline(&["revert", "--yes"]).exits(0);
        assert_eq!(names(&project), "b d/a", "{line}");
    }
    let project = after_commands(setup, &["rm b; echo unrelated >c"]);
    project.offline(&["revert", "--yes", "--keep", "b"]).exits(0);
    assert_eq!(names(&project), "d/a");
}

#[test]
fn a_rename_with_an_edit_goes_back_whole_and_carries_later_edits_to_the_old_name() {
    let by_tools = script![
        write_call("new", &with_line(LINES, "3", "three")),
        Answer::call("delete_file", json!({"path": "old"}))
    ];
    let scripts = [
        script![command("mv old new && sed -i.bak s/^3/three/ new && rm new.bak")],
        script![command("mv old between"), edit("between", "3", "three"), command("mv between new")],
        by_tools,
    ];
    for (script, flags) in scripts.iter().flat_map(|script| [&[][..], &["--file", "new"]].map(|flags| (script, flags)))
    {
        let project = Project::with(&[("old", LINES)]);
        project.run([script.clone(), script![done()]].concat(), &["--auto"]).exits(0);
        project.write("new", with_line(&project.read("new"), "12", "mine"));
        let after = tree(&project.root);
        project.offline(&[&["revert", "--yes"], flags].concat()).exits(0);
        assert_eq!([names(&project), project.read("old")], ["old", &with_line(LINES, "12", "mine")]);
        project.offline(&["revert", "--yes", "--undo"]).exits(0);
        assert_eq!(tree(&project.root), after);
    }
}

#[test]
fn keeping_the_old_name_away_keeps_the_new_one() {
    let project = after_commands("seq 20 >old", &["mv old new; echo 21 >>new"]);
    assert_has(project.offline(&["revert", "--yes", "--keep", "old"]).exits(3).stdout, &["held back    new"]);
    assert_eq!(names(&project), "new");
}
