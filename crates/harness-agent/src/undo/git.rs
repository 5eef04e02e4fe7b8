//! Files that changed together with git's state make sense only with it, and a revert never writes that state.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use harness_workspace::git::GitState;
use harness_workspace::shell::quote;

use super::target::Scope;
use crate::conversation::Store;
use crate::conversation::record::Changed;
use crate::error::{Error, Result};

/// What the steps did to each repository, by its top folder.
#[derive(Default)]
pub(super) struct GitSteps(BTreeMap<PathBuf, Span>);

struct Span {
    before: GitState,
    after: GitState,
    /// The paths that those same steps changed.
    paths: HashSet<PathBuf>,
}

/// A change to git that the user has to take back.
pub(super) struct Obstacle {
    pub top: PathBuf,
    pub finding: String,
    pub command: String,
    pub paths: HashSet<PathBuf>,
}

impl GitSteps {
    /// Steps come oldest first.
    pub fn add(&mut self, step: &Changed) {
        for change in &step.git {
            let new = || Span { before: change.before.clone(), after: GitState::default(), paths: HashSet::new() };
            let span = self.0.entry(change.top.clone()).or_insert_with(new);
            span.after = change.after.clone();
            span.paths
                .extend(step.changes.iter().map(|it| it.path.clone()).filter(|path| path.starts_with(&change.top)));
        }
    }

    pub fn obstacles(&self, store: &Store) -> Vec<Obstacle> {
        let now = store.tracking.tracker.git_states(self.0.keys().cloned());
        let obstacles = self.0.iter().filter_map(|(top, span)| {
            let remedy = now.get(top)?.remedy(&span.before, &span.after)?;
            let elsewhere = !store.workspace.roots()[0].starts_with(top);
            let place = if elsewhere { format!(" -C {}", quote(&top.to_string_lossy())) } else { String::new() };
            let command = format!("git{place} {}", remedy.arguments);
            Some(Obstacle { top: top.clone(), finding: remedy.finding, command, paths: span.paths.clone() })
        });
        obstacles.collect()
    }

    fn began_on(&self, root: &Path, branch: &str) -> bool {
        let mut around = self.0.iter().filter(|(top, _)| root.starts_with(top));
        around.next_back().is_some_and(|(_, span)| Store::branch_name(span.before.branch.clone()) == branch)
    }
}

/// The branch is that of the last step, or the one that the steps left.
pub(super) fn ensure_same_branch(store: &Store, scope: &Scope) -> Result<()> {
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
