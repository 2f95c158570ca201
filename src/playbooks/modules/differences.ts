import type { Asking } from "../../plugin-api/asks.js";
import type { Verdict } from "../../plugin-api/module.js";
import { CallError, NOT_YET } from "./contract.js";

/** One field that is not as the task wants it. */
export interface Difference {
  readonly field: string;
  readonly diff: string;
}

export const difference = (field: string, found: string | number, wanted: string | number): Difference => ({
  field,
  diff: `${field}: ${found === "" ? "(none)" : found} -> ${wanted === "" ? "(none)" : wanted}`,
});

/** No difference if the task leaves the field out. */
export function compare<T extends string | number>(field: string, found: T, wanted: T | undefined): Difference[] {
  return wanted === undefined || wanted === found ? [] : [difference(field, found, wanted)];
}

/** Adds a consequence of a change to what a plan shows. */
export function noting(differences: readonly Difference[], note: string): Difference[] {
  return differences.map(({ field, diff }) => ({ field, diff: `${diff} (${note})` }));
}

export function modifying(differences: readonly Difference[]): Verdict {
  if (differences.length === 0) return { need: "nothing" };
  return {
    need: "modify",
    fields: differences.map(({ field }) => field),
    diff: differences.map(({ diff }) => diff).join("\n"),
  };
}

/** Shows the fields that the task gives. */
export function creating(fields: Readonly<Record<string, string | number | undefined>>): Verdict {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== "");
  return { need: "create", diff: given.map(([field, value]) => `${field}: ${value}`).join("\n") };
}

/** Marks a query's refusals as `NOT_YET`, because an earlier task may fix the cause, such as a missing program. */
export function* uncertainInPlan(query: Asking<Verdict>): Asking<Verdict> {
  try {
    return yield* query;
  } catch (error) {
    throw error instanceof CallError ? new CallError(error.message, { code: NOT_YET, ...error.more }) : error;
  }
}
