use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use harness_workspace::checkpoint::{Limits, SnapshotId};
use tokio_util::sync::CancellationToken;

use super::{SMALL, Tracked};
use crate::project::{Project, assert_refused};

#[test]
fn every_kind_of_change_is_seen_and_nothing_else() {
    let project =
        Tracked::new("echo .env >.gitignore; echo 1 | tee .env edited gone mode touched; ln -s a link; mkdir own");
    let step = project.step(
        "echo 2 | tee .env edited own/log; rm gone; chmod +x mode; touch touched; ln -sf b link; mkdir empty; mkfifo pipe",
    );
    assert_eq!(
        project.describe(&step),
        ".env File>File, edited File>File, empty Absent>Folder, gone File>Absent, link Symlink>Symlink, mode File>File, \
         pipe Absent>NotCaptured"
    );
    assert_eq!(project.step("true"), []);
}

#[test]
fn the_files_of_a_folder_that_moved_during_a_scan_are_not_lost_from_later_ones() {
    let project =
        Tracked::new("mkdir -p a/b/c; for n in $(seq 40); do echo $n | tee a/b/$n a/b/c/$n; done; sleep 0.05");
    let (home, away) = (project.root.join("a"), project.root.join("z"));
    // Only the last scan before the folder comes to rest can leave a wrong listing behind, so there are many rounds.
    for _ in 0..100 {
        let (before, scanning) = (project.snapshot(), AtomicBool::new(true));
        let moving = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| {
                moving.wait();
                while scanning.load(Ordering::Relaxed) {
                    fs::rename(&home, &away).and_then(|()| fs::rename(&away, &home)).unwrap();
                }
            });
            moving.wait();
            project.snapshot();
            scanning.store(false, Ordering::Relaxed);
        });
        assert_eq!(project.describe(&project.snapshot().changes_since(&before)), "");
    }
}

#[test]
fn a_rewrite_with_the_same_size_and_time_is_seen() {
    let project = Tracked::new("echo 0 >f");
    let path = project.root.join("f");
    let time = path.metadata().unwrap().modified().unwrap();
    for round in 1..50 {
        let step = project.track(|| {
            fs::write(&path, format!("{}\n", round % 10)).unwrap();
            fs::File::open(&path).unwrap().set_modified(time).unwrap();
        });
        assert_eq!(project.describe(&step), "f File>File", "round {round}");
    }
}

#[test]
fn a_write_through_an_open_memory_map_is_seen() {
    let project = Tracked::new("echo 0 >f; mkfifo ../go ../done");
    let script = "import mmap\nf = open('f', 'r+b'); m = mmap.mmap(f.fileno(), 0)\n\
                  for digit in b'12':\n  open('../go').read(); m[0] = digit; open('../done', 'w').close()";
    let mut writer =
        std::process::Command::new("python3").args(["-c", script]).current_dir(&project.root).spawn().unwrap();
    let steps = [(); 2].map(|()| project.step(": >../go; cat ../done; sleep 0.1"));
    writer.wait().unwrap();
    assert_eq!(steps.map(|step| project.describe(&step)), ["f File>File"; 2]);
}

#[test]
fn only_hooks_and_config_are_seen_inside_any_repository() {
    let project = Tracked::new("git init -q .; git init -q inner; echo 1 >inner/f");
    let config = project.read(".git/config");
    let step = project.step(
        "git config core.pager x; touch .git/hooks/CACHEDIR.TAG; cd inner; echo x >.git/hooks/pre-commit; git add f; echo 2 >f",
    );
    assert_eq!(
        project.describe(&step),
        ".git/config File>File, .git/hooks/CACHEDIR.TAG Absent>File, inner/.git/hooks/pre-commit Absent>File, inner/f File>File"
    );
    assert_eq!(project.revert(&[step]), "");
    assert_eq!(project.read(".git/config"), config);
    project.sh("test -f inner/.git/index; test ! -e inner/.git/hooks/pre-commit");
}

#[test]
fn a_repository_is_never_half_made_or_half_removed() {
    let project = Tracked::new("git init -q old");
    let step = project.step("git init -q new; rm -rf old/.git");
    assert_eq!(project.revert(&[step]), "new NotCaptured, new/.git NotCaptured, old/.git NotCaptured");
    project.sh("test -f new/.git/config; test ! -e old/.git");
}

#[test]
fn source_folders_are_told_from_generated_ones() {
    for (format, index) in [("sha1", 2), ("sha1", 4), ("sha256", 2)] {
        let project = Tracked::new(&format!(
            "git init -q --object-format={format} .; printf '\\357\\273\\277build/\\r\\n' >.gitignore
             for d in build src/build vendor node_modules test/node_modules cache; do mkdir -p $d; echo 1 >$d/f; done
             touch package.json src/package.json cache/CACHEDIR.TAG; git add -f src; git add -N test; git update-index --index-version {index}"
        ));
        let step =
            project.step("for d in build src/build vendor node_modules test/node_modules cache; do rm $d/f; done");
        assert_eq!(
            project.describe(&step),
            "build NotCaptured>NotCaptured, cache NotCaptured>NotCaptured, node_modules NotCaptured>NotCaptured, \
             src/build/f File>Absent, test/node_modules/f File>Absent, vendor/f File>Absent"
        );
    }
}

