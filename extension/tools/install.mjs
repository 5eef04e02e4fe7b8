import { installPackages } from "./repository.mjs";

installPackages();
