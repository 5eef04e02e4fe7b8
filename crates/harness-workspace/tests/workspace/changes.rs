use std::fs;

use harness_workspace::{
    Error, PlannedChange,
    checkpoint::{Change, Hash, PathState},
};

use crate::project::{LIMIT, Project, assert_refused, names};

fn plan(project: &Project, path: &str, after: &str) -> Result<PlannedChange, Error> {
    let path = project.path(path);
    project.workspace.plan(&path, project.workspace.read(&path, LIMIT).ok(), Some(after.into()))
}

#[test]
fn a_new_file_records_its_folders_and_touches_nothing_until_applied() {
    let project = Project::new(&[("a/keep", "")]);
    let change = plan(&project, "a/b/c/f", "new").unwrap();
    let changes = change.checkpoint(&project.store).unwrap();
    let paths: Vec<_> = changes.iter().map(|change| project.workspace.display(&change.path)).collect();
    assert_eq!(paths, ["a/b", "a/b/c", "a/b/c/f"]);
    assert!(changes.iter().all(|change| change.before == PathState::Absent));
    assert_eq!(names(&project.root.join("a")), ["keep"]);
    change.apply().unwrap();
    assert_eq!(project.read("a/b/c/f"), "new");
    assert_eq!(project.store.get(&Hash::of(b"new")).unwrap(), b"new");
}

#[test]
fn no_change_lands_on_a_file_that_changed() {
    let project = Project::new(&[("edited", "one"), ("deleted", "one"), ("gone", "one")]);
    let [edit, create, gone] = ["edited", "created", "gone"].map(|path| plan(&project, path, "two").unwrap());
    let delete = project.workspace.plan_delete(&project.path("deleted"), LIMIT).unwrap();
    project.write("edited", "own");
    project.write("created", "mine");
    project.write("deleted", "one more");
    fs::remove_file(project.root.join("gone")).unwrap();
    for change in [edit, delete, gone] {
        assert_refused(change.recheck(), "changed on disk");
        assert_refused(change.apply(), "changed on disk");
    }
    assert_refused(create.apply(), "already exists");
    assert_eq!(["edited", "created", "deleted"].map(|path| project.read(path)), ["own", "mine", "one more"]);
}

#[test]
fn impossible_changes_are_refused_when_planned() {
    let project = Project::new(&[("d/f", "")]);
    assert_refused(plan(&project, "d", ""), "is a folder");
    assert_refused(plan(&project, "d/f/g/h", ""), "is not a folder");
    assert_refused(project.workspace.plan_delete(&project.path("."), LIMIT), "is a folder");
    let mut permissions = project.root.join("d/f").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.root.join("d/f"), permissions).unwrap();
    assert_refused(plan(&project, "d/f", "x"), "read-only");
}

#[test]
fn hard_links_stay_joined() {
    let project = Project::new(&[("a", "a longer text")]);
    fs::hard_link(project.root.join("a"), project.root.join("b")).unwrap();
    let change = plan(&project, "a", "short").unwrap();
    change.checkpoint(&project.store).unwrap();
    change.apply().unwrap();
    assert_eq!(project.read("b"), "short");
    assert_eq!(project.store.get(&Hash::of(b"a longer text")).unwrap(), b"a longer text");
}

