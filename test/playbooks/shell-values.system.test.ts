import { shellValueCases } from "./shell-values.cases.js";

shellValueCases("ssh");
