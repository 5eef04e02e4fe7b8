//! The JSON-RPC 2.0 methods of `harness-host serve`. Each message is one line of JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    AgentOverview, Agents, CompactionRequest, ContextMeter, ConversationSummary, Decision, Diagnostic, Diff, DiffSides,
    EditorState, EndpointInfo, ExportFormat, FoundPath, InstructionFiles, McpField, McpFormAnswer, McpState, Mode,
    ModelInfo, Notice, PermissionState, SettingLayers, SkillInfo, Snapshot, Symbol, SymbolQuery, UndoPreview,
    UndoReport, UndoSides, UndoTarget,
};

/// A notification from host to client. Its parameters are an [`Event`](crate::Event).
pub const EVENT: &str = "conversation/event";

/// A notification that a server or its state has changed. Its parameters are an [`McpState`].
pub const MCP_CHANGED: &str = "mcp/changed";

/// Error codes beyond the ones that JSON-RPC reserves.
pub mod code {
    /// The request was understood but could not be carried out. The message is for the user, and `data` holds fixes.
    pub const FAILED: i32 = 1;
    /// The two sides belong to different protocol revisions or release lines.
    pub const MISMATCH: i32 = 2;
    pub const NOT_INITIALIZED: i32 = 3;
}

/// The parameters of a request, which also name its method and its result.
pub trait Request: Serialize + DeserializeOwned {
    const METHOD: &'static str;
    type Result: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($list:ident: $($method:literal $params:ident -> $result:ty;)*) => {
        $(impl Request for $params {
            const METHOD: &'static str = $method;
            type Result = $result;
        })*

        #[cfg(test)]
        pub(crate) fn $list(out: &mut crate::generate::TypeScript) -> Vec<String> {
            vec![$(out.method::<$params, $result>($method)),*]
        }
    };
}

requests! { host_requests:
    "initialize" Initialize -> Initialized;
    "configure" Configure -> Configured;
    "models/list" ListModels -> Vec<ModelInfo>;
    "models/describe" DescribeModel -> ModelInfo;
    "models/choose" ChooseModel -> ();
    "conversation/open" OpenConversation -> Snapshot;
    "conversation/send" SendMessage -> ();
    "conversation/setDraft" SetDraft -> ();
    "conversation/stop" StopTask -> ();
    "approval/answer" AnswerApproval -> ();
    "diff/sides" GetDiffSides -> DiffSides;
    "diff/hunks" GetDiffHunks -> Diff;
    "undo/preview" PreviewUndo -> UndoPreview;
    "undo/sides" GetUndoSides -> UndoSides;
    "undo/apply" ApplyUndo -> UndoReport;
    "conversations/list" ListConversations -> Vec<ConversationSummary>;
    "conversations/location" GetStorageLocation -> String;
    "conversation/rename" RenameConversation -> ();
    "conversation/delete" DeleteConversation -> ();
    "conversation/fork" ForkConversation -> String;
    "conversation/export" ExportConversation -> ();
    "conversation/import" ImportConversation -> String;
    "files/find" FindPaths -> Vec<FoundPath>;
    "queue/edit" EditQueued -> ();
    "skills/list" ListSkills -> Vec<SkillInfo>;
    "agents/list" ListAgents -> Agents;
    "agents/choose" ChooseAgent -> Agents;
    "agents/inspect" InspectAgent -> AgentOverview;
    "permissions/describe" DescribePermissions -> PermissionState;
    "permissions/setMode" SetMode -> PermissionState;
    "permissions/accept" AcceptProjectFile -> PermissionState;
    "mcp/list" ListMcpServers -> McpState;
    "mcp/reload" ReloadMcpServers -> McpState;
    "mcp/signOut" SignOutOfMcpServer -> ();
    "background/stop" StopBackgroundCommand -> ();
    "file/noteSave" NoteSave -> ();
    "image/check" Attachment -> ();
    "image/get" GetImage -> String;
    "instructions/list" ListInstructions -> InstructionFiles;
    "instructions/pin" PinInstructions -> ();
    "context/preview" PreviewContext -> String;
    "context/meter" GetContextMeter -> ContextMeter;
    "conversation/compact" Compact -> ();
    "compaction/trace" GetCompactionTrace -> Vec<CompactionRequest>;
}

requests! { client_requests:
    "secrets/apiKey" GetApiKey -> Option<String>;
    "secrets/mcpCredentials" GetMcpCredentials -> Option<String>;
    "secrets/setMcpCredentials" SetMcpCredentials -> ();
    "mcp/input" AskMcpInput -> Option<String>;
    "mcp/form" AskMcpForm -> McpFormAnswer;
    "mcp/openUrl" OpenMcpUrl -> bool;
    "editor/state" GetEditorState -> EditorState;
    "editor/unsavedText" GetUnsavedText -> Option<String>;
    "editor/diagnostics" GetDiagnostics -> Vec<Diagnostic>;
    "editor/encoding" GetEncoding -> Option<String>;
    "editor/save" SaveDocument -> ();
    "editor/savedFiles" GetSavedFiles -> Vec<String>;
    "editor/symbols" FindSymbols -> Vec<Symbol>;
    "editor/reveal" Reveal -> ();
}

