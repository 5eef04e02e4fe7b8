//! File changes as front ends draw them.

crate::wire! {
    /// One changed path.
    pub struct FileSummary {
        /// The path as the user and the model see it, relative to its workspace folder.
        pub path: String,
        pub absolute_path: String,
        pub kind: ChangeKind,
        pub added: usize,
        pub removed: usize,
    }

    #[derive(Copy, Eq)]
    pub enum ChangeKind {
        Create,
        Modify,
        Delete,
    }

    #[derive(Default)]
    pub struct Diff {
        pub hunks: Vec<Hunk>,
        pub added: usize,
        pub removed: usize,
        /// Diff lines left out of `hunks` to bound their size. The counts above include them.
        pub omitted_lines: usize,
        /// Says what the lines cannot show, such as binary content or changed line endings.
        pub note: Option<String>,
    }

    pub struct Hunk {
        /// The first line of the hunk in the old text, from 1.
        pub old_start: usize,
        /// The first line of the hunk in the new text, from 1.
        pub new_start: usize,
        pub lines: Vec<DiffLine>,
    }

    pub struct DiffLine {
        pub kind: LineKind,
        /// The line without its ending.
        pub text: String,
    }

    #[derive(Copy, Eq)]
    pub enum LineKind {
        Context,
        Added,
        Removed,
    }

    /// The whole text on both sides of a change, for a diff editor. A side that does not exist is null.
    pub struct DiffSides {
        pub before: Option<String>,
        pub after: Option<String>,
    }
}

impl Hunk {
    /// As in a unified diff, where a side without lines gives the line before.
    pub fn header(&self) -> String {
        let side = |start: usize, other: LineKind| {
            let count = self.lines.iter().filter(|line| line.kind != other).count();
            format!("{},{count}", start.saturating_sub((count == 0).into()))
        };
        format!("@@ -{} +{} @@", side(self.old_start, LineKind::Added), side(self.new_start, LineKind::Removed))
    }
}
