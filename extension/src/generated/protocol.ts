// Generated from crates/harness-protocol. Do not edit.

export const PROTOCOL_REVISION = 1;
export const EVENT = "conversation/event";

export const MAX_IMAGES = 8;

export const MCP_CHANGED = "mcp/changed";

/** What the client may ask of the host. */
export interface HostRequests {
  "initialize": { params: Initialize; result: Initialized };
  "configure": { params: Configure; result: Configured };
  "models/list": { params: ListModels; result: Array<ModelInfo> };
  "models/describe": { params: DescribeModel; result: ModelInfo };
  "models/choose": { params: ChooseModel; result: null };
  "conversation/open": { params: OpenConversation; result: Snapshot };
  "conversation/send": { params: SendMessage; result: null };
  "conversation/setDraft": { params: SetDraft; result: null };
  "conversation/stop": { params: StopTask; result: null };
  "approval/answer": { params: AnswerApproval; result: null };
  "diff/sides": { params: GetDiffSides; result: DiffSides };
  "diff/hunks": { params: GetDiffHunks; result: Diff };
  "undo/preview": { params: PreviewUndo; result: UndoPreview };
  "undo/sides": { params: GetUndoSides; result: UndoSides };
  "undo/apply": { params: ApplyUndo; result: UndoReport };
  "conversations/list": { params: ListConversations; result: Array<ConversationSummary> };
  "conversations/location": { params: GetStorageLocation; result: string };
  "conversation/rename": { params: RenameConversation; result: null };
  "conversation/delete": { params: DeleteConversation; result: null };
  "conversation/fork": { params: ForkConversation; result: string };
  "conversation/export": { params: ExportConversation; result: null };
  "conversation/import": { params: ImportConversation; result: string };
  "files/find": { params: FindPaths; result: Array<FoundPath> };
  "queue/edit": { params: EditQueued; result: null };
  "skills/list": { params: ListSkills; result: Array<SkillInfo> };
  "agents/list": { params: ListAgents; result: Agents };
  "agents/choose": { params: ChooseAgent; result: Agents };
  "agents/inspect": { params: InspectAgent; result: AgentOverview };
  "permissions/describe": { params: DescribePermissions; result: PermissionState };
  "permissions/setMode": { params: SetMode; result: PermissionState };
  "permissions/accept": { params: AcceptProjectFile; result: PermissionState };
  "mcp/list": { params: ListMcpServers; result: McpState };
  "mcp/reload": { params: ReloadMcpServers; result: McpState };
  "mcp/signOut": { params: SignOutOfMcpServer; result: null };
  "background/stop": { params: StopBackgroundCommand; result: null };
  "file/noteSave": { params: NoteSave; result: null };
  "image/check": { params: Attachment; result: null };
  "image/get": { params: GetImage; result: string };
  "instructions/list": { params: ListInstructions; result: InstructionFiles };
  "instructions/pin": { params: PinInstructions; result: null };
  "context/preview": { params: PreviewContext; result: string };
  "context/meter": { params: GetContextMeter; result: ContextMeter };
  "conversation/compact": { params: Compact; result: null };
  "compaction/trace": { params: GetCompactionTrace; result: Array<CompactionRequest> };
}

/** What the host may ask of the client. */
export interface ClientRequests {
  "secrets/apiKey": { params: GetApiKey; result: string | null };
  "secrets/mcpCredentials": { params: GetMcpCredentials; result: string | null };
  "secrets/setMcpCredentials": { params: SetMcpCredentials; result: null };
  "mcp/input": { params: AskMcpInput; result: string | null };
  "mcp/form": { params: AskMcpForm; result: McpFormAnswer };
  "mcp/openUrl": { params: OpenMcpUrl; result: boolean };
  "editor/state": { params: GetEditorState; result: EditorState };
  "editor/unsavedText": { params: GetUnsavedText; result: string | null };
  "editor/diagnostics": { params: GetDiagnostics; result: Array<Diagnostic> };
  "editor/encoding": { params: GetEncoding; result: string | null };
  "editor/save": { params: SaveDocument; result: null };
  "editor/savedFiles": { params: GetSavedFiles; result: Array<string> };
  "editor/symbols": { params: FindSymbols; result: Array<Symbol> };
  "editor/reveal": { params: Reveal; result: null };
}

/**
 * Accepts what one of `PermissionState.unaccepted` grants.
 */
