let isAllowed = false;

/**
 * Lets plugin workers change V8's flags, which apply to the whole process. Only the command line's entry may call this:
 * when Kombustion is a library, the process belongs to another program.
 */
export function allowV8Flags(): void {
  isAllowed = true;
}

export const areV8FlagsAllowed = (): boolean => isAllowed;

/** The flags that a plugin worker should set. They only save time; docs/performance.md says how much. */
export function workerV8Flags(): string[] {
  // V8 prints an error for a flag that it lacks, so each is set only on the versions that are known to have it.
  const nodeMajor = Number.parseInt(process.versions.node, 10);
  if (!isAllowed || nodeMajor > 24) return [];
  // Optimising QuickJS costs more than it saves in any but the longest runs.
  const flags = ["--no-wasm-dynamic-tiering", "--no-wasm-tier-up", "--wasm-lazy-validation"];
  // Node.js 20 optimises JavaScript so early that, in a short run, its compiler takes a core from the two threads.
  return nodeMajor === 20 ? [...flags, "--interrupt-budget=1500000"] : flags;
}
