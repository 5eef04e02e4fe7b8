// Builds both sides in place, for development mode. `--host PATH` takes a host that is already built.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundle } from "./bundle.mjs";
import { buildHost, stageHost } from "./host.mjs";
import { EXTENSION } from "./repository.mjs";

const { values } = parseArgs({ options: { host: { type: "string" } } });
await bundle(join(EXTENSION, "dist"), { minify: false });
await stageHost(values.host ?? buildHost("dev"), join(EXTENSION, "bin"));
