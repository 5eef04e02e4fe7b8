//! Steps in PowerShell, and what is particular to Windows: names without case, read-only files and files in use.

use std::{fs, os::windows::fs::OpenOptionsExt, path::Path};

use harness_workspace::process::{Exit, Launch};

use super::{SMALL, Tracked};
use crate::{
    processes::run,
    project::{Project, names},
};

fn sample() -> Tracked {
    Tracked::of(Project::new(&[("f", "1\r\n2\r\n3\r\n"), ("d/e/g", "1"), ("日本 é", "\0\u{ff}")]), SMALL)
}

fn set_read_only(path: &Path, read_only: bool) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(read_only);
    fs::set_permissions(path, permissions).unwrap();
}

#[track_caller]
fn assert_reverts_both_ways(project: &Tracked, step: impl FnOnce(&Path)) {
    let before = project.tree();
    let steps = [project.track(|| step(&project.root))];
    let after = project.tree();
    assert_ne!(before, after);
    let revert = project.apply(&project.plan(&steps));
    assert_eq!(project.tree(), before);
    project.revert(&[revert]);
    assert_eq!(project.tree(), after);
}

#[test]
fn a_powershell_command_is_reverted_exactly_and_so_is_the_revert() {
    let line = "Move-Item d moved; Add-Content f more; Remove-Item '日本 é'; Set-Content d new";
    assert_reverts_both_ways(&sample(), |root| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (finished, _) = runtime.block_on(run(Launch::shell(line, root)));
        assert_eq!((finished.exit, &*finished.output), (Exit::Code(0), ""));
    });
}

#[test]
fn a_change_of_case_is_reverted() {
    for (from, to) in [("f", "F"), ("d", "D")] {
        assert_reverts_both_ways(&sample(), |root| {
            fs::rename(root.join(from), root.join("between")).unwrap();
            fs::rename(root.join("between"), root.join(to)).unwrap();
        });
    }
}

#[test]
fn read_only_files_are_restored_replaced_and_removed() {
    let project = sample();
    ["f", "d/e/g"].iter().for_each(|path| set_read_only(&project.root.join(path), true));
    assert_reverts_both_ways(&project, |root| {
        ["f", "d/e/g"].iter().for_each(|path| set_read_only(&root.join(path), false));
        fs::remove_file(root.join("d/e/g")).unwrap();
        ["f", "new"].iter().for_each(|path| set_read_only(&project.write(path, "changed"), true));
        set_read_only(&root.join("日本 é"), true);
    });
}

#[test]
fn a_path_past_260_characters_is_reverted() {
    let (project, path) = (sample(), format!("{}/{}", "folder".repeat(20), "file".repeat(50)));
    project.write(&path, "old");
    assert_reverts_both_ways(&project, |_| drop(project.write(&path, "newer")));
}

#[test]
fn a_file_in_use_fails_alone_and_stays_whole() {
    let project = sample();
    let step = project.track(|| ["f", "d/e/g"].iter().for_each(|path| drop(project.write(path, "changed"))));
    let plan = project.plan(std::slice::from_ref(&step));
    const SHARE_READ: u32 = 1;
    let in_use = fs::File::options().read(true).share_mode(SHARE_READ).open(project.root.join("f")).unwrap();
    let (done, failures) = plan.apply();
    assert_eq!((project.describe(&done).as_str(), failures.len()), ("d/e/g File>File", 1));
    assert_eq!((project.read("f").as_str(), names(&project.root).len()), ("changed", 3));
    drop(in_use);
    project.revert(&[step]);
    assert_eq!(project.read("f"), "1\r\n2\r\n3\r\n");
}

#[test]
fn files_with_the_same_content_are_captured_side_by_side() {
    let project = sample();
    for round in 0..10 {
        let step =
            project.track(|| (0..20).for_each(|name| drop(project.write(&format!("{name}"), "same".repeat(round)))));
        assert_eq!(step.len(), 20);
    }
}

#[test]
fn the_users_lines_survive_and_so_does_the_store_across_a_restart() {
    let project = sample();
    let logged = project.snapshot().id();
    project.write("f", "agent\r\n2\r\n3\r\n");
    let project = project.restarted();
    let step = project.snapshot().changes_since(&project.tracker.load(&logged).unwrap());
    project.write("f", "agent\r\n2\r\nmine\r\n");
    assert_eq!(project.revert(&[step]), "f Merge");
    assert_eq!(project.read("f"), "1\r\n2\r\nmine\r\n");
}