#[test]
fn a_huge_file_is_watched_but_not_read() {
    let project = Tracked::new("");
    let file = fs::File::create(project.root.join("huge")).unwrap();
    file.set_len(2 << 30).unwrap();
    let step = project.step("echo more >>huge");
    assert_eq!(project.describe(&step), "huge NotCaptured>NotCaptured");
    assert_ne!(step[0].before, step[0].after);
    assert_eq!(project.revert(&[step]), "huge NotCaptured");
}

#[test]
fn caps_keep_the_smallest_and_nearest_and_say_so() {
    let project = Tracked::of(Project::new(&[]), Limits { total_bytes: 1000, entries: 5, ..SMALL });
    project.sh("mkdir -p a/deep; echo 1 | tee small a/x a/deep/y; seq 1000 >big");
    let gaps = project.snapshot().gaps();
    assert!(gaps[0].contains("big: the workspace holds more data") && gaps[1].contains("a/deep: "), "{gaps:?}");
    let step = project.step("echo 2 | tee small a/x a/deep/y big");
    assert_eq!(project.describe(&step), "a/x File>File, big NotCaptured>File, small File>File");
    assert_eq!(project.revert(&[step]), "big NotCaptured");
}

#[test]
fn every_root_is_seen_once_and_can_come_back() {
    let project = Project::new(&[("node_modules/mine/f", "1"), ("inner/f", "1"), ("../second/f", "1")]);
    let project = Tracked::of(project.with_roots(&["inner", "node_modules/mine", "../second"]), SMALL);
    let step = project.step("echo 2 | tee inner/f node_modules/mine/f; rm -r ../second");
    assert_eq!(step.len(), 4, "{step:?}");
    assert_eq!(project.revert(&[step]), "");
    assert_eq!(["inner/f", "node_modules/mine/f", "../second/f"].map(|path| project.read(path)), ["1"; 3]);
}

#[test]
fn a_logged_snapshot_serves_after_a_restart() {
    let project = Tracked::new("for n in $(seq 100); do echo $n >f$n; done");
    let (tree, logged) = (project.tree(), serde_json::to_string(&project.snapshot().id()).unwrap());
    project.sh("rm f*");
    let project = project.restarted();
    let earlier = project.tracker.load(&serde_json::from_str::<SnapshotId>(&logged).unwrap()).unwrap();
    project.revert(&[project.snapshot().changes_since(&earlier)]);
    assert_eq!(project.tree(), tree);
}

#[test]
fn a_snapshot_that_cannot_be_finished_is_an_error() {
    let project = Tracked::new("echo 1 >f");
    let cancel = CancellationToken::new();
    cancel.cancel();
    assert_refused(project.tracker.snapshot(&Default::default(), &cancel), "Cancelled");
    project.sh("rm -r ../blobs; touch ../blobs");
    assert_refused(
        project.tracker.snapshot(&Default::default(), &CancellationToken::new()),
        "Could not save a checkpoint",
    );
}

#[test]
fn a_folder_that_has_been_still_hides_nothing() {
    let project = Tracked::new("mkdir -p a/b; seq 9999 | tee big >a/big; echo 1 >a/b/f; ln -s f a/link");
    let step = |script| {
        project.step("sleep 0.05");
        project.describe(&project.step(script))
    };
    assert_eq!(step("echo 2 >a/b/f"), "a/b/f File>File");
    assert_eq!(step("touch -r a/b ../time; touch a/b/new; touch -r ../time a/b"), "a/b/new Absent>File");
    assert_eq!(step("mv a/b ../b; mkdir a/b"), "a/b/f File>Absent, a/b/new File>Absent");
}

#[test]
fn a_marker_hides_neither_captured_files_nor_rules() {
    let project = Tracked::new("mkdir src; echo 1 >src/f");
    let tree = project.tree();
    let step = project.step("mkdir .harness; touch src/pyvenv.cfg .harness/CACHEDIR.TAG .harness/hooks.json; rm src/f");
    assert_eq!(project.revert(&[step]), "");
    assert_eq!(project.tree(), tree);
}

#[test]
fn a_workspace_at_its_cap_can_still_undo_small_steps() {
    let project = Tracked::of(Project::new(&[]), Limits { total_bytes: 400, ..SMALL });
    project.sh("for n in $(seq 100 300); do echo $n >f$n; done");
    assert_eq!(project.revert(&[project.step("echo more >>f100; echo new >new")]), "");
    assert_eq!(project.read("f100"), "100\n");
}
