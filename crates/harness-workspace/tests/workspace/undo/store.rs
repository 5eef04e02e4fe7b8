use std::{
    collections::HashSet,
    fs::File,
    time::{Duration, SystemTime},
};

use harness_workspace::checkpoint::{Collected, Hash, STORE_BUDGET_BYTES, SnapshotId};

use super::{Tracked, below};
use crate::project::assert_refused;

const MANY: &str = "for n in $(seq 200); do seq $n 999 >f$n; done";

impl Tracked {
    fn let_hours_pass(&self, hours: u64) {
        for path in below(&self.root.join("../blobs")) {
            let time = path.metadata().unwrap().modified().unwrap().min(SystemTime::now());
            File::open(path).unwrap().set_modified(time - Duration::from_secs(hours * 3600)).unwrap();
        }
    }

    fn collect(&self, keep: &[Hash], history: &[Hash], budget_bytes: u64) -> Collected {
        self.store.collect(&HashSet::from_iter(keep.iter().copied()), history, budget_bytes).unwrap()
    }

    fn stored_bytes(&self) -> u64 {
        let files = below(&self.root.join("../blobs")).into_iter().filter(|path| path.is_file());
        files.map(|path| path.metadata().unwrap().len()).sum()
    }
}

#[test]
fn collection_gives_up_the_oldest_history_first() {
    let project = Tracked::new("");
    assert!(!project.store.is_collection_due());
    let [kept, new, old, unnamed] = [1, 2, 3, 4].map(|byte| project.store.put(&[byte; 100]).unwrap());
    let present = || [kept, new, old, unnamed].map(|hash| project.store.get(&hash).is_ok());
    assert_eq!(project.collect(&[], &[], 0), Collected { kept_bytes: 400, evicted: 0 });
    project.let_hours_pass(2);
    project.collect(&[kept], &[new, old], 400);
    assert_eq!((present(), project.store.is_collection_due()), ([true; 4], false));
    project.let_hours_pass(25);
    assert!(project.store.is_collection_due());
    project.collect(&[kept], &[new, old], 400);
    assert_eq!((present(), project.store.is_collection_due()), ([true, true, true, false], false));
    assert_eq!(project.collect(&[kept], &[new, old], 250), Collected { kept_bytes: 200, evicted: 1 });
    assert_eq!(present(), [true, true, false, false]);
}

#[test]
fn packs_shrink_to_what_is_still_named() {
    let project = Tracked::new(MANY);
    let step = project.step("rm f*");
    project.write("../blobs/packs/.tmpKilled", [0; 100_000]);
    project.let_hours_pass(25);
    project.snapshot();
    let history: Vec<_> = step[..50].iter().filter_map(|change| change.before.hash()).collect();
    let before = project.stored_bytes();
    project.collect(&[], &history, STORE_BUDGET_BYTES);
    assert!(project.stored_bytes() < before / 3);
    assert_eq!(project.apply(&project.plan(&[step])).len(), 50);
}

#[test]
fn snapshots_that_are_held_logged_or_newest_outlast_collection() {
    let project = Tracked::new(MANY);
    let (tree, held) = (project.tree(), project.snapshot());
    let [logged, forgotten] = ["rm f*; echo 1 >g", "echo 2 >g"].map(|script| {
        project.sh(script);
        project.snapshot().id()
    });
    project.let_hours_pass(1);
    project.step("echo 3 >g");
    project.let_hours_pass(1);
    project.snapshot();
    project.let_hours_pass(25);
    project.collect(&[logged.hash()], &[], 0);
    assert_refused(project.tracker.load(&forgotten), "missing");
    project.tracker.load(&logged).unwrap();
    assert!(project.store.get(&Hash::of(b"1\n")).is_ok() && project.store.get(&Hash::of(b"3\n")).is_ok());
    project.revert(&[project.snapshot().changes_since(&held)]);
    assert_eq!(project.tree(), tree);
}

#[test]
fn lost_copies_are_captured_again() {
    for (damage, restart) in [("rm -r ../blobs", false), ("for pack in ../blobs/packs/*; do : >$pack; done", true)] {
        let project = Tracked::new(&format!("for d in a b; do mkdir $d; cd $d; {MANY}; cd ..; done"));
        project.sh("echo 1 >a/0; sleep 0.05");
        let tree = project.tree();
        project.snapshot();
        project.sh(damage);
        let project = if restart { project.restarted() } else { project };
        assert_eq!(project.revert(&[project.step("rm -r a b")]), "");
        assert_eq!(project.tree(), tree);
    }
}

#[test]
fn one_lost_copy_is_captured_again_after_a_restart() {
    let project = Tracked::new("mkdir -p a/b; echo 1 >a/b/f; sleep 0.05");
    project.snapshot();
    let hex = Hash::of(b"1\n").to_string();
    project.sh(&format!("rm ../blobs/{}/{}", &hex[..2], &hex[2..]));
    let project = project.restarted();
    assert_eq!(project.revert(&[project.step("rm -r a")]), "");
    assert_eq!(project.read("a/b/f"), "1\n");
}

#[test]
fn a_store_of_format_1_can_be_read() {
    let project = Tracked::new(concat!("cp -R '", env!("CARGO_MANIFEST_DIR"), "'/tests/stores/1/* .."));
    let ids: [SnapshotId; 2] = serde_json::from_str(&project.read("../snapshots.json")).unwrap();
    let [before, after] = ids.map(|id| project.tracker.load(&id).unwrap());
    let changes = after.changes_since(&before);
    assert_eq!(
        project.describe(&changes).replace("/tmp/sample/", ""),
        "d/f File>File, link Symlink>Absent, node_modules Absent>NotCaptured"
    );
    let content = [&changes[0].before, &changes[0].after].map(|side| project.store.get(&side.hash().unwrap()).unwrap());
    assert_eq!(content, [b"old\n", b"new\n"]);
}

#[test]
fn a_store_of_a_newer_format_is_left_alone() {
    let project = Tracked::new("mkdir ../blobs; echo 2 >../blobs/format");
    assert_refused(project.store.put(b""), "have format 2");
    assert_refused(project.store.collect(&HashSet::new(), &[], 0), "have format 2");
}
