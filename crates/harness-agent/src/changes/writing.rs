//! Makes the writes of one call, all or none, and logs them.

use std::collections::HashSet;
use std::sync::Mutex;

use harness_workspace::PlannedChange;
use harness_workspace::checkpoint::{Change, RevertStep};

use super::Changes;
use crate::effect::key_of;
use crate::error::Result;
use crate::log::{CallRef, Changed, Log, Record, Seen};
use crate::runtime::{lock, now_ms};

/// The before-images are stored and logged first. If either fails, no file is touched.
pub(crate) fn write_files(changes: &Changes, log: &Mutex<Log>, call: &CallRef, writes: &[PlannedChange]) -> Result<()> {
    let mut intended = writes.iter().map(|write| write.checkpoint(&changes.blobs)).collect::<Result<Vec<_>, _>>()?;
    // Only the first write into a new folder makes it.
    let mut paths = HashSet::new();
    intended.iter_mut().for_each(|own| own.retain(|change| paths.insert(change.path.clone())));
    lock(log).record(Record::Intent { call: Some(call.clone()), changes: intended.concat() })?;

    let failure = writes.iter().enumerate().find_map(|(done, write)| Some((done, write.apply().err()?)));
    let steps: Vec<_> = match &failure {
        None => intended.into_iter().zip(writes).map(|(own, write)| (own, content_written_by(write))).collect(),
        Some((done, _)) => vec![(roll_back(changes, intended[..*done].concat()), None)],
    };
    let (mut log, now) = (lock(log), now_ms());
    for (own, seen) in steps {
        changes.tracking.claim(&own);
        log.push_at(now, Record::Changed(Changed { seen, ..changes.changed(Some(call.clone()), own) }));
    }
    // The intent is on disk, so the next start makes good a failure to save this. The error comes again with the result.
    let _ = log.save();
    failure.map_or(Ok(()), |(_, error)| Err(error.into()))
}

fn content_written_by(write: &PlannedChange) -> Option<Seen> {
    write.after().map(|bytes| Seen::of(key_of(write.path()), bytes))
}

/// Returns the changes that could not be taken back.
fn roll_back(changes: &Changes, made: Vec<Change>) -> Vec<Change> {
    drop(changes.workspace.plan_revert(&[RevertStep::of_file_tool(made.clone())], &changes.blobs).apply());
    changes.workspace.settle(&made, &changes.blobs)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use harness_workspace::Workspace;
    use harness_workspace::checkpoint::{BlobStore, Tracker};

    use super::*;
    use crate::changes::Tracking;
    use crate::log::steps;

    /// Writes into a folder that holds `old`. Returns whether that worked, the files afterwards, and the logged paths.
    fn write(files: &[(&str, Option<&str>)]) -> (bool, Vec<String>, Vec<String>) {
        let [root, state] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let workspace = Workspace::open(&[root.path().to_owned()], false).unwrap();
        let plan = |path: &str, after: Option<&str>| {
            let path = workspace.resolve(path).unwrap();
            workspace.plan(&path, std::fs::read(path.absolute()).ok(), after.map(Vec::from)).unwrap()
        };
        plan("old", Some("before")).apply().unwrap();
        let writes: Vec<_> = files.iter().map(|&(path, after)| plan(path, after)).collect();
        let blobs = Arc::new(BlobStore::new(state.path().join("blobs")));
        let tracker = Tracker::new(workspace.clone(), blobs.clone(), state.path().join("snapshots"), Vec::new());
        let tracking = Arc::new(Tracking::new(tracker, blobs.clone()));
        let log = Mutex::new(Log::new(None, blobs.clone(), Arc::default()));
        let call = CallRef { id: "call".to_owned(), item: "1.0".to_owned() };
        let worked = write_files(&Changes { workspace: workspace.clone(), blobs, tracking }, &log, &call, &writes);

        let entries = ignore::WalkBuilder::new(&workspace.roots()[0]).sort_by_file_name(Ord::cmp).build();
        let describe = |entry: ignore::DirEntry| {
            format!("{}={}", workspace.display(entry.path()), std::fs::read_to_string(entry.path()).unwrap_or_default())
        };
        let log = lock(&log);
        let logged = steps(log.all()).flat_map(|step| &step.changes).map(|change| workspace.display(&change.path));
        (worked.is_ok(), entries.flatten().skip(1).map(describe).collect(), logged.collect())
    }

    #[test]
    fn several_files_are_written_and_each_path_is_logged_once() {
        let (worked, files, logged) = write(&[("new/a", Some("a")), ("new/b", Some("b")), ("old", None)]);
        assert!(worked);
        assert_eq!(files, ["new=", "new/a=a", "new/b=b"]);
        assert_eq!(logged, ["new", "new/a", "new/b", "old"]);
    }

    #[test]
    fn a_write_that_fails_takes_back_those_before_it() {
        let (worked, files, logged) = write(&[("old", Some("after")), ("new/a", Some("a")), ("new/a/b", Some("b"))]);
        assert_eq!((worked, files, logged), (false, vec!["old=before".to_owned()], Vec::new()));
    }
}
