import { commandCases } from "./commands.cases.js";

commandCases("ssh");
