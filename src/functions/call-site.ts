import type { Call } from "../plugin-api/functions.js";

/** `this` in a core function. */
export interface CallSite extends Call {}
