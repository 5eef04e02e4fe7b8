//! The part of a repository that its working files only make sense with, and the command that takes a change to it back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Repository, query};
use crate::{checkpoint::Hash, shell::quote};

pub(super) const TIMEOUT: Duration = Duration::from_secs(10);

/// It is stored in logs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitState {
    /// `None` when `HEAD` is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    commit: Option<String>,
    /// The subcommand that has stopped half way, such as `merge`.
    #[serde(skip_serializing_if = "Option::is_none")]
    operation: Option<String>,
    /// Stands for the staged changes, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    staged: Option<Hash>,
    /// The stash's commits, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stash: Vec<String>,
}

/// A change to git's state that still stands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy {
    /// A clause, such as "git's merge is unfinished".
    pub finding: String,
    /// The words after `git` that take it back.
    pub arguments: String,
}

impl Repository {
    /// `None` if git is missing, or does not take this for a repository.
    pub(crate) fn state(&self) -> Option<GitState> {
        let ask = |arguments: &[&str], input: &str| query(&self.top, arguments, input, TIMEOUT);
        let names = "HEAD\nrefs/stash\nMERGE_HEAD\nCHERRY_PICK_HEAD\nREVERT_HEAD\n";
        let found = ask(&["cat-file", "--batch-check=%(objectname)"], names)?;
        let found: Vec<_> = found.lines().map(|line| (!line.contains(' ')).then(|| line.to_owned())).collect();
        let [commit, stash, merge, pick, revert] = found.try_into().ok()?;
        let has = |name: &str| self.own.join(name).exists();
        let operations = [
            ("am", has("rebase-apply/applying")),
            ("rebase", has("rebase-merge") || has("rebase-apply")),
            ("merge", merge.is_some()),
            ("cherry-pick", pick.is_some()),
            ("revert", revert.is_some()),
            ("bisect", has("BISECT_LOG")),
        ];
        let staged = match commit {
            Some(_) => ask(&["diff-index", "--cached", "--raw", "--no-renames", "HEAD", "--"], ""),
            None => ask(&["ls-files", "--stage"], ""),
        };
        let stash = stash.and_then(|_| ask(&["rev-list", "--walk-reflogs", "refs/stash", "--"], ""));
        Some(GitState {
            branch: self.branch(),
            commit,
            operation: operations.into_iter().find(|(_, is_open)| *is_open).map(|(name, _)| name.to_owned()),
            staged: staged.filter(|rows| !rows.is_empty()).map(|rows| Hash::of(rows.as_bytes())),
            stash: stash.unwrap_or_default().lines().map(str::to_owned).collect(),
        })
    }
}

impl GitState {
    /// The next thing to do in git before the files can go back from `after` to `before`, if anything. Where
    /// git has a choice, the command leaves the files to the revert, which knows the uncommitted work too.
    pub fn remedy(&self, before: &Self, after: &Self) -> Option<Remedy> {
        let remedy = |finding: String, arguments: String| Some(Remedy { finding, arguments });
        if let Some(name) = self.operation.as_ref().filter(|_| self.operation == after.operation)
            && before.operation != after.operation
        {
            let ending = if name == "bisect" { "reset" } else { "--abort" };
            return remedy(format!("git's {name} is unfinished"), format!("{name} {ending}"));
        }
        if before.place() != after.place() && self.place() != before.place() {
            let arguments = match &before.branch {
                Some(branch) => format!("switch {}", quote(branch)),
                None => format!("switch --detach {}", short(before.commit.as_deref()?)),
            };
            return remedy(format!("git was switched away from {}", before.place()), arguments);
        }
        // Once there are later commits a reset would drop them, and the files are reverted like any others.
        let is_as_left = self.place() == after.place() && self.commit == after.commit;
        if is_as_left && before.place() == after.place() && before.commit != after.commit {
            let arguments =
                before.commit.as_deref().map_or("update-ref -d HEAD".into(), |old| format!("reset {}", short(old)));
            return remedy(format!("{} was moved to another commit", before.place()), arguments);
        }
        if let Some(id) = before.stash.iter().rfind(|id| !after.stash.contains(id) && !self.stash.contains(id)) {
            return remedy(
                "an entry was dropped from git's stash".into(),
                format!("stash store -m restored {}", short(id)),
            );
        }
        if let Some(place) = self.stash.iter().position(|id| after.stash.contains(id) && !before.stash.contains(id)) {
            return remedy("changes were moved to git's stash".into(), format!("stash pop {place}"));
        }
        if before.staged != after.staged && after.staged.is_some() && self.staged == after.staged {
            // Unstaging everything would take the user's own staging with it.
            let arguments = if before.staged.is_none() { "reset" } else { "reset --patch" };
            return remedy("changes were staged in git".into(), arguments.into());
        }
        None
    }

    pub fn lacks_a_stash_entry_of(&self, earlier: &Self) -> bool {
        earlier.stash.iter().any(|id| !self.stash.contains(id))
    }

    /// What is checked out. A commit on a branch leaves it the same.
    pub fn place(&self) -> String {
        match &self.branch {
            Some(branch) => format!("`{branch}`"),
            None => format!("the commit {}", self.commit.as_deref().map(short).unwrap_or_default()),
        }
    }
}

fn short(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}
