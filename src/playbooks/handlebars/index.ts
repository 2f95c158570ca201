export { type Condition, holds, parseCondition } from "./condition.js";
export { joined, type OutputGuard, type RenderedFragment, type TextProvenance } from "./fragments.js";
export { parseTemplate } from "./parse-template.js";
export { render } from "./render.js";
export type { TemplateScope } from "./scope.js";
export type { FunctionUse, Locate, Template } from "./syntax.js";
export { printValue } from "./values.js";