#[test]
fn the_store_notices_and_repairs_damage() {
    let project = Project::new(&[]);
    let hash = Hash::of(b"abc");
    assert_eq!(hash.to_string(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assert_refused("ba78".parse::<Hash>(), "64 hexadecimal");
    assert_refused(project.store.get(&hash), "missing");
    project.store.put(b"abc").unwrap();
    project.write(&format!("../blobs/ba/{}", &hash.to_string()[2..]), "abd");
    assert_refused(project.store.get(&hash), "damaged");
    project.store.put(b"abc").unwrap();
    assert_eq!(project.store.get(&hash).unwrap(), b"abc");
}

#[test]
fn a_change_has_a_stable_stored_form() {
    let hash = Hash::of(b"");
    let change = Change { path: "/a".into(), before: PathState::Absent, after: PathState::File { hash, mode: 0o644 } };
    let json =
        format!(r#"{{"path":"/a","before":{{"kind":"absent"}},"after":{{"kind":"file","hash":"{hash}","mode":420}}}}"#);
    assert_eq!(serde_json::to_string(&change).unwrap(), json);
    assert_eq!(serde_json::from_str::<Change>(&json).unwrap(), change);
}

#[cfg(unix)]
mod unix {
    use std::{
        ffi::OsStr,
        os::unix::{ffi::OsStrExt, fs::PermissionsExt},
        path::Path,
        process::Command,
    };

    use super::*;

    fn mode_of(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o7777
    }

    #[test]
    fn mode_links_and_attributes_survive_an_edit() {
        let project = Project::new(&[]);
        let real = project.write("real", "old");
        fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
        let has_attributes = rustix::fs::setxattr(&real, "user.tag", b"red", rustix::fs::XattrFlags::empty()).is_ok();
        project.link("link", "real");
        let change = plan(&project, "link", "new").unwrap();
        let before = PathState::File { hash: Hash::of(b"old"), mode: 0o751 };
        assert_eq!(change.checkpoint(&project.store).unwrap()[0].before, before);
        change.apply().unwrap();
        assert_eq!((project.read("real"), mode_of(&real)), ("new".into(), 0o751));
        assert_eq!(rustix::fs::getxattr(&real, "user.tag", &mut [0; 8]).is_ok(), has_attributes);
        assert!(project.root.join("link").is_symlink());
        assert_eq!(names(&project.root), ["link", "real"]);
        assert_eq!(mode_of(&project.root.join("../blobs")), 0o700);
    }

    #[test]
    fn the_recorded_modes_of_new_entries_are_the_real_ones() {
        let project = Project::new(&[]);
        let change = plan(&project, "d/f", "").unwrap();
        let recorded: Vec<_> =
            change.checkpoint(&project.store).unwrap().into_iter().map(|change| change.after).collect();
        change.apply().unwrap();
        let [folder, file] = ["d", "d/f"].map(|path| mode_of(&project.root.join(path)));
        assert_eq!(recorded, [PathState::Folder { mode: folder }, PathState::File { hash: Hash::of(b""), mode: file }]);
    }

    #[test]
    fn deleting_a_link_leaves_its_target() {
        let project = Project::new(&[("../out/f", "keep")]);
        project.link("link", "../out");
        let change = project.workspace.plan_delete(&project.workspace.resolve_entry("link").unwrap(), LIMIT).unwrap();
        assert_eq!(
            change.checkpoint(&project.store).unwrap()[0].before,
            PathState::Symlink { target: "../out".into() }
        );
        change.apply().unwrap();
        assert!(names(&project.root).is_empty());
        assert_eq!(project.read("../out/f"), "keep");
    }

    #[test]
    fn paths_that_are_not_unicode_round_trip() {
        let path = Path::new(OsStr::from_bytes(b"/gr\xfcn"));
        let change =
            Change { path: path.into(), before: PathState::Symlink { target: path.into() }, after: PathState::Absent };
        assert_eq!(serde_json::from_str::<Change>(&serde_json::to_string(&change).unwrap()).unwrap(), change);
    }

    /// A limit on file size stands in for a full disk. It binds a whole process, so the test runs itself under it.
    #[test]
    fn a_write_that_runs_out_of_room_leaves_everything_as_it_was() {
        if std::env::var_os("SIZE_IS_LIMITED").is_none() {
            let script = r#"trap '' XFSZ; ulimit -f 8; SIZE_IS_LIMITED=1 exec "$0" runs_out_of_room"#;
            let output =
                Command::new("sh").args(["-c", script]).arg(std::env::current_exe().unwrap()).output().unwrap();
            return assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
        }
        let project = Project::new(&[("plain", "old"), ("linked", "old")]);
        fs::hard_link(project.root.join("linked"), project.root.join("twin")).unwrap();
        for path in ["plain", "linked", "new/deep/file"] {
            assert_refused(plan(&project, path, &"x".repeat(100_000)).unwrap().apply(), "Could not write");
        }
        assert_eq!(names(&project.root), ["linked", "plain", "twin"]);
        assert_eq!([project.read("plain"), project.read("linked")], ["old", "old"]);
    }
}
