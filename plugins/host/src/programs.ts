import { type Asking, ask } from "kombustion/plugin-api";

export function failure(program: string, { rc, err }: { rc: number; err: string }): Error {
  return new Error(rc === 127 ? `${program} is not installed on the host` : `${program} failed: ${err.trim() || rc}`);
}

/** Runs a program that must succeed, and gives its output less the final newline. */
export function* succeed(command: readonly string[], options?: { input: string }): Asking<string> {
  const result = yield* ask.run(command, options);
  if (result.rc !== 0) throw failure(command[0] as string, result);
  return result.out.replace(/\n$/, "");
}

/** A path that no program can take for an option. */
export const asOperand = (path: string): string => (path.startsWith("/") ? path : `./${path}`);
