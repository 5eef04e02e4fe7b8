//! What the user is asked, what they answer, and the permissions that decide when to ask.

use crate::{Diff, FileSummary, Mode, Notice};

crate::wire! {
    pub struct Approval {
        /// Names this exact proposal. An answer to any other id is refused.
        pub id: String,
        /// Why this call asks, when there is more to it than the mode.
        pub reason: Option<String>,
        pub proposal: Proposal,
        /// The ways to allow such a call from now on.
        pub always: Vec<AllowOption>,
    }

    #[serde(tag = "kind", rename_all_fields = "camelCase")]
    pub enum Proposal {
        Edit { file: FileSummary, diff: Diff },
        /// Changes to several files, which are applied together or not at all.
        Edits { edits: Vec<FileEdit> },
        Command { command: String, cwd: String, outside_sandbox: bool },
        Read { path: String },
        /// `is_redirect` when a server chose the address, and not the model.
        Fetch { url: String, host: String, is_redirect: bool },
        /// Any other call, with its arguments as JSON text.
        Call { tool: String, arguments: String },
        /// The file has unsaved text. Approving saves it, and the change is then worked out anew.
        Save { path: String },
        /// The answer is the note of a `reject`, or the next message. Without one the task ends, and waits.
        Question { question: String, options: Vec<String> },
        /// Markdown. Approving leaves plan mode, and a note asks for changes.
        Plan { plan: String },
    }

    pub struct FileEdit {
        pub file: FileSummary,
        pub diff: Diff,
    }

    pub struct AllowOption {
        /// Completes "Always allow …".
        pub label: String,
        /// The rule that would be written. Null when the choice lasts only for this conversation.
        pub rule: Option<String>,
    }

    #[serde(tag = "kind")]
    pub enum Decision {
        Approve,
        /// Approves, and keeps the option with this index in the user's own rules, or else in the project's file.
        #[serde(rename_all = "camelCase")]
        AllowAlways { option: usize, in_project: bool },
        /// Applies only the hunks of an edit that have these indexes.
        ApproveHunks { hunks: Vec<usize> },
        /// Approves the user's own version: the file's whole text, or the command.
        ApproveEdited { text: String },
        /// The note, if any, goes to the model.
        Reject { note: Option<String> },
    }

    pub struct PermissionState {
        pub mode: Mode,
        pub origin: ModeOrigin,
        /// The mode that applies when the user has chosen none.
        pub workspace_default: Mode,
        /// A sentence for each setting that makes more or less run than the mode says.
        pub adjustments: Vec<String>,
        pub sandbox: SandboxState,
        /// The project's files that would grant power and are not accepted as they now are.
        pub unaccepted: Vec<ProjectGrant>,
        pub project_rules_path: String,
        pub user_rules_path: String,
        /// What would stop a task, such as a broken rules file.
        pub problem: Option<Notice>,
    }

    #[derive(Copy, Eq)]
    pub enum ModeOrigin {
        Default,
        Project,
        /// The user's choice for this conversation, or their last one when it began.
        Remembered,
        CommandLine,
        AgentFile,
    }

    pub struct SandboxState {
        pub on: bool,
        /// What confines commands, or why nothing does.
        pub detail: String,
    }

    pub struct ProjectGrant {
        pub path: String,
        pub absolute_path: String,
        /// What accepting it would allow, one line each.
        pub grants: Vec<String>,
        /// The project's scripts that it names. A change to one needs accepting too.
        pub scripts: Vec<String>,
        /// Names this exact content.
        pub hash: String,
    }
}
