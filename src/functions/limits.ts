import { DOCUMENT_LIMITS } from "../documents/limits.js";

export const FUNCTION_LIMITS = {
  /** Of one result. */
  nodes: DOCUMENT_LIMITS.nodes,
  characters: DOCUMENT_LIMITS.bytes,
  nesting: DOCUMENT_LIMITS.depth,
  /** Plugin calls inside plugin calls. */
  depth: 16,
  /** Calls and runs of blocks, for one template. */
  calls: 1_000_000,
  /** The items of all their results, with 16 characters counting as one. */
  items: 50_000_000,
} as const;
