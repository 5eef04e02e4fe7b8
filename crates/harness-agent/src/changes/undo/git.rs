//! Files that changed together with git's state make sense only with it, and a revert never writes that state.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use harness_workspace::checkpoint::{RevertOutcome, RevertStep};
use harness_workspace::git::GitState;
use harness_workspace::shell::quote;

use super::target::UndoScope;
use crate::changes::Changes;
use crate::error::{Error, Result};
use crate::log::{Changed, GitChange};

/// What the steps did to each repository, by its top folder.
#[derive(Default)]
pub(super) struct GitSteps(BTreeMap<PathBuf, Span>);

struct Span {
    before: GitState,
    /// Just after the last switch of branch.
    arrived: GitState,
    after: GitState,
    /// The paths that those same steps changed, and the place of the last of them in the scope.
    paths: HashSet<PathBuf>,
    last_step: usize,
}

/// A change to git that the user has to take back.
pub(super) struct Obstacle {
    pub top: PathBuf,
    pub finding: String,
    pub command: String,
    /// The paths that wait for it.
    pub paths: Vec<PathBuf>,
}

impl GitSteps {
    /// Steps come oldest first.
    pub fn add(&mut self, place: usize, step: &Changed) {
        for GitChange { top, before, after } in &step.git {
            let span = self.0.entry(top.clone()).or_insert_with(|| Span {
                before: before.clone(),
                arrived: before.clone(),
                after: after.clone(),
                paths: HashSet::new(),
                last_step: place,
            });
            if before.place() != after.place() {
                span.arrived = after.clone();
            }
            (span.after, span.last_step) = (after.clone(), place);
            span.paths.extend(step.changes.iter().map(|it| it.path.clone()).filter(|path| path.starts_with(top)));
        }
    }

    /// Takes the changes that wait for git out of the steps. Later edits of the same files still go back, because git
    /// would refuse to switch or to pop a stash over them.
    pub fn hold_back(&self, steps: &mut [RevertStep], store: &Changes) -> Vec<Obstacle> {
        let now = store.tracking.tracker.git_states(self.0.keys().cloned());
        let obstacles = self.0.iter().filter_map(|(top, span)| {
            let now = now.get(top)?;
            let remedy = now.remedy(&span.arrived, &span.after).or_else(|| now.remedy(&span.before, &span.after))?;
            let mut held = Vec::new();
            for step in &mut steps[..=span.last_step] {
                let changes: Vec<_> = step.changes.extract_if(.., |it| span.paths.contains(&it.path)).collect();
                step.kept.extend(changes.iter().cloned());
                held.push(RevertStep::of_file_tool(changes));
            }
            let entries = store.workspace.plan_revert(&held, &store.blobs).entries.into_iter();
            let paths =
                Vec::from_iter(entries.filter(|it| it.outcome != RevertOutcome::AlreadyReverted).map(|it| it.path));
            let elsewhere = !store.workspace.roots()[0].starts_with(top);
            let place = if elsewhere { format!(" -C {}", quote(&top.to_string_lossy())) } else { String::new() };
            let command = format!("git{place} {}", remedy.arguments);
            Some(Obstacle { top: top.clone(), finding: remedy.finding, command, paths })
        });
        obstacles.collect()
    }

    fn began_on(&self, root: &Path, branch: &str) -> bool {
        let mut around = self.0.iter().filter(|(top, _)| root.starts_with(top));
        around.next_back().is_some_and(|(_, span)| Changes::branch_name(span.before.branch.clone()) == branch)
    }
}

/// The branch is that of the last step, or the one that the steps left.
pub(super) fn ensure_same_branch(store: &Changes, scope: &UndoScope) -> Result<()> {
    let touches = |root: &Path| scope.changes().any(|change| change.path.starts_with(root));
    for (root, now) in
        store.branches().into_iter().filter(|(root, now)| touches(root) && !scope.git.began_on(root, now))
    {
        // A log may have the stand-in that git puts in the `HEAD` file of a reftable repository.
        if let Some((_, then)) =
            scope.branches.iter().find(|(place, then)| *place == root && *then != now && then != ".invalid")
        {
            return Err(Error::new(format!(
                "The task ran on the branch `{then}`, and `{now}` is checked out, so nothing was reverted. Switch back first."
            )));
        }
    }
    Ok(())
}
