import { isOwnProcess } from "../own-process.js";

/** The flags that a plugin worker should set. They apply to the whole process, and only save time. */
export function workerV8Flags(): string[] {
  // V8 prints an error for a flag that it lacks, so each is set only on the versions that are known to have it.
  const nodeMajor = Number.parseInt(process.versions.node, 10);
  if (!isOwnProcess() || nodeMajor > 24) return [];
  // Optimising QuickJS costs more than it saves in any but the longest runs.
  const flags = ["--no-wasm-dynamic-tiering", "--no-wasm-tier-up", "--wasm-lazy-validation"];
  // Node.js 20 optimises JavaScript so early that, in a short run, its compiler takes a core from the two threads.
  return nodeMajor === 20 ? [...flags, "--interrupt-budget=1500000"] : flags;
}
