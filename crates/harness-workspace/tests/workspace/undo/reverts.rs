use harness_workspace::checkpoint::{Change, Hash, MergeSides, PathState};

use super::Tracked;
use crate::project::{assert_refused, utf16};

const SAMPLE: &str = "mkdir -p d/e ro; seq 9 >f; echo 1 >d/e/g; printf '\\0\\377' >bin; ln -s f link; ln -s d way
                      echo 1 >ro/f; chmod 444 ro/f; chmod 555 ro";

#[test]
fn each_kind_of_step_is_reverted_exactly_and_so_is_the_revert() {
    for script in [
        "rm -r d bin link",
        "mv d moved; mv f F",
        "mv f t; mv bin f; mv t bin",
        "rm f; mkdir -p f/in; echo 1 >f/in/x",
        "rm -r d; echo 1 >d",
        "rm -r d; ln -s ro d",
        "rm way; mkdir -p way/e; echo 2 >way/e/g",
        "rm link; echo 1 >link; ln -sf /nowhere f",
        "chmod 4755 f; chmod 500 d/e",
        "chmod -R u+w ro; rm -r ro",
        "chmod u+w ro ro/f; echo 2 >ro/f; echo 3 >ro/new; chmod a-w ro ro/f",
        "ln -f f bin",
        "ln f twin; echo more >>f",
        ": >f; echo 1 >'a b\n*'",
    ] {
        let project = Tracked::new(SAMPLE);
        let before = project.tree();
        let steps = [project.step(script)];
        let after = project.tree();
        let revert = project.apply(&project.plan(&steps));
        assert_eq!(project.tree(), before, "{script}");
        assert!(project.plan(&steps).entries.iter().all(|entry| !entry.is_change()), "{script}");
        project.revert(&[revert]);
        assert_eq!(project.tree(), after, "{script}");
        project.sh("chmod -R u+w .");
    }
}

#[test]
fn the_users_lines_survive_in_any_encoding() {
    let encoders: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.replace('\n', "\r").into(),
        |text| utf16(&format!("\u{feff}{text}"), false),
        |text| text.chars().map(|character| character as u8 | u8::from(character > 'z') << 7).collect(),
    ];
    for encode in encoders {
        let project = Tracked::new("");
        let write = |words: &str| drop(project.write("f", encode(&words.replace(' ', "\n"))));
        write("a b \u{a0a} d e f g");
        let first = project.track(|| write("agent b \u{a0a} d e f g"));
        write("agent b \u{a0a} mine d e f g");
        let second = project.track(|| write("agent b \u{a0a} mine d agent f g"));
        write("agent b \u{a0a} mine d agent f too");
        assert_eq!(project.revert(&[first, second]), "f Merge");
        assert_eq!(std::fs::read(project.root.join("f")).unwrap(), encode("a\nb\n\u{a0a}\nmine\nd\ne\nf\ntoo"));
    }
}

#[test]
fn a_conflict_leaves_the_users_work_as_it_is() {
    for (agent, user, outcomes) in [
        ("seq 0 9 >f", "echo mine >f", "f Conflict"),
        ("echo 1 >new", "echo mine >>new", "new Conflict"),
        ("rm f", "echo mine >f", "f Conflict"),
        ("echo 10 >>f", "rm f", "f Conflict"),
        ("printf '\\0\\n\\n' >>bin", "echo mine >>bin", "bin Conflict"),
        ("mkdir -p new/in", "echo mine >new/in/f", "new Conflict, new/in Conflict"),
        ("rm d/e/g", "rm -r d; mkdir -p ../out/e; ln -s ../out d", "d/e/g Conflict"),
        ("rm -r d", "echo mine >d", "d Conflict, d/e Conflict, d/e/g Conflict"),
        ("echo 2 >d/e/g", "mv d ../out; ln -s ../out d", "d/e/g Conflict"),
        ("mv f moved", "echo mine >f", "f Conflict, moved HeldBack"),
        ("mv f moved; echo 0 >>moved", "mkdir f", "f Conflict, moved HeldBack"),
        ("echo 1 >new", "rm new", "new AlreadyReverted"),
    ] {
        let project = Tracked::new(SAMPLE);
        let step = project.step(agent);
        project.sh(&format!("chmod u+w ro; {user}"));
        let tree = project.tree();
        assert_eq!(project.revert(&[step]), outcomes, "{agent}");
        assert_eq!(project.tree(), tree, "{agent}");
    }
}

#[test]
fn what_the_user_made_between_steps_comes_back() {
    for removal in ["rm -r d", "rm d/*", "rm -r d; echo x >d"] {
        let project = Tracked::new("");
        let first = project.step("mkdir d; echo agent | tee d/edited d/plain");
        project.sh("echo mine | tee d/own >>d/edited");
        project.revert(&[first, project.step(removal)]);
        assert_eq!([project.read("d/own"), project.read("d/edited")], ["mine\n", "agent\nmine\n"], "{removal}");
        assert!(!project.root.join("d/plain").exists());
    }
}

#[test]
fn modes_and_content_merge_apart() {
    let project = Tracked::new("echo 1 | tee a b; chmod 644 a b");
    let step = project.step("chmod 755 a; echo 2 >b");
    project.sh("echo mine >a; chmod 600 b");
    assert_eq!(project.revert(&[step]), "a Merge, b Merge");
    let states: Vec<_> = project.tree().into_values().collect();
    assert_eq!(states, [(0o100_644, b"mine\n".into()), (0o100_600, b"1\n".into())]);
}