export type AcceptProjectFile = {
/**
 * Whose state is returned. Null means the one that was opened last.
 */
conversation: string | null, hash: string, };

export type Activity = { phase: Phase,
/**
 * The phase in plain words, such as "Waiting for the model" or "Run cargo test".
 */
label: string,
/**
 * When the phase began, in milliseconds since the Unix epoch.
 */
sinceMs: number, };

export type AgentInfo = { name: string, displayName: string, description: string,
/**
 * The model that it fixes. Null when it uses the setting.
 */
model: string | null, absolutePath: string,
/**
 * An agent with a problem cannot be chosen.
 */
problem: Notice | null, };

/**
 * What a task would really get under an agent file.
 */
export type AgentOverview = { model: string, effort: ReasoningEffort | null, tools: Array<string>,
/**
 * Those of `tools` that a `tools` list can choose. The others come with any tool.
 */
choosableTools: Array<string>, skills: Array<string>, writesFiles: boolean, runsCommands: boolean, memory: boolean, todos: boolean, webSearch: boolean, mode: Mode, planApproval: PlanApproval, maxRounds: number,
/**
 * The meter of an empty conversation.
 */
budget: ContextMeter,
/**
 * The tokens in use at which the history is summarised. Null when compaction is off.
 */
summarizeAt: number | null, };

export type Agents = { agents: Array<AgentInfo>,
/**
 * The name of the one that runs the conversation's tasks. Null for none.
 */
active: string | null,
/**
 * Where a new agent file belongs.
 */
folder: string, };

export type AllowOption = {
/**
 * Completes "Always allow …".
 */
label: string,
/**
 * The rule that would be written. Null when the choice lasts only for this conversation.
 */
rule: string | null, };

export type AnswerApproval = { conversation: string, approval: string, decision: Decision, };

export type ApplyUndo = { conversation: string, target: UndoTarget, fingerprint: string,
/**
 * The absolute paths to leave alone.
 */
skip: Array<string>, };

export type Approval = {
/**
 * Names this exact proposal. An answer to any other id is refused.
 */
id: string,
/**
 * Why this call asks, when there is more to it than the mode.
 */
reason: string | null, proposal: Proposal,
/**
 * The ways to allow such a call from now on.
 */
always: Array<AllowOption>, };

/**
 * A server asks the user to fill in a form.
 */
export type AskMcpForm = { server: string, message: string, fields: Array<McpField>, };

/**
 * The value of an `${input:ID}`, or null if the user gives none. The client must not store it.
 */
export type AskMcpInput = { server: string, id: string, description: string, password: boolean, default: string | null,
/**
 * The values to pick from. Empty means any text.
 */
options: Array<string>, };

/**
 * An image file. As a request, it fails with the reason if the file cannot be attached.
 */
export type Attachment = { name: string, base64: string, };

export type BackgroundCommand = { id: string, command: string, sinceMs: number, };

export type ChangeKind = "create" | "modify" | "delete";

/**
 * Chooses the agent file of a conversation, from its next task. New conversations begin with it too.
 */
export type ChooseAgent = {
/**
 * Null means the one that was opened last.
 */
conversation: string | null, name: string | null, };

/**
 * Changes a conversation's model, from its next step.
 */
export type ChooseModel = { conversation: string,
/**
 * Another model of its own endpoint. Null takes the endpoint and the model that the settings now name.
 */
model: string | null, };

/**
 * Starts a compaction, and returns as soon as it has begun. `conversation/stop` cancels it.
 */
export type Compact = { conversation: string,
/**
 * Make the lossy extract, without the model.
 */
locally: boolean, };

/**
 * One request for a summary. These are held in memory only.
 */
export type CompactionRequest = { number: number, model: string, request: string, response: string, reasoning: string,
/**
 * How it ended, in words. Null while it runs.
 */
finish: string | null, usage: Usage, };

/**
 * Replaces the folders and settings. A running task keeps the ones that it began with. A changed endpoint or model
 * goes to the conversation that was opened last, from its next step, and to new ones.
 */
export type Configure = {
/**
 * The absolute path of every workspace folder.
 */
roots: Array<string>, settings: SettingLayers, proxy: ProxySettings,
/**
 * Every conversation keeps its model, as it must when the user has chosen one in another window.
 */
keepModels: boolean, };

