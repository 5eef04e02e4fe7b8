import { join } from "node:path";
import { installPackages, ROOT } from "./repository.mjs";

installPackages();
installPackages(join(ROOT, "crates/harness-host/tests/peers"));
