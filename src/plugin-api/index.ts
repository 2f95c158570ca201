export { type Asking, ask } from "./asks.js";
export { eachBranch, orDefault } from "./branches.js";
export { type Backend, type PluginFunction, signature } from "./functions.js";
export { getAtt, type Intrinsic, isIntrinsic, ref, sub } from "./intrinsics.js";
export { hostModule, type Module, type Verdict } from "./module.js";
export { type Fragment, type Parser, type ParserInput, parser, type Resource } from "./parser.js";
export { definePlugin, type Plugin } from "./plugin.js";
export type { JsonSchema } from "./schema.js";
export { Deferred, Sensitive } from "./secrets.js";
