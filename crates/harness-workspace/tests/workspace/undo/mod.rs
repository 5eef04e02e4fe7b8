//! Snapshots and reverts, with real shell commands as the steps.

#[cfg(unix)]
mod capture;
#[cfg(unix)]
mod interruptions;
mod random;
#[cfg(unix)]
mod reverts;
#[cfg(unix)]
mod store;
#[cfg(windows)]
mod windows;

use std::{
    collections::BTreeMap,
    fs,
    ops::Deref,
    path::{Path, PathBuf},
    sync::Arc,
};

use harness_workspace::checkpoint::{
    BlobStore, Change, Limits, PathState, RevertOutcome, RevertPlan, RevertStep, Tracker, WorkspaceSnapshot,
};
use tokio_util::sync::CancellationToken;

use crate::project::Project;

/// Each path's type and mode, and its content or target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

const SMALL: Limits = Limits { file_bytes: 10_000, ..Limits::PROJECT };

struct Tracked {
    project: Project,
    tracker: Tracker,
}

impl Deref for Tracked {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Tracked {
    #[cfg(unix)]
    fn new(setup: &str) -> Self {
        let tracked = Self::of(Project::new(&[]), SMALL);
        tracked.sh(setup);
        tracked
    }

    /// The tracker shares nothing in memory with the project's store, like one in another process.
    fn of(project: Project, limits: Limits) -> Self {
        let state = project.root.parent().unwrap();
        let blobs = Arc::new(BlobStore::new(state.join("blobs")));
        let tracker =
            Tracker::new(project.workspace.clone(), blobs, state.join("tracker"), vec![project.root.join("own")]);
        Self { tracker: tracker.with_limits(limits), project }
    }

    fn restarted(self) -> Self {
        Self::of(self.project, SMALL)
    }

    #[cfg(unix)]
    #[track_caller]
    fn sh(&self, script: &str) {
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null").output();
        assert!(output.as_ref().unwrap().status.success(), "{script}: {output:?}");
    }

    fn snapshot(&self) -> WorkspaceSnapshot {
        self.tracker.snapshot(&Default::default(), &CancellationToken::new()).unwrap()
    }

    fn track(&self, action: impl FnOnce()) -> Vec<Change> {
        let before = self.snapshot();
        action();
        self.snapshot().changes_since(&before)
    }

    #[cfg(unix)]
    fn step(&self, script: &str) -> Vec<Change> {
        self.track(|| self.sh(script))
    }

    fn plan(&self, steps: &[Vec<Change>]) -> RevertPlan {
        let step = |changes: &Vec<Change>| RevertStep { by_process: true, ..RevertStep::of_file_tool(changes.clone()) };
        self.workspace.plan_revert(&Vec::from_iter(steps.iter().map(step)), &self.store)
    }

    #[track_caller]
    fn apply(&self, plan: &RevertPlan) -> Vec<Change> {
        let intended = plan.checkpoint(&self.store).unwrap();
        let (done, failures) = plan.apply();
        assert!(failures.is_empty(), "{failures:?}");
        assert_eq!(done, intended);
        done
    }

    /// Reverts, and names each path that was not simply restored.
    #[track_caller]
    fn revert(&self, steps: &[Vec<Change>]) -> String {
        let plan = self.plan(steps);
        self.apply(&plan);
        let notable = plan.entries.iter().filter(|entry| entry.outcome != RevertOutcome::Restore);
        let lines = notable.map(|entry| format!("{} {}", self.workspace.display(&entry.path), variant(&entry.outcome)));
        lines.collect::<Vec<_>>().join(", ")
    }

    fn describe(&self, changes: &[Change]) -> String {
        let describe = |Change { path, before, after }: &Change| {
            let [before, after] = [before, after].map(variant::<PathState>);
            format!("{} {before}>{after}", self.workspace.display(path))
        };
        changes.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    fn tree(&self) -> Tree {
        let describe = |path: PathBuf| {
            let metadata = path.symlink_metadata().unwrap();
            let content = match path.read_link() {
                Ok(target) => target.into_os_string().into_encoded_bytes(),
                Err(_) if metadata.is_file() => fs::read(&path).unwrap(),
                Err(_) => Vec::new(),
            };
            (path.strip_prefix(&self.root).unwrap().into(), (mode(&metadata), content))
        };
        below(&self.root).into_iter().map(describe).collect()
    }
}

fn mode(metadata: &fs::Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata);
    #[cfg(windows)]
    return u32::from(metadata.is_dir()) << 1 | u32::from(metadata.permissions().readonly());
}

fn variant<T: std::fmt::Debug>(value: &T) -> String {
    format!("{value:?}").split(' ').next().unwrap().into()
}

fn below(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        paths.push(entry.path());
        if entry.file_type().unwrap().is_dir() {
            paths.extend(below(&entry.path()));
        }
    }
    paths.sort();
    paths
}