export type Configured = { endpoint: EndpointInfo,
/**
 * Settings that are wrong or were ignored.
 */
problems: Array<Notice>, };

/**
 * An estimate, in tokens, of the next request. The parts add up to `used`. Saved conversations hold it too.
 */
export type ContextMeter = { window: number, used: number, system: number, tools: number, conversation: number,
/**
 * Not a part of its own: how much of `conversation` stands for what wraps each message and call.
 */
framing: number, images: number,
/**
 * What the endpoint's own count adds to, or takes from, the estimates above.
 */
calibration: number,
/**
 * Kept free for the reply.
 */
reservedOutput: number, };

export type ConversationSummary = { id: string, title: string, model: string, runs: number, tokens: number, createdMs: number, updatedMs: number,
/**
 * When it last changed a file.
 */
changedFilesMs: number | null,
/**
 * When it was last reverted or rewound.
 */
revertedMs: number | null,
/**
 * It began as an import, whose steps cannot be reverted.
 */
imported: boolean,
/**
 * In search results, the text around the first match.
 */
excerpt: string | null, };

export type Decision = { "kind": "approve" } | { "kind": "allowAlways", option: number, inProject: boolean, } | { "kind": "approveHunks", hunks: Array<number>, } | { "kind": "approveEdited", text: string, } | { "kind": "reject", note: string | null, };

/**
 * Also ends its task and its background commands.
 */
export type DeleteConversation = { conversation: string, };

/**
 * What its endpoint says of a conversation's model.
 */
export type DescribeModel = {
/**
 * Null means the one that was opened last.
 */
conversation: string | null, };

export type DescribePermissions = {
/**
 * Null means the one that was opened last.
 */
conversation: string | null, };

export type Diagnostic = { path: string, line: number, column: number, severity: Severity, message: string, source: string | null, };

export type Diff = { hunks: Array<Hunk>, added: number, removed: number,
/**
 * Diff lines left out of `hunks` to bound their size. The counts above include them.
 */
omittedLines: number,
/**
 * Says what the lines cannot show, such as binary content or changed line endings.
 */
note: string | null, };

export type DiffLine = { kind: LineKind,
/**
 * The line without its ending.
 */
text: string, };

/**
 * The whole text on both sides of a change, for a diff editor. A side that does not exist is null.
 */
export type DiffSides = { before: string | null, after: string | null, };

export type EditQueued = { conversation: string, id: string,
/**
 * Null removes the message.
 */
text: string | null, };

export type EditorState = { activeFile: string | null, selection: Selection | null, openFiles: Array<string>, unsavedFiles: Array<string>, };

/**
 * Where requests go.
 */
export type EndpointInfo = { provider: Provider,
/**
 * The origin that an API key belongs to. Null for the offline planner.
 */
origin: string | null,
/**
 * Empty until the user has chosen one.
 */
model: string, };

export type Event = { conversation: string,
/**
 * Rises by one with each event of a conversation.
 */
seq: number, } & ({ "type": "item", item: Item, } | { "type": "delta", id: string, text: string, } | { "type": "remove", id: string, } | { "type": "status", status: Status, });

export type ExportConversation = { conversation: string, format: ExportFormat,
/**
 * The file to write.
 */
path: string, };

export type ExportFormat = "json" | "markdown";

export type FileEdit = { file: FileSummary, diff: Diff, };

/**
 * One changed path.
 */
export type FileSummary = {
/**
 * The path as the user and the model see it, relative to its workspace folder.
 */
path: string, absolutePath: string, kind: ChangeKind, added: number, removed: number, };

/**
 * Fuzzy search of the workspace's paths. A message's `@path` or `@"a path"` attaches that file or folder.
 */
export type FindPaths = { query: string, };

export type FindSymbols = { query: SymbolQuery, };

export type Fix = { "kind": "setApiKey" } | { "kind": "chooseModel" } | { "kind": "useOfflinePlanner" } | { "kind": "chooseInstructions" } | { "kind": "reviewProject" } | { "kind": "chooseAgent" } | { "kind": "revertLastTask" } | { "kind": "openSetting", key: string, } | { "kind": "openFile", path: string, line: number | null, };

/**
 * Copies the conversation up to where a rewind to `item` would cut it, and returns the copy's id.
 */
export type ForkConversation = { conversation: string,
/**
 * Null copies all of it.
 */
item: string | null, };

export type FoundPath = { path: string, isFolder: boolean, };

