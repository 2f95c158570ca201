import { pluginModuleCases } from "./plugin-modules.cases.js";

pluginModuleCases("ssh");
