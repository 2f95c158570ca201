import { guardedCommandCases } from "./guarded-commands.cases.js";

guardedCommandCases("ssh");