/**
 * The key stored for an origin. Asked at the start of each task.
 */
export type GetApiKey = { origin: string, };

export type GetCompactionTrace = { conversation: string,
/**
 * Discard the trace first.
 */
clear: boolean, };

/**
 * How full the window would be for the next task. It sends no request and starts no server, so it is provisional.
 */
export type GetContextMeter = { conversation: string, };

export type GetDiagnostics = {
/**
 * Null for the whole workspace.
 */
path: string | null,
/**
 * A file that the host is about to change, or just has. The editor first has its language server look at the
 * file as it is on disk, and waits briefly for that.
 */
settle: string | null, };

/**
 * What an item changed in one file, as hunks.
 */
export type GetDiffHunks = { conversation: string, item: string, absolutePath: string, };

/**
 * Both sides of what an item proposes or changed.
 */
export type GetDiffSides = { conversation: string,
/**
 * A tool item, or the end of a task.
 */
item: string, absolutePath: string, };

export type GetEditorState = Record<symbol, never>;

/**
 * The encoding that the user has named for a file that is not UTF-8, or null.
 */
export type GetEncoding = { path: string, };

/**
 * An image of a user item, as a `data:` URL.
 */
export type GetImage = { conversation: string, image: string, };

/**
 * What `secrets/setMcpCredentials` last stored for a server's URL.
 */
export type GetMcpCredentials = { url: string, };

/**
 * The files that the user has saved, made, renamed or deleted in the editor since a time, in Unix milliseconds.
 */
export type GetSavedFiles = { sinceMs: number, };

/**
 * The folder in which this workspace's conversations are saved.
 */
export type GetStorageLocation = Record<symbol, never>;

export type GetUndoSides = { conversation: string, target: UndoTarget, absolutePath: string, };

/**
 * The text of an open document, or null unless it has unsaved changes.
 */
export type GetUnsavedText = { path: string, };

export type Hunk = {
/**
 * The first line of the hunk in the old text, from 1.
 */
oldStart: number,
/**
 * The first line of the hunk in the new text, from 1.
 */
newStart: number, lines: Array<DiffLine>, };

/**
 * Adds an exported file as a new conversation, and returns its id.
 */
export type ImportConversation = { path: string, };

/**
 * The first request.
 */
export type Initialize = { protocol: number,
/**
 * The client's release. Its major and minor numbers must be the host's.
 */
version: string,
/**
 * The editor's name and version, when the client answers the `editor/*` requests.
 */
editor: string | null, configuration: Configure, };

export type Initialized = { protocol: number, version: string, configured: Configured, };

/**
 * Checks an agent file as it is being edited. It fails with the file's problem, and an `openFile` fix at its line.
 */
export type InspectAgent = { absolutePath: string, text: string, };

export type InstructionFile = { path: string, absolutePath: string,
/**
 * Where it applies, in words.
 */
scope: string, bytes: number, state: InstructionState, };

export type InstructionFiles = { files: Array<InstructionFile>,
/**
 * Whether the user chose the files, instead of using all that are found.
 */
pinned: boolean,
/**
 * What would stop a task, such as a wrong `tools` list.
 */
problem: Notice | null, };

export type InstructionState = "sent" | "cut" | "skipped" | "duplicate" | "notPinned";

export type Item = {
/**
 * Stable for the life of the conversation, also across restarts.
 */
id: string, } & ({ "kind": "user", text: string, images: Array<string>, } | { "kind": "reasoning", text: string, durationMs: number | null, } | { "kind": "answer", text: string, streaming: boolean, } | { "kind": "tool" } & ToolCard | { "kind": "notice" } & Notice | { "kind": "compaction", summary: string, local: boolean, tokensBefore: number, tokensAfter: number, } | { "kind": "undo" } & UndoReport | { "kind": "taskEnd" } & TaskEnd);

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type Level = "info" | "warning" | "error";

export type LineKind = "context" | "added" | "removed";

export type ListAgents = {
/**
 * Null means the one that was opened last.
 */
conversation: string | null, };

/**
 * This workspace's conversations, the latest first.
 */
export type ListConversations = {
/**
 * Only those that hold this text, in any letter case.
 */
query: string | null, };

export type ListInstructions = Record<symbol, never>;

export type ListMcpServers = {
/**
 * Also start those that are idle, as a task would.
 */
start: boolean, };

/**
 * Asks an endpoint for its models.
 */
