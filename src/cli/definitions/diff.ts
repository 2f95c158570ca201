import type { Definition } from "../define.js";

export const DIFF_COMMANDS: Definition[] = [];
