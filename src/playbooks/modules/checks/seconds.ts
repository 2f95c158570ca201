// A timer cannot count much further than 24 days.
const MAX_SECONDS = 7 * 24 * 60 * 60;

/** The schema of a length of time. */
export const seconds = <const Description extends string>(description: Description) =>
  ({ type: "number", minimum: 0, maximum: MAX_SECONDS, description }) as const;

export const inSeconds = (count: number): string => `${count} ${count === 1 ? "second" : "seconds"}`;
