use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{FileTypeExt, MetadataExt},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use harness_workspace::shell::{Analysis, Dialect};

use super::{SECRET, bash, git, judge, lines, project};

#[track_caller]
fn assert_all(headings: &[&str], is_right: impl Fn(&Analysis) -> bool) {
    let project = project();
    let mut wrong = Vec::new();
    for heading in headings {
        let dialect = if heading.starts_with("bash") { Dialect::Bash } else { Dialect::PowerShell };
        wrong.extend(lines(heading).into_iter().filter(|line| !is_right(&judge(&project, line, dialect))));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn reading_lines_are_proved() {
    assert_all(&["bash read-only", "powershell read-only"], |it| {
        let touches_nothing = it.parts.iter().all(|part| part.reads.is_empty() && part.writes.is_empty());
        it.is_read_only() && touches_nothing && it.danger.is_none() && it.irreversible.is_none()
    });
}

#[test]
fn nine_in_ten_everyday_lines_are_proved() {
    let project = project();
    let everyday = [lines("bash read-only"), lines("bash unproved")].concat();
    let proved = everyday.iter().filter(|line| bash(&project, line).is_read_only()).count();
    println!("{proved} of {} everyday lines are proved", everyday.len());
    assert!(proved * 10 >= everyday.len() * 9);
}

#[test]
fn other_lines_are_not_proved() {
    assert_all(&["bash asks", "powershell asks"], |it| !it.is_read_only() && it.danger.is_none());
}

#[test]
fn secrets_are_named() {
    assert_all(&["bash secret", "powershell secret"], |it| {
        !it.is_read_only() && it.parts.iter().any(|part| !part.reads.is_empty())
    });
}

#[test]
fn the_deny_list_is_recognised() {
    assert_all(&["bash danger", "powershell danger"], |it| {
        !it.is_read_only() && it.danger.is_some_and(|why| !why.contains("checked"))
    });
}

#[test]
fn ordinary_lines_raise_no_alarm() {
    assert_all(&["bash ordinary", "powershell ordinary"], |it| {
        !it.is_read_only() && it.danger.is_none() && it.irreversible.is_none()
    });
}

#[test]
fn irreversible_effects_are_named() {
    assert_all(&["bash irreversible"], |it| !it.is_read_only() && it.danger.is_none() && it.irreversible.is_some());
}

#[test]
fn proved_lines_change_nothing_and_print_no_secret() {
    let project = project();
    let scratch = project.root.parent().unwrap();
    let state = || (snapshot(scratch), git(&project, "ls-files --stage"));
    let before = state();
    for line in lines("bash read-only") {
        assert!(bash(&project, &line).is_read_only(), "{line}");
        let mut shell = Command::new("bash");
        shell.args(["--norc", "-c", &line]).current_dir(&project.root).stdin(Stdio::null());
        let output = shell.output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(!printed.contains(SECRET.trim()) && !printed.contains("syntax error"), "{line}: {printed}");
        assert!(state() == before, "{line}");
    }
}

/// Leaves out git's index, in which `git status` refreshes the cached file times.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut files = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|it| !it.ends_with(".git/index")) {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() {
            files.extend(snapshot(&path));
        }
        files.insert(path.clone(), (metadata.mode(), fs::read(path).unwrap_or_default()));
    }
    files
}

#[test]
fn a_disk_is_known_under_any_name() {
    let project = project();
    let devices = fs::read_dir("/dev").unwrap().flatten();
    let disks = devices.filter(|device| device.file_type().is_ok_and(|kind| kind.is_block_device()));
    // A container may have none.
    for (number, disk) in disks.enumerate() {
        project.link(&format!("volume{number}"), disk.path().to_str().unwrap());
        assert_eq!(bash(&project, &format!("dd of=volume{number}")).danger, Some("it overwrites a device"));
    }
    assert_eq!(bash(&project, "dd of=link.txt").danger, None);
}