#[test]
fn a_moved_thing_that_was_not_captured_is_never_lost() {
    for (script, survivor) in [
        ("mv big moved", "moved"),
        ("mv big small", "small"),
        ("mkdir d; mv big d", "d/big"),
        ("mv node_modules libs", "libs/pkg/f"),
        #[cfg(target_os = "linux")]
        ("mv node_modules/pkg .", "pkg/f"),
        #[cfg(target_os = "linux")]
        ("mv ../outside .", "outside"),
    ] {
        let project = Tracked::new(
            "seq 9999 >big; mkdir -p node_modules/pkg; echo 1 | tee small node_modules/pkg/f ../outside; sleep 0.1",
        );
        let step = project.step(script);
        let content = project.read(survivor);
        let left = project.revert(&[step]).replace("HeldBack", "NotCaptured");
        assert!(left.contains(&format!("{survivor} NotCaptured")), "{script}");
        assert_eq!(project.read(survivor), content);
    }
}

#[test]
fn a_lost_copy_fails_that_path_alone() {
    let project = Tracked::new("echo a >a; echo b >b; echo c >c");
    let step = project.step("echo new | tee a b c");
    let [a, b] =
        [b"a\n", b"b\n"].map(|content| Hash::of(content).to_string()).map(|hex| format!("{}/{}", &hex[..2], &hex[2..]));
    project.sh(&format!("rm ../blobs/{a}; echo x >../blobs/{b}"));
    assert_eq!(project.revert(&[step]), "a Failed, b Failed");
    assert_eq!(["a", "b", "c"].map(|path| project.read(path)), ["new\n", "new\n", "c\n"]);
}

#[test]
fn only_what_was_shown_is_applied() {
    let project = Tracked::new("mkdir d; echo 1 | tee a b d/f");
    let steps = [project.step("echo 2 | tee a b d/f")];
    let plan = project.plan(&steps);
    assert_eq!(plan.fingerprint(), project.plan(&steps).fingerprint());
    let sides = [plan.current_bytes(&plan.entries[0]), plan.resulting_bytes(&plan.entries[0])];
    assert_eq!(sides.map(|side| side.unwrap().unwrap()), [b"2\n", b"1\n"]);
    project.sh("echo mine >a; mv d ../out; ln -s ../out d");
    assert_ne!(plan.fingerprint(), project.plan(&steps).fingerprint());
    let (done, failures) = plan.apply();
    assert_eq!((project.describe(&done).as_str(), failures.len()), ("b File>File", 2));
    assert_eq!(["a", "b", "../out/f"].map(|path| project.read(path)), ["mine\n", "1\n", "2\n"]);
}

#[test]
fn a_held_back_file_keeps_its_folder_and_offers_a_merge() {
    let project = Tracked::new("echo 1 >f");
    let mut plan = project.plan(&[project.step("mkdir d; touch d/open d/other; echo 2 >f")]);
    let shown = plan.fingerprint();
    let is_unsaved = |path: &std::path::Path| path.ends_with("d/open") || path.ends_with("f");
    let outcome = harness_workspace::checkpoint::RevertOutcome::Conflict { reason: "it has unsaved text".into() };
    plan.hold_back(|entry| is_unsaved(&entry.path).then(|| outcome.clone()));
    assert_ne!(plan.fingerprint(), shown);
    assert_eq!(project.describe(&project.apply(&plan)), "d/other File>Absent");
    let sides = MergeSides { base: b"2\n".into(), ours: b"2\n".into(), theirs: b"1\n".into() };
    assert_eq!(plan.merge_sides(plan.entries.last().unwrap()).unwrap(), Some(sides));
}

#[test]
fn one_file_comes_back_with_its_folders() {
    let project = Tracked::new("mkdir -p d/e; echo 1 >d/e/f");
    let tree = project.tree();
    project.revert(&[project.step("rm -r d").split_off(2)]);
    assert_eq!(project.tree(), tree);
}

#[test]
fn one_hunk_is_reverted_around_later_edits() {
    let project = Tracked::new("seq 20 >f");
    let step = project.step("(echo top; seq 20; echo end) >f");
    project.write("f", project.read("f").replace("10", "mine"));
    project.apply(&project.workspace.plan_hunk_revert(&step[0], 1, &project.store).unwrap());
    let text = project.read("f");
    assert!(text.starts_with("top\n") && text.contains("mine") && text.ends_with("20\n"), "{text}");
    assert_refused(project.workspace.plan_hunk_revert(&step[0], 2, &project.store), "no such hunk");
}

#[test]
fn a_file_tools_write_through_a_hard_link_is_reverted_for_both_names() {
    let project = Tracked::new("echo 1 >a; ln a b");
    let write = project.workspace.plan(&project.path("a"), Some(b"1\n".into()), Some(b"2\n".into())).unwrap();
    let step = write.checkpoint(&project.store).unwrap();
    write.apply().unwrap();
    assert_eq!(project.revert(&[step]), "");
    assert_eq!(project.read("b"), "1\n");
}

#[test]
fn a_log_cannot_reach_outside_the_workspace_or_into_git() {
    let project = Tracked::new("mkdir .git; touch ../outside .git/HEAD");
    let made =
        |path| Change { path, before: PathState::Absent, after: PathState::File { hash: Hash::of(b""), mode: 0o644 } };
    let paths =
        [project.root.with_file_name("outside"), project.root.join("../outside"), project.root.join(".git/HEAD")];
    assert_eq!(project.apply(&project.plan(&[paths.clone().map(made).into()])), []);
    assert!(paths.iter().all(|path| path.exists()));
}