export type ListModels = {
/**
 * Whose endpoint to ask. Null means the one that the settings name.
 */
conversation: string | null, };

export type ListSkills = Record<symbol, never>;

export type Location = { path: string, line: number,
/**
 * In UTF-16 units.
 */
column: number, };

/**
 * One question of a server's form. All its text is the server's.
 */
export type McpField = { name: string, title: string, description: string, required: boolean, kind: McpFieldKind,
/**
 * For `one` and `many`.
 */
options: Array<McpOption>,
/**
 * Null if it has none. A field that is left out of the answer gets it.
 */
default: JsonValue, };

/**
 * The answer is a string for `text` and `one`, and a list of strings for `many`.
 */
export type McpFieldKind = "text" | "number" | "integer" | "boolean" | "one" | "many";

export type McpFormAnswer = { "action": "accept", content: { [key in string]: JsonValue }, } | { "action": "decline" } | { "action": "cancel" };

export type McpOption = { value: string, label: string, };

export type McpServer = { id: string, source: McpSource,
/**
 * Its entry as written, with no placeholder filled in.
 */
entry: JsonValue, status: McpStatus, };

export type McpSource = { "kind": "file", path: string, absolutePath: string, } | { "kind": "userSettings" } | { "kind": "workspaceSettings" } | { "kind": "session" };

export type McpState = {
/**
 * The `mcp.enabled` setting.
 */
enabled: boolean,
/**
 * By id. An entry that a later one overrides is left out.
 */
servers: Array<McpServer>,
/**
 * Config files that cannot be read.
 */
problems: Array<Notice>, };

export type McpStatus = { "kind": "idle" } | { "kind": "disabled" } | { "kind": "unaccepted", hash: string, } | { "kind": "starting" } | { "kind": "waitingForUser" } | { "kind": "ready", transport: McpTransport, revision: string, signedIn: boolean, tools: Array<McpTool>, } | { "kind": "failed", error: string, };

export type McpTool = {
/**
 * The server's own name for it.
 */
name: string,
/**
 * The name that the model, rules and `tools` lists use.
 */
fullName: string, description: string, };

export type McpTransport = "stdio" | "http" | "sse";

/**
 * How much runs without asking.
 */
export type Mode = "ask" | "accept_edits" | "plan" | "no_ask" | "bypass";

export type ModeOrigin = "default" | "project" | "remembered" | "commandLine" | "agentFile";

/**
 * A model as its endpoint describes it. Null means that the endpoint does not say.
 */
export type ModelInfo = { id: string, contextWindow: number | null, maxOutputTokens: number | null, supportsTools: boolean | null, supportsImages: boolean | null, };

/**
 * Sent just before the editor saves a file, and again after, so that a running command is not blamed for it.
 */
export type NoteSave = { path: string, isWritten: boolean, };

export type Notice = { level: Level, text: string,
/**
 * What the user can do about it, best first.
 */
fixes: Array<Fix>, };

/**
 * Subscribes to a conversation's events. Ask again for a fresh snapshot at any time.
 */
export type OpenConversation = {
/**
 * Null begins a new conversation.
 */
id: string | null, };

/**
 * Shows an http(s) URL and, if the user agrees, opens it in their browser. The result says whether they did.
 */
export type OpenMcpUrl = { server: string, message: string, url: string, };

export type Outcome = "done" | "failed" | "waiting" | "stoppedShort" | "cancelled" | "interrupted";

export type PermissionState = { mode: Mode, origin: ModeOrigin,
/**
 * The mode that applies when the user has chosen none.
 */
workspaceDefault: Mode,
/**
 * A sentence for each setting that makes more or less run than the mode says.
 */
adjustments: Array<string>, sandbox: SandboxState,
/**
 * The project's files that would grant power and are not accepted as they now are.
 */
unaccepted: Array<ProjectGrant>, projectRulesPath: string, userRulesPath: string,
/**
 * What would stop a task, such as a broken rules file.
 */
problem: Notice | null, };

export type Phase = "waiting" | "thinking" | "answering" | "tool" | "approval" | "compacting";

export type PinInstructions = {
/**
 * The absolute paths of the files to send. Null means all that are found.
 */
paths: Array<string> | null, };

export type PlanApproval = "ask" | "skip";

/**
 * As plain text, what the next task would send ahead of the user's words.
 */
export type PreviewContext = { conversation: string, };

