//! Which changes a revert of one file or folder covers. A rename is one change, so naming either side takes both, and
//! naming one file of a database takes all of them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use harness_workspace::checkpoint::{Change, Databases, PathState, renames};
use harness_workspace::path_text;

use crate::changes::Changes;

pub(super) fn is_at_or_under(named: &str, change: &Change) -> bool {
    Path::new(&path_text(&change.path)).starts_with(named)
}

/// The paths at or under `named`, those that go with them, and the removed folders of those.
pub(super) fn paths<'a>(named: &str, changes: &[&'a Change], store: &Changes) -> HashSet<&'a Path> {
    let (mut databases, mut first_of_unit) = (Databases::new(&store.workspace), HashMap::new());
    let same_unit =
        changes.iter().map(|it| (*first_of_unit.entry(databases.unit_of(&it.path)).or_insert(&*it.path), &*it.path));
    let mut linked: HashMap<&Path, Vec<&Path>> = HashMap::new();
    for (one, other) in
        same_unit.filter(|(first, path)| first != path).chain(renames(changes.iter().copied(), &store.blobs))
    {
        linked.entry(one).or_default().push(other);
        linked.entry(other).or_default().push(one);
    }
    let mut pending: Vec<&Path> = changes.iter().filter(|it| is_at_or_under(named, it)).map(|it| &*it.path).collect();
    let removed: HashSet<&Path> =
        changes.iter().filter(|it| it.after == PathState::Absent).map(|it| &*it.path).collect();
    let mut chosen = HashSet::new();
    while let Some(path) = pending.pop() {
        chosen.insert(path);
        for other in linked.remove(path).unwrap_or_default() {
            pending.push(other);
            chosen.extend(other.ancestors().filter(|folder| removed.contains(folder)));
        }
    }
    chosen
}

/// The paths whose unattended changes the user has asked to take back too.
pub(super) struct Included<'a> {
    named: HashSet<&'a Path>,
    above: HashSet<&'a Path>,
}

impl<'a> Included<'a> {
    pub fn new(paths: &'a [String]) -> Self {
        let named: HashSet<_> = paths.iter().map(Path::new).collect();
        Self { above: named.iter().flat_map(|path| path.ancestors()).collect(), named }
    }

    /// A folder that was made or removed goes with a path in it.
    pub fn covers(&self, change: &Change) -> bool {
        let text = path_text(&change.path);
        self.above.contains(Path::new(&text)) || Path::new(&text).ancestors().any(|path| self.named.contains(path))
    }
}
