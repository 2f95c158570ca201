import { privateFileCases } from "./private-files.cases.js";

privateFileCases("ssh");