/**
 * Changes nothing. It fails while a task runs, or if another git branch is checked out than the task ran on.
 */
export type PreviewUndo = { conversation: string, target: UndoTarget, };

export type ProjectGrant = { path: string, absolutePath: string,
/**
 * What accepting it would allow, one line each.
 */
grants: Array<string>,
/**
 * The project's scripts that it names. A change to one needs accepting too.
 */
scripts: Array<string>,
/**
 * Names this exact content.
 */
hash: string, };

export type Proposal = { "kind": "edit", file: FileSummary, diff: Diff, } | { "kind": "edits", edits: Array<FileEdit>, } | { "kind": "command", command: string, cwd: string, outsideSandbox: boolean, } | { "kind": "read", path: string, } | { "kind": "fetch", url: string, host: string, isRedirect: boolean, } | { "kind": "call", tool: string, arguments: string, } | { "kind": "save", path: string, } | { "kind": "question", question: string, options: Array<string>, } | { "kind": "plan", plan: string, };

export type Provider = "openai" | "anthropic" | "mock";

/**
 * The editor's proxy. With an empty URL the proxy variables apply.
 */
export type ProxySettings = { url: string, noProxy: Array<string>, };

/**
 * A message that was sent during a task, and that the model gets at its next step.
 */
export type QueuedMessage = { id: string, text: string, images: number, };

export type ReasoningEffort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

/**
 * Reads the config files again and restarts every server. The inputs of a failed one are asked for anew.
 */
export type ReloadMcpServers = Record<symbol, never>;

export type RenameConversation = { conversation: string, title: string, };

export type Reveal = { path: string, line: number | null, };

export type SandboxState = { on: boolean,
/**
 * What confines commands, or why nothing does.
 */
detail: string, };

/**
 * Saves an open document. It fails if the document stays unsaved.
 */
export type SaveDocument = { path: string, };

/**
 * The non-empty selection in the active file.
 */
export type Selection = { startLine: number, endLine: number, text: string, };

/**
 * Starts a task, and returns as soon as it has begun. During a task, the message is queued for its next step.
 */
export type SendMessage = { conversation: string, text: string, images: Array<Attachment>, };

/**
 * Keeps the message that the user is writing. It comes back in the conversation's snapshot.
 */
export type SetDraft = { conversation: string, text: string, };

export type SetMcpCredentials = { url: string,
/**
 * Null deletes them.
 */
credentials: string | null, };

/**
 * Sets the mode of a conversation, from its next call. New conversations begin in it too, unless it is `plan`.
 */
export type SetMode = {
/**
 * Null means the one that was opened last.
 */
conversation: string | null,
/**
 * Null goes back to the workspace's default.
 */
mode: Mode | null, };

/**
 * The values that were set explicitly, by key without the `codingHarness.` prefix.
 */
export type SettingLayers = { user: { [key in string]: JsonValue },
/**
 * These come with the project, so the host honours only those that grant no power.
 */
workspace: { [key in string]: JsonValue }, };

export type Severity = "error" | "warning" | "info";

/**
 * Forgets a server's OAuth credentials and inputs, and stops it until the next task.
 */
export type SignOutOfMcpServer = { server: string, };

export type SkillInfo = {
/**
 * A message that starts with `/name` loads it.
 */
name: string, description: string, absolutePath: string,
/**
 * False when `skills.disabled` names it.
 */
enabled: boolean, };

/**
 * Everything needed to draw a conversation. Events with a higher `seq` follow it.
 */
export type Snapshot = { conversation: string, seq: number, items: Array<Item>, status: Status,
/**
 * What `conversation/setDraft` last stored.
 */
draft: string, };

export type Status = {
/**
 * Null while no task runs.
 */
activity: Activity | null,
/**
 * The total of the whole conversation.
 */
usage: Usage,
/**
 * Null until a task has run.
 */
context: ContextMeter | null,
/**
 * The mode that the conversation is in, which a plan or an agent file can change. Null until a task has run.
 */
mode: Mode | null,
/**
 * Where its next request goes, unless its agent file fixes the model.
 */
endpoint: EndpointInfo | null,
/**
 * Null unless the running task works through todos.
 */
todos: TodoProgress | null, queued: Array<QueuedMessage>,
/**
 * The background commands that are running.
 */
background: Array<BackgroundCommand>, };

export type StopBackgroundCommand = { conversation: string, id: string, };

