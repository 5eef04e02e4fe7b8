import { render } from "preact";
import type { ToAgentEditor } from "../../agents/messages";
import { AgentEditor } from "./AgentEditor";
import { receive, send } from "./state";

window.addEventListener("message", (event: MessageEvent<ToAgentEditor>) => receive(event.data));
render(<AgentEditor />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "app" })));
send({ type: "ready" });
