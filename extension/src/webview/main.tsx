import { render } from "preact";
import type { ToPanel } from "../panelProtocol";
import { App } from "./App";
import { post } from "./bridge";
import { acceptDroppedFiles } from "./composer/Attachments";
import { focusComposer, receive } from "./state";

window.addEventListener("message", (event: MessageEvent<ToPanel>) => receive(event.data));
// Opening the view focuses the page as a whole, where typing would go nowhere.
window.addEventListener("focus", () => document.activeElement === document.body && focusComposer());
acceptDroppedFiles();
render(<App />, document.body.appendChild(Object.assign(document.createElement("div"), { id: "app" })));
post({ type: "ready" });
