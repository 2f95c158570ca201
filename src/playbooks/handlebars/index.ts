export { type Condition, holds, parseCondition } from "./condition.js";
export { type Fragment, joined, type OutputGuard, type Provenance } from "./fragments.js";
export { parseTemplate } from "./parse-template.js";
export { render } from "./render.js";
export type { Scope } from "./scope.js";
export type { FunctionUse, Locate, Template } from "./syntax.js";
export { printValue } from "./values.js";