crate::wire! {
    /// The first request.
    pub struct Initialize {
        pub protocol: u32,
        /// The client's release. Its major and minor numbers must be the host's.
        pub version: String,
        /// The editor's name and version, when the client answers the `editor/*` requests.
        pub editor: Option<String>,
        pub configuration: Configure,
    }

    pub struct Initialized {
        pub protocol: u32,
        pub version: String,
        pub configured: Configured,
    }

    /// Replaces the folders and settings. A running task keeps the ones that it began with. A changed endpoint or model
    /// goes to the conversation that was opened last, from its next step, and to new ones.
    pub struct Configure {
        /// The absolute path of every workspace folder.
        pub roots: Vec<String>,
        pub settings: SettingLayers,
        #[serde(default)]
        pub proxy: ProxySettings,
        /// Every conversation keeps its model, as it must when the user has chosen one in another window.
        #[serde(default)]
        pub keep_models: bool,
    }

    /// The editor's proxy. With an empty URL the proxy variables apply.
    #[derive(Default)]
    pub struct ProxySettings {
        pub url: String,
        pub no_proxy: Vec<String>,
    }

    pub struct Configured {
        pub endpoint: EndpointInfo,
        /// Settings that are wrong or were ignored.
        pub problems: Vec<Notice>,
    }

    /// Asks an endpoint for its models.
    pub struct ListModels {
        /// Whose endpoint to ask. Null means the one that the settings name.
        pub conversation: Option<String>,
    }

    /// What its endpoint says of a conversation's model.
    pub struct DescribeModel {
        /// Null means the one that was opened last.
        pub conversation: Option<String>,
    }

    /// Changes a conversation's model, from its next step.
    pub struct ChooseModel {
        pub conversation: String,
        /// Another model of its own endpoint. Null takes the endpoint and the model that the settings now name.
        pub model: Option<String>,
    }

    /// Subscribes to a conversation's events. Ask again for a fresh snapshot at any time.
    pub struct OpenConversation {
        /// Null begins a new conversation.
        pub id: Option<String>,
    }

    /// Starts a task, and returns as soon as it has begun. During a task, the message is queued for its next step.
    pub struct SendMessage {
        pub conversation: String,
        pub text: String,
        #[serde(default)]
        pub images: Vec<Attachment>,
    }

    /// Keeps the message that the user is writing. It comes back in the conversation's snapshot.
    pub struct SetDraft {
        pub conversation: String,
        pub text: String,
    }

    /// What an item changed in one file, as hunks.
    pub struct GetDiffHunks {
        pub conversation: String,
        pub item: String,
        pub absolute_path: String,
    }

    /// Changes nothing. It fails while a task runs, or if another git branch is checked out than the task ran on.
    pub struct PreviewUndo {
        pub conversation: String,
        pub target: UndoTarget,
    }

    pub struct GetUndoSides {
        pub conversation: String,
        pub target: UndoTarget,
        pub absolute_path: String,
    }

    pub struct ApplyUndo {
        pub conversation: String,
        pub target: UndoTarget,
        pub fingerprint: String,
        /// The absolute paths to leave alone.
        pub skip: Vec<String>,
    }

    /// This workspace's conversations, the latest first.
    pub struct ListConversations {
        /// Only those that hold this text, in any letter case.
        pub query: Option<String>,
    }

    /// The folder in which this workspace's conversations are saved.
    pub struct GetStorageLocation {}

    pub struct RenameConversation {
        pub conversation: String,
        pub title: String,
    }

    /// Also ends its task and its background commands.
    pub struct DeleteConversation {
        pub conversation: String,
    }

    /// Copies the conversation up to where a rewind to `item` would cut it, and returns the copy's id.
    pub struct ForkConversation {
        pub conversation: String,
        /// Null copies all of it.
        pub item: Option<String>,
    }

    pub struct ExportConversation {
        pub conversation: String,
        pub format: ExportFormat,
        /// The file to write.
        pub path: String,
    }

    /// Adds an exported file as a new conversation, and returns its id.
    pub struct ImportConversation {
        pub path: String,
    }

    /// Fuzzy search of the workspace's paths. A message's `@path` or `@"a path"` attaches that file or folder.
    pub struct FindPaths {
        pub query: String,
    }

    pub struct EditQueued {
        pub conversation: String,
        pub id: String,
        /// Null removes the message.
        pub text: Option<String>,
    }

    pub struct ListSkills {}

    pub struct ListAgents {
        /// Null means the one that was opened last.
        pub conversation: Option<String>,
    }

    /// Chooses the agent file of a conversation, from its next task. New conversations begin with it too.
    pub struct ChooseAgent {
        /// Null means the one that was opened last.
        pub conversation: Option<String>,
        pub name: Option<String>,
    }

    /// Checks an agent file as it is being edited. It fails with the file's problem, and an `openFile` fix at its line.
    pub struct InspectAgent {
        pub absolute_path: String,
        pub text: String,
    }

    pub struct DescribePermissions {
        /// Null means the one that was opened last.
        pub conversation: Option<String>,
    }

    /// Sets the mode of a conversation, from its next call. New conversations begin in it too, unless it is `plan`.
    pub struct SetMode {
        /// Null means the one that was opened last.
        pub conversation: Option<String>,
        /// Null goes back to the workspace's default.
        pub mode: Option<Mode>,
    }

    /// Accepts what one of `PermissionState.unaccepted` grants.
    pub struct AcceptProjectFile {
        /// Whose state is returned. Null means the one that was opened last.
        pub conversation: Option<String>,
        pub hash: String,
    }

    pub struct ListMcpServers {
        /// Also start those that are idle, as a task would.
        pub start: bool,
    }

    /// Reads the config files again and restarts every server. The inputs of a failed one are asked for anew.
    pub struct ReloadMcpServers {}

    /// Forgets a server's OAuth credentials and inputs, and stops it until the next task.
    pub struct SignOutOfMcpServer {
        pub server: String,
    }

    pub struct StopBackgroundCommand {
        pub conversation: String,
        pub id: String,
    }

    /// Sent just before the editor saves a file, and again after, so that a running command is not blamed for it.
    pub struct NoteSave {
        pub path: String,
        pub is_written: bool,
    }

    /// An image file. As a request, it fails with the reason if the file cannot be attached.
    pub struct Attachment {
        pub name: String,
        pub base64: String,
    }

    /// An image of a user item, as a `data:` URL.
    pub struct GetImage {
        pub conversation: String,
        pub image: String,
    }

    pub struct ListInstructions {}

    pub struct PinInstructions {
        /// The absolute paths of the files to send. Null means all that are found.
        pub paths: Option<Vec<String>>,
    }

    /// As plain text, what the next task would send ahead of the user's words.
    pub struct PreviewContext {
        pub conversation: String,
    }

    /// How full the window would be for the next task. It sends no request and starts no server, so it is provisional.
    pub struct GetContextMeter {
        pub conversation: String,
    }

    /// Starts a compaction, and returns as soon as it has begun. `conversation/stop` cancels it.
    pub struct Compact {
        pub conversation: String,
        /// Make the lossy extract, without the model.
        pub locally: bool,
    }

    pub struct GetCompactionTrace {
        pub conversation: String,
        /// Discard the trace first.
        pub clear: bool,
    }

    pub struct StopTask {
        pub conversation: String,
    }

    pub struct AnswerApproval {
        pub conversation: String,
        pub approval: String,
        pub decision: Decision,
    }

    /// Both sides of what an item proposes or changed.
    pub struct GetDiffSides {
        pub conversation: String,
        /// A tool item, or the end of a task.
        pub item: String,
        pub absolute_path: String,
    }

    /// The key stored for an origin. Asked at the start of each task.
    pub struct GetApiKey {
        pub origin: String,
    }

    /// What `secrets/setMcpCredentials` last stored for a server's URL.
    pub struct GetMcpCredentials {
        pub url: String,
    }

    pub struct SetMcpCredentials {
        pub url: String,
        /// Null deletes them.
        pub credentials: Option<String>,
    }

    /// The value of an `${input:ID}`, or null if the user gives none. The client must not store it.
    pub struct AskMcpInput {
        pub server: String,
        pub id: String,
        pub description: String,
        pub password: bool,
        pub default: Option<String>,
        /// The values to pick from. Empty means any text.
        pub options: Vec<String>,
    }

    /// A server asks the user to fill in a form.
    pub struct AskMcpForm {
        pub server: String,
        pub message: String,
        pub fields: Vec<McpField>,
    }

    /// Shows an http(s) URL and, if the user agrees, opens it in their browser. The result says whether they did.
    pub struct OpenMcpUrl {
        pub server: String,
        pub message: String,
        pub url: String,
    }

    pub struct GetEditorState {}

    /// The text of an open document, or null unless it has unsaved changes.
    pub struct GetUnsavedText {
        pub path: String,
    }

    pub struct GetDiagnostics {
        /// Null for the whole workspace.
        pub path: Option<String>,
        /// A file that the host is about to change, or just has. The editor first has its language server look at the
        /// file as it is on disk, and waits briefly for that.
        pub settle: Option<String>,
    }

    /// The encoding that the user has named for a file that is not UTF-8, or null.
    pub struct GetEncoding {
        pub path: String,
    }

    /// Saves an open document. It fails if the document stays unsaved.
    pub struct SaveDocument {
        pub path: String,
    }

    /// The files that the user has saved, made, renamed or deleted in the editor since a time, in Unix milliseconds.
    pub struct GetSavedFiles {
        pub since_ms: u64,
    }

    pub struct FindSymbols {
        pub query: SymbolQuery,
    }

    pub struct Reveal {
        pub path: String,
        pub line: Option<u32>,
    }
}
