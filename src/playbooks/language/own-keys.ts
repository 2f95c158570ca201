import { KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { inheritSpans, recordSpans, type Span, spanOf, spelledText } from "../../documents/spans.js";
import {
  type Container,
  child,
  childMapping,
  isMapping,
  type Key,
  type Mapping,
  type Value,
} from "../../documents/value.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatches, refuseEmpty, withoutNulls } from "./files.js";
import { isCertainMismatch } from "./keys.js";
import type { Task } from "./model.js";
import { AND, SAVE, WITH } from "./modifiers.js";

const OWN_KEYS = {
  type: "object",
  properties: { name: { type: ["string", "boolean"] }, with: WITH, and: AND, save: SAVE },
} as const;

/** The keys that any task may have. */
export interface OwnKeys extends Pick<Task, "name" | "modifiers" | "tags" | "subscription"> {
  readonly runsOnce: boolean | undefined;
}

/** Splits a task into the keys that any task may have, which are checked, and those that are `given` to its module. */
export function readOwnKeys(written: Mapping, tag: string, place: Place, saves: boolean): OwnKeys & { given: Mapping } {
  const isOwn = (key: string): boolean => Object.hasOwn(OWN_KEYS.properties, key) && (key !== "save" || saves);
  const part = (wanted: boolean): Mapping =>
    inheritSpans(new Map([...written].filter(([key]) => isOwn(key) === wanted)), written);
  refuseEmpty(childMapping(written, "with"), ["delegate_to", "sudo", "run_once"], "bad-task");
  const own = withoutNulls(rewriteEntries(part(true), (value) => (isMapping(value) ? withoutNulls(value) : value)));
  const { value, mismatches } = checkValue(own, OWN_KEYS, { isUntypedText: () => true });
  const certain = mismatches.filter(
    (found) => isCertainMismatch(own, found) || /^(tags|subscribe|run_once)$/.test(String(found.path[1])),
  );
  if (certain.length > 0)
    throw new KombustionError(describeMismatches(certain, own, { code: "bad-task", subject: `!${tag}`, place }));
  const literal = (key: string): Value | undefined => child(child(value, "with"), key);
  const entries = [childMapping(own, "with"), childMapping(own, "and")].flatMap(entriesOf);
  return {
    name: own.has("name") ? spelledText(own, "name") : undefined,
    modifiers: mappingOf(own.has("save") ? [...entries, [own, "save"]] : entries),
    tags: (literal("tags") ?? []) as string[],
    subscription: literal("subscribe") as string | undefined,
    runsOnce: literal("run_once") as boolean | undefined,
    given: part(false),
  };
}

export const entriesOf = (map: Mapping): [Mapping, string][] => Array.from(map.keys(), (key) => [map, key]);

/** One map of entries from several, each with the place where it was written. A later entry beats an earlier one. */
export function mappingOf(entries: readonly [Mapping, string][]): Mapping {
  const map: Mapping = new Map(entries.map(([holder, key]) => [key, holder.get(key) as Value]));
  recordSpans(map, new Map(entries.map(([holder, key]): [Key, Span] => [key, spanOf(holder, key) as Span])));
  return map;
}

/** The same for a list. */
export function listOf(entries: readonly [Container, Key][]): Value[] {
  const list = entries.map(([holder, key]) => child(holder, key) as Value);
  recordSpans(list, new Map(entries.map(([holder, key], at): [Key, Span] => [at, spanOf(holder, key) as Span])));
  return list;
}
