import { setMaxListeners } from "node:events";
import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Clock } from "../../host/clock.js";

const FIRST_PAUSE = 150;
const GROWTH = 1.5;

export function throwIfStopped({ aborted, reason }: AbortSignal): void {
  if (aborted) throw reason instanceof KombustionError ? reason : failure("interrupted", "Interrupted.");
}

/**
 * Waits for `work`, but throws as soon as `signal` is aborted. The work goes on, so it must be harmless, like a
 * download.
 */
export async function unlessStopped<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  let stop = (): void => {};
  const stopped = new Promise<void>((resolve) => {
    stop = resolve;
  });
  if (signal.aborted) stop();
  // All the stacks of a project share the signal.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", stop);
  await Promise.race([work.catch(() => {}), stopped]);
  signal.removeEventListener("abort", stop);
  throwIfStopped(signal);
  return work;
}

/** Pauses that grow to `longest` milliseconds, with jitter so that parallel runs drift apart. */
export function backoff(clock: Clock, signal: AbortSignal | undefined, longest: number): () => Promise<void> {
  let pause = FIRST_PAUSE;
  return async () => {
    await clock.sleep(pause * (0.75 + Math.random() / 2), signal).catch(() => throwIfStopped(signal as AbortSignal));
    pause = Math.min(longest, pause * GROWTH);
  };
}
