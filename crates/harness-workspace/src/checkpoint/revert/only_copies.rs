//! Keeps what a step made where it may be all that is left of something that the revert does not bring back.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
};

use super::{RevertEntry, RevertOutcome, RevertPlan, RevertStep, histories, looks_binary, position};
use crate::{
    Workspace,
    checkpoint::{Change, Hash, PathState},
};

impl RevertPlan {
    /// Lost content cannot be compared with anything. So what could hold it stays: the files that its step or an earlier
    /// command created or packed, since one command may pack what the next removes.
    pub(super) fn keep_makings_of_losses(&mut self, steps: &[RevertStep]) {
        let entry_of = |change: &Change| position(&self.entries, &change.path).map(|index| &self.entries[index]);
        let is_lost = |change: &&Change| {
            let has_no_copy =
                || entry_of(change).is_some_and(|entry| matches!(entry.outcome, RevertOutcome::Failed { .. }));
            let was_new =
                || entry_of(change).and_then(|it| it.history.first()).is_some_and(|it| it.before == PathState::Absent);
            (change.loses_uncaptured_data() || is_removal(change) && has_no_copy()) && !was_new()
        };
        let losses: Vec<_> = steps.iter().map(|step| step.changes.iter().chain(&step.kept).find(is_lost)).collect();
        if losses.iter().all(Option::is_none) {
            return;
        }
        let mut kept: HashMap<&Path, &Change> = HashMap::new();
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.by_process) {
            // A step that removes such a file has a loss in turn.
            let passed_on = step.changes.iter().filter(|it| is_removal(it)).find_map(|it| kept.get(&*it.path).copied());
            let own = losses[index].or(passed_on);
            let Some(loss) = own.or_else(|| losses[index..].iter().find_map(|loss| *loss)) else { continue };
            // A rebuilt program is no reason to keep an edit of its source.
            let keeps_edits = own.is_some_and(|loss| loss.after == PathState::Absent);
            let may_hold_it =
                |it: &Change| keeps_edits || it.before.hash().is_none() || entry_of(it).is_some_and(|it| it.is_binary);
            kept.extend(step.changes.iter().filter(|it| writes(it) && may_hold_it(it)).map(|it| (&*it.path, loss)));
        }
        for entry in self.entries.iter_mut().filter(|entry| takes_content_away(entry)) {
            if let Some(lost) = kept.get(&*entry.path) {
                let lost = self.workspace.display(&lost.path);
                entry.hold(format!("it may be all that is left of {lost}, which cannot be restored"));
            }
        }
    }

    /// Keeps the files that hold content whose own path stays without it. Returns whether it gave up any change.
    pub(super) fn keep_stranded(&mut self) -> bool {
        let stranded = Stranded::of(self);
        let open = self.entries.iter().enumerate().filter(|(_, entry)| takes_content_away(entry));
        let mut receivers: HashMap<Hash, Vec<usize>> = HashMap::new();
        let mut pending = Vec::new();
        for (index, entry) in open {
            let written = entry.history.iter().filter(|it| writes(it)).filter_map(|it| it.after.hash());
            written
                .filter(|hash| *hash != Hash::of(b""))
                .for_each(|hash| receivers.entry(hash).or_default().push(index));
            pending.extend(stranded.source_of(entry, self).map(|source| (index, source.to_owned())));
        }
        let any = !pending.is_empty();
        while let Some((index, source)) = pending.pop() {
            let entry = &mut self.entries[index];
            entry.hold(format!(
                "it may be all that is left of {}, which is not restored",
                self.workspace.display(&source)
            ));
            // What it held before is now stranded in turn, as in a chain of renames.
            let replaced = entry.history.iter().filter(|it| it.before.hash() != it.after.hash());
            let next = replaced.filter_map(|it| receivers.remove(&it.before.hash()?)).flatten();
            pending.extend(next.filter(|&other| other != index).map(|other| (other, entry.path.clone())));
        }
        any
    }
}

/// What the steps took from the paths that the revert leaves as they are.
#[derive(Default)]
struct Stranded<'a> {
    by_content: HashMap<Hash, &'a Path>,
    /// The removed files, each with whether it was renamed.
    removed: HashMap<&'a Path, bool>,
    /// The first of them, and their lines and names.
    first: Option<&'a Path>,
    lines: HashMap<Vec<u8>, &'a Path>,
    line_counts: HashMap<&'a Path, usize>,
    stems: HashMap<&'a std::ffi::OsStr, &'a Path>,
}

