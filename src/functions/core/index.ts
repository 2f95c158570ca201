import type { CoreFunction } from "../frame.js";
import { DEFERRED_ONLY } from "./deferred-only.js";
import { LOOKUP } from "./lookup.js";
import { PROJECT } from "./project.js";
import { PURE_FUNCTIONS } from "./pure.js";
import { STATEMENTS } from "./statements.js";

export const CORE_FUNCTIONS: ReadonlyMap<string, CoreFunction> = new Map(
  Object.entries({ ...PURE_FUNCTIONS, ...PROJECT, ...LOOKUP, ...STATEMENTS, ...DEFERRED_ONLY }),
);
