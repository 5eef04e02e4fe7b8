//! Listings that keep the shape of a large tree, by folding folders into counts.

use std::{collections::BTreeMap, ffi::OsString, fmt, fs::FileType, path::PathBuf, sync::Mutex};

use tokio_util::sync::CancellationToken;

use super::walk::QueryScope;
use crate::{Error, Workspace, WorkspacePath, lock, text::counted};

/// Room for the first line and the last.
const FRAME_BYTES: usize = 200;

/// What to list.
#[derive(Debug, Clone)]
pub struct ListQuery {
    /// `None` means every root.
    pub path: Option<WorkspacePath>,
    pub glob: Option<String>,
    pub budget_bytes: usize,
}

/// The result of a listing. Its `Display` form has one path a line.
#[derive(Debug, Clone)]
pub struct Listing {
    /// How many files there are, shown or not.
    pub files: usize,
    text: String,
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text.trim_end())
    }
}

impl Workspace {
    /// Lists the files that are not ignored, in a stable order.
    pub fn list(&self, query: &ListQuery, cancel: &CancellationToken) -> Result<Listing, Error> {
        let scope = QueryScope::new(self, query.path.as_ref(), query.glob.as_deref())?;
        let tree = Mutex::new(ListingTree::new(&scope));
        scope.visit(cancel, || {
            |start, entry: ignore::DirEntry| {
                if let (Some(kind), Ok(relative)) = (entry.file_type(), entry.path().strip_prefix(scope.starts[start]))
                {
                    lock(&tree).insert(start, relative, kind);
                }
            }
        })?;
        let mut tree = lock(&tree);
        let files = tree.nodes[..scope.starts.len()].iter().map(|start| start.files).sum();
        let skipped = scope.skipped() + &if files == 0 { scope.glob_advice() } else { String::new() };
        let (lines, complete) = tree.render(&scope, query.budget_bytes.saturating_sub(FRAME_BYTES + skipped.len()));
        let advice =
            if complete { "" } else { "[Over the output limit. List a folder, or use a glob, to see more.]\n" };
        let text =
            format!("{} (without .git and ignored files)\n{lines}{advice}{skipped}", counted(files, "file", "files"));
        Ok(Listing { files, text })
    }
}

/// The nodes of the scope's starts come first.
struct ListingTree {
    nodes: Vec<Node>,
}

#[derive(Default)]
struct Node {
    path: PathBuf,
    /// `None` for a folder that was only seen as an ancestor.
    kind: Option<FileType>,
    children: BTreeMap<OsString, usize>,
    files: usize,
    unfolded: bool,
}

impl Node {
    fn line(&self, scope: &QueryScope<'_>) -> String {
        let path = scope.show(&self.path);
        match self.kind {
            Some(kind) if kind.is_symlink() => format!("{path} (link)\n"),
            Some(kind) if !kind.is_dir() => format!("{path}\n"),
            _ if self.children.is_empty() => format!("{path}/\n"),
            _ => format!("{path}/ ({})\n", counted(self.files, "file", "files")),
        }
    }
}

impl ListingTree {
    fn new(scope: &QueryScope<'_>) -> Self {
        Self { nodes: scope.starts.iter().map(|start| Node { path: start.into(), ..Node::default() }).collect() }
    }

    fn insert(&mut self, start: usize, relative: &std::path::Path, kind: FileType) {
        let files = usize::from(!kind.is_dir());
        let mut index = start;
        for name in relative {
            let fresh = self.nodes.len();
            let parent = &mut self.nodes[index];
            parent.files += files;
            index = parent.children.get(name).copied().unwrap_or(fresh);
            if index == fresh {
                parent.children.insert(name.into(), fresh);
                let path = parent.path.join(name);
                self.nodes.push(Node { path, ..Node::default() });
            }
        }
        self.nodes[index].files += files;
        self.nodes[index].kind = Some(kind);
    }

    /// The lines that fit in `budget`, and whether they show everything.
    fn render(&mut self, scope: &QueryScope<'_>, budget: usize) -> (String, bool) {
        let starts = 0..scope.starts.len();
        let mut level: Vec<usize> = Vec::new();
        for (index, start) in self.nodes[starts.clone()].iter().enumerate() {
            if start.children.is_empty() && (start.files > 0 || starts.len() > 1) {
                level.push(index);
            }
            level.extend(start.children.values());
        }
        let top = level.clone();
        let size = self.size(scope, &top);
        if size > budget {
            return (self.cut(scope, top, budget), false);
        }

        // Each level is unfolded before the next, and small folders first, so that the most names appear.
        let (mut room, mut complete) = (budget - size, true);
        while !level.is_empty() {
            level.retain(|index| !self.nodes[*index].children.is_empty());
            level.sort_by_key(|index| self.nodes[*index].children.len());
            for index in std::mem::take(&mut level) {
                let children: Vec<_> = self.nodes[index].children.values().copied().collect();
                match (room + self.size(scope, &[index])).checked_sub(self.size(scope, &children)) {
                    Some(left) => {
                        room = left;
                        self.nodes[index].unfolded = true;
                        level.extend(children);
                    }
                    None => complete = false,
                }
            }
        }

        let mut lines = String::new();
        let mut pending: Vec<_> = top.into_iter().rev().collect();
        while let Some(node) = pending.pop().map(|index| &self.nodes[index]) {
            if node.unfolded { pending.extend(node.children.values().rev()) } else { lines += &node.line(scope) }
        }
        (lines, complete)
    }

    fn size(&self, scope: &QueryScope<'_>, nodes: &[usize]) -> usize {
        nodes.iter().map(|index| self.nodes[*index].line(scope).len()).sum()
    }

    /// When even the top level is too long, folders go first, because they say more than files do.
    fn cut(&self, scope: &QueryScope<'_>, mut top: Vec<usize>, budget: usize) -> String {
        top.sort_by_key(|index| self.nodes[*index].children.is_empty());
        let mut lines = String::new();
        for (shown, index) in top.iter().enumerate() {
            let line = self.nodes[*index].line(scope);
            if lines.len() + line.len() > budget {
                return format!("{lines}… and {} more\n", top.len() - shown);
            }
            lines += &line;
        }
        lines
    }
}