export type StopTask = { conversation: string, };

export type Symbol = { at: Location,
/**
 * The line that it is on, or its kind and name.
 */
text: string, };

export type SymbolQuery = { "kind": "workspace", name: string, } | { "kind": "definition", at: Location, } | { "kind": "references", at: Location, };

export type TaskEnd = { outcome: Outcome,
/**
 * Requests made to the model.
 */
steps: number, usage: Usage, durationMs: number,
/**
 * The todos as the task left them, if it worked on any.
 */
todos: TodoProgress | null,
/**
 * The task's net changes. `diff/sides` opens each.
 */
changes: Array<FileSummary>, };

export type Todo = { text: string, status: TodoStatus, };

/**
 * How far a task has got with its todos.
 */
export type TodoProgress = { todos: Array<Todo>,
/**
 * How often the task has gone on by itself, and how often it may.
 */
round: number, maxRounds: number, mode: Mode, };

export type TodoStatus = "pending" | "inProgress" | "done";

export type ToolCard = { name: string, category: ToolCategory,
/**
 * What the call does in plain words, such as "Read" or "Run".
 */
title: string,
/**
 * What it acts on: a path, a query or a command.
 */
subject: string,
/**
 * Markdown to show in full under the row: a question or a plan.
 */
prose: string | null,
/**
 * The arguments as JSON text, shortened when long.
 */
arguments: string, status: ToolStatus,
/**
 * Live output while the call runs, then the result that the model reads.
 */
output: string, durationMs: number | null,
/**
 * The question that the call is waiting on.
 */
approval: Approval | null,
/**
 * The rule that let the call run unasked.
 */
allowedBy: string | null,
/**
 * What a revert cannot take back of this call.
 */
irreversible: string | null,
/**
 * Says that the model got masks in place of secrets.
 */
masked: string | null,
/**
 * The files that the call changed. `diff/sides` opens each.
 */
changes: Array<FileSummary>, };

export type ToolCategory = "read" | "search" | "edit" | "execute" | "fetch" | "subagent" | "other";

export type ToolStatus = "pending" | "awaitingApproval" | "running" | "done" | "failed" | "refused" | "cancelled";

export type UndoFile = { path: string, absolutePath: string, outcome: UndoOutcome,
/**
 * What would happen to it. Null when it is left alone.
 */
change: ChangeKind | null,
/**
 * Why it is left alone.
 */
reason: string | null,
/**
 * It changed during a long or background command, so the change may not be the agent's.
 */
uncertain: boolean, };

export type UndoOutcome = "restore" | "merge" | "conflict" | "heldBack" | "notCaptured" | "leftOut" | "failed";

export type UndoPreview = {
/**
 * What it does, in a few words.
 */
title: string, files: Array<UndoFile>,
/**
 * Whether it also rewinds the conversation.
 */
rewinds: boolean,
/**
 * Names this exact preview. `undo/apply` refuses if things have changed since.
 */
fingerprint: string, };

/**
 * A revert or rewind that was carried out.
 */
export type UndoReport = { title: string, changes: Array<FileSummary>,
/**
 * The files that it could not revert. They are as they were.
 */
left: Array<UndoFile>, rewound: boolean,
/**
 * Reverts the files that were left in conflict or held back, or opens their merge. Null if there are none.
 */
remainder: UndoTarget | null, };

/**
 * A file's texts for a preview, or for a merge editor. A side that does not exist is null.
 */
export type UndoSides = { current: string | null,
/**
 * With the changes undone. In a conflict, that is without the later edits.
 */
reverted: string | null,
/**
 * In a conflict, the common ancestor of the other two.
 */
base: string | null, };

export type UndoTarget = { "kind": "lastTask", absolutePath: string | null, } | { "kind": "item", item: string, absolutePath: string | null, hunk: number | null, } | { "kind": "rewind", item: string, files: boolean, conversation: boolean, } | { "kind": "steps", entries: Array<number>, absolutePaths: Array<string>, hunk: number | null, } | { "kind": "including", target: UndoTarget, absolutePaths: Array<string>, };

export type Usage = {
/**
 * All input, including the cached tokens below.
 */
inputTokens: number, cacheReadTokens: number, cacheWriteTokens: number, outputTokens: number,
/**
 * Null when neither the endpoint nor the `pricing` setting gives a price.
 */
costUsd: number | null, };
