use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use harness_workspace::{
    Workspace,
    checkpoint::{BlobStore, Change, Hash, Limits},
    private,
};

use super::Tracked;
use crate::project::{Project, names};

#[test]
fn an_interrupted_revert_is_settled_as_far_as_it_got() {
    let project = Tracked::new("echo 1 | tee done mode todo turned; ln -s a link; mkdir -m 700 folder");
    let step =
        project.step("echo 2 | tee done todo; chmod +x mode; rm turned; mkdir turned; ln -sf b link; chmod 755 folder");
    let tree = project.tree();
    let intended = project.plan(&[step]).checkpoint(&project.store).unwrap();
    assert_eq!(project.workspace.settle(&intended, &project.store), []);
    project.sh("echo 1 >done; ln -sf a link; rmdir turned");
    project.write(&format!(".harness-{}.0000abcd", &Hash::of(b"todo").to_string()[..16]), "half");
    let happened = project.workspace.settle(&intended, &project.store);
    assert_eq!(project.describe(&happened), "done File>File, link Symlink>Symlink, turned Folder>Absent");
    project.revert(&[happened]);
    assert_eq!(project.tree(), tree);
}

#[test]
fn a_torn_write_in_place_is_put_back() {
    let project = Tracked::new("printf aaaa >f; ln f twin");
    let write = project.workspace.plan(&project.path("f"), Some("aaaa".into()), Some("bbbb".into())).unwrap();
    let intended = write.checkpoint(&project.store).unwrap();
    project.write("f", "bbaa");
    assert_eq!(project.workspace.settle(&intended, &project.store), []);
    assert_eq!(project.read("twin"), "aaaa");
    project.write("f", "mine");
    assert_eq!(project.workspace.settle(&intended, &project.store), intended);
}

/// A limit on file size stands in for a full disk. It binds a whole process, so the test runs itself to set it.
#[test]
fn a_revert_without_room_leaves_whole_files() {
    use rustix::process::{Resource, Rlimit, setrlimit};
    if std::env::var_os("MAY_LIMIT_SIZE").is_none() {
        let script = r#"trap '' XFSZ; MAY_LIMIT_SIZE=1 exec "$0" a_revert_without_room"#;
        let output = Command::new("sh").args(["-c", script]).arg(std::env::current_exe().unwrap()).output().unwrap();
        return assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
    }
    let project = Tracked::of(Project::new(&[]), Limits::PROJECT);
    project.sh("seq 9999 | tee edited gone; echo 1 >small");
    let plan = project.plan(&[project.step("echo 2 >edited; echo two >small; rm gone; seq 2 9999 >../large")]);
    setrlimit(Resource::Fsize, Rlimit { current: Some(4096), maximum: Some(4096) }).unwrap();
    let (done, failures) = plan.apply();
    assert_eq!((project.describe(&done).as_str(), failures.len()), ("small File>File", 2));
    assert_eq!(names(&project.root), ["edited", "small"]);
    assert_eq!(project.read("edited"), "2\n");
    fs::rename(project.root.join("../large"), project.root.join("large")).unwrap();
    assert!(project.tracker.snapshot(&Default::default(), &Default::default()).is_err());
}

/// The test runs itself as the process to kill. That one reverts its own reverts, logging each before it applies it.
#[test]
fn a_killed_revert_leaves_nothing_half_written() {
    let logged = |root: &Path| serde_json::from_slice::<Vec<Change>>(&fs::read(root.join("../log")).unwrap()).unwrap();
    let log = |root: &Path, changes: &[Change]| {
        private::replace_file(&root.join("../log"), &serde_json::to_vec(changes).unwrap()).unwrap();
    };
    if let Some(root) = std::env::var_os("REVERT_UNTIL_KILLED").map(std::path::PathBuf::from) {
        let store = BlobStore::new(root.join("../blobs"));
        let workspace = Workspace::open(std::slice::from_ref(&root), false).unwrap();
        for _ in 0..1000 {
            let plan = workspace
                .plan_revert(&[harness_workspace::checkpoint::RevertStep::of_file_tool(logged(&root))], &store);
            log(&root, &plan.checkpoint(&store).unwrap());
            plan.apply();
        }
        return;
    }
    let project = Tracked::new("for n in $(seq 20); do seq $n 99 >f$n; ln -s a link$n; done");
    let old = project.tree();
    let step = project.step("for n in $(seq 20); do seq $n 200 | tee f$n >new$n; ln -sf b link$n; done");
    let new = project.tree();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        log(&project.root, &step);
        let mut reverter = Command::new(std::env::current_exe().unwrap());
        reverter.arg("a_killed_revert").env("REVERT_UNTIL_KILLED", &project.root).stdout(Stdio::null());
        let mut reverter = reverter.spawn().unwrap();
        while logged(&project.root) == step {
            assert!(reverter.try_wait().unwrap().is_none());
        }
        sleep(Duration::from_micros(random.u64(..5000)));
        reverter.kill().unwrap();
        reverter.wait().unwrap();
        project.revert(&[project.workspace.settle(&logged(&project.root), &project.store)]);
        if project.tree() == old {
            let redo = step.iter().cloned().map(|Change { path, before, after }| Change {
                path,
                before: after,
                after: before,
            });
            project.revert(&[redo.collect()]);
        }
        assert_eq!(project.tree(), new);
    }
}
