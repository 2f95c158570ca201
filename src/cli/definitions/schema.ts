import type { Definition } from "../define.js";

export const SCHEMA_COMMANDS: Definition[] = [];
