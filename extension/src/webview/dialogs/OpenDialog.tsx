import type { ComponentType, JSX } from "preact";
import type { DialogName } from "../../panelProtocol";
import { McpDialog } from "../mcp/McpDialog";
import { dialog } from "../state";
import { UndoDialog } from "../undo/UndoDialog";
import { ContextDialog } from "./ContextDialog";
import { HelpDialog } from "./HelpDialog";
import { ProjectDialog } from "./ProjectDialog";
import { SettingsDialog } from "./SettingsDialog";
import { TraceDialog } from "./TraceDialog";

const DIALOGS: Record<DialogName, ComponentType> = {
  context: ContextDialog,
  settings: SettingsDialog,
  trace: TraceDialog,
  project: ProjectDialog,
  mcp: McpDialog,
  undo: UndoDialog,
  help: HelpDialog,
};

export function OpenDialog(): JSX.Element | null {
  const Shown = dialog.name.value && DIALOGS[dialog.name.value];
  return Shown && <Shown />;
}