impl<'a> Stranded<'a> {
    fn of(plan: &'a RevertPlan) -> Self {
        let renamed: HashSet<_> = plan.origins.values().map(|old| &**old).collect();
        // What a path that was not chosen gave to another such path is safe there.
        let safe: HashSet<_> = plan.kept.iter().filter_map(|change| change.after.hash()).collect();
        let not_chosen = plan.kept.iter().filter(|it| it.before.hash().is_some_and(|hash| !safe.contains(&hash)));
        let mut this = Self::default();
        for change in plan.entries.iter().flat_map(not_undone).chain(not_chosen) {
            let is_taken = |&hash: &Hash| Some(hash) != change.after.hash() && hash != Hash::of(b"");
            let (Some(hash), path) = (change.before.hash().filter(is_taken), &*change.path) else { continue };
            this.by_content.insert(hash, path);
            if is_removal(change) && this.removed.insert(path, renamed.contains(path)).is_none() {
                let bytes = plan.store.get(&hash).unwrap_or_default();
                let lines = lines(&bytes);
                this.line_counts.insert(path, lines.len());
                this.lines.extend(lines.into_iter().map(|line| (line.to_vec(), path)));
                this.stems.extend(path.file_prefix().map(|stem| (stem, path)));
                this.first.get_or_insert(path);
            }
        }
        this
    }

    fn source_of(&self, entry: &RevertEntry, plan: &RevertPlan) -> Option<&'a Path> {
        let mut written = entry.history.iter().filter(|change| writes(change));
        let is_there = |path: &Path, hash| plan.workspace.look_at(path).is_ok_and(|it| it.state.hash() == Some(hash));
        let mut contents = written.clone().filter_map(|change| change.after.hash());
        let same = contents.find_map(|hash| self.by_content.get(&hash).copied().filter(|path| !is_there(path, hash)));
        let origin = plan.origins.get(&entry.path);
        same.or_else(|| self.removed.get_key_value(&**origin?).map(|(old, _)| *old)).or_else(|| {
            let may_be_converted = self.first.is_some() && plan.by_process.contains(&entry.path);
            written.find_map(|change| may_be_converted.then(|| self.converted_into(change, origin.is_some(), plan))?)
        })
    }

    /// An archive, a file that is named after a removed one, or one that gained mostly removed lines or most of
    /// one removed file.
    fn converted_into(&self, change: &Change, is_renamed: bool, plan: &RevertPlan) -> Option<&'a Path> {
        let content = |state: &PathState| state.hash().and_then(|hash| plan.store.get(&hash).ok()).unwrap_or_default();
        let (before, after) = (content(&change.before), content(&change.after));
        if change.before.hash().is_none() && !is_renamed {
            let namesake = change.path.file_prefix().and_then(|stem| self.stems.get(stem).copied());
            if namesake.is_some() || looks_binary(&after) {
                return namesake.or(self.first);
            }
        }
        let gained = &lines(&after) - &lines(&before);
        let mut taken: BTreeMap<&Path, usize> = BTreeMap::new();
        gained
            .iter()
            .filter_map(|line| self.lines.get(*line))
            .for_each(|source| *taken.entry(source).or_default() += 1);
        // Files that were renamed side by side often share lines.
        taken.retain(|source, _| !(is_renamed && self.removed[source]));
        let is_mostly_taken = 2 * taken.values().sum::<usize>() > gained.len();
        taken.into_iter().find(|(source, count)| is_mostly_taken || 2 * count > self.line_counts[source]).map(|it| it.0)
    }
}

/// What was done to each path that the revert does not cover, as one change.
pub(super) fn net_of_kept(steps: &[RevertStep], workspace: &Workspace) -> Vec<Change> {
    let net = histories(steps.iter().flat_map(|step| &step.kept)).into_values().map(|history| {
        // A later file of the same name does not make up for a removal.
        let last = history.iter().find(|change| is_removal(change)).unwrap_or(&history[history.len() - 1]);
        Change { after: last.after.clone(), ..history[0].clone() }
    });
    // An earlier revert may have brought a removed file back.
    let is_back =
        |change: &Change| workspace.look_at(&change.path).is_ok_and(|it| it.state.hash() == change.before.hash());
    net.filter(|change| !(is_removal(change) && is_back(change))).collect()
}

fn not_undone(entry: &RevertEntry) -> &[Change] {
    let is_blocked = !entry.is_change() && entry.outcome != RevertOutcome::AlreadyReverted;
    if is_blocked { &entry.history } else { &entry.history[..entry.staying] }
}

fn is_removal(change: &Change) -> bool {
    change.before.hash().is_some() && change.after.hash().is_none()
}

fn writes(change: &Change) -> bool {
    change.after.hash().is_some() && change.before.hash() != change.after.hash()
}

fn takes_content_away(entry: &RevertEntry) -> bool {
    entry.current.hash().is_some() && entry.current.hash() != entry.resulting.hash()
}

fn lines(bytes: &[u8]) -> HashSet<&[u8]> {
    bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}
