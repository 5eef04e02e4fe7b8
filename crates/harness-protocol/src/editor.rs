//! What an editor knows and a terminal does not. Paths are absolute; lines and columns count from 1.

crate::wire! {
    pub struct Diagnostic {
        pub path: String,
        pub line: u32,
        pub column: u32,
        pub severity: Severity,
        pub message: String,
        pub source: Option<String>,
    }

    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Severity {
        Error,
        Warning,
        Info,
    }

    pub struct Location {
        pub path: String,
        pub line: u32,
        /// In UTF-16 units.
        pub column: u32,
    }

    #[serde(tag = "kind")]
    pub enum SymbolQuery {
        Workspace { name: String },
        Definition { at: Location },
        References { at: Location },
    }

    pub struct Symbol {
        pub at: Location,
        /// The line that it is on, or its kind and name.
        pub text: String,
    }

    #[derive(Default)]
    pub struct EditorState {
        pub active_file: Option<String>,
        pub selection: Option<Selection>,
        pub open_files: Vec<String>,
        pub unsaved_files: Vec<String>,
    }

    /// The non-empty selection in the active file.
    pub struct Selection {
        pub start_line: u32,
        pub end_line: u32,
        pub text: String,
    }
}
