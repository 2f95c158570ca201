import type { Definition } from "../define.js";

export const GRAPH_COMMANDS: Definition[] = [];
