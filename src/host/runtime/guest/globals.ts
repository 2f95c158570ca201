function forbid(attempt: string, lacking: string): () => never {
  return () => {
    throw new Error(
      `${attempt} is not available: a plugin has no ${lacking}, so that it always gives the same answer.`,
    );
  };
}

function show(value: unknown): string {
  if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

/** Takes the clock and randomness away from the guest, and gives it a console. */
export function prepareGlobals(log: (line: string) => void): void {
  const RealDate = Date;
  const readClock = forbid("The current date", "clock");
  const PureDate = new Proxy(RealDate, {
    apply: readClock,
    construct: (target, args, newTarget) =>
      args.length === 0 ? readClock() : Reflect.construct(target, args, newTarget),
  });
  RealDate.now = forbid("Date.now()", "clock");
  RealDate.prototype.constructor = PureDate;
  Math.random = forbid("Math.random()", "randomness");

  const write = (...values: unknown[]): void => log(values.map(show).join(" "));
  Object.assign(globalThis, {
    Date: PureDate,
    console: { log: write, info: write, warn: write, error: write, debug: write },
  });
}
