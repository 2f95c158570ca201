import { KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { type Container, child, isContainer, isMapping, type Key, type Value } from "../../documents/value.js";
import {
  conditionReferences,
  type ReferenceSegment,
  templateReferences,
  type VariableReference,
} from "../handlebars/references.js";
import type { SourceFiles } from "../tasks/source-files.js";
import { isExpression, variablesRead } from "./expressions.js";
import { conditionEntries } from "./keys.js";
import type { Task } from "./model.js";
import { conditionAt, isOneTag, isTemplated, templateAt, templatedEntries } from "./texts.js";

/** One place where a task reads a variable. */
export interface VariableUse {
  readonly segments: readonly ReferenceSegment[];
  /** The path as it was written, where that differs from the segments. */
  readonly text?: string;
  /** `listed` is for a name that `!debug` is asked to print. */
  readonly use: VariableReference["use"] | "listed";
  readonly place: Place;
  readonly isInFile?: boolean;
}

export const isPlainMap = (value: Value): boolean => isMapping(value) && !isExpression(value);

/** Gives no uses for a text that does not parse or a file that is missing. Both have been reported already. */
export function parsed(find: () => VariableUse[]): VariableUse[] {
  try {
    return find();
  } catch (error) {
    if (error instanceof KombustionError) return [];
    throw error;
  }
}

function asUses(references: Iterable<VariableReference>, isInFile = false): VariableUse[] {
  return Array.from(references, ({ path, segments, use, locate }) => ({
    segments,
    text: path.text,
    use,
    isInFile,
    get place() {
      return locate(path.offset);
    },
  }));
}

export function usesAt(holder: Container, key: Key): VariableUse[] {
  const called = Array.from(variablesRead(child(holder, key) ?? null), (name): VariableUse => {
    return { segments: [name], use: "needed", place: placeOf(holder, [key], "value") };
  });
  const texts = [...templatedEntries(holder, key)];
  return [...called, ...texts.flatMap(([inner, at]) => asUses(templateReferences(templateAt(inner, at))))];
}

/** For a key where a lone `{{ }}` gives the value itself, and prints nothing. */
function wholeUsesAt(holder: Container, key: Key): VariableUse[] {
  const isWhole = isOneTag(child(holder, key));
  return usesAt(holder, key).map((one) => (isWhole && one.use === "printed" ? { ...one, use: "needed" } : one));
}

export function conditionUses(keys: Task["keys"], key: string): VariableUse[] {
  return conditionEntries(keys, key).flatMap(([holder, at]) =>
    isContainer(child(holder, at)) ? usesAt(holder, at) : asUses(conditionReferences(conditionAt(holder, at))),
  );
}

export function taskUses({ tag, keys, modifiers, module, base }: Task, sources: SourceFiles): VariableUse[] {
  const builtIn = "builtIn" in module ? module.builtIn : undefined;
  const uses = [...modifiers.keys()]
    .filter((key) => !/^(condition|items|tags|subscribe)$/.test(key))
    .flatMap((key) => usesAt(modifiers, key));
  for (const [key, value] of keys) {
    // A module's own condition sees the task's result, and an assertion's message is rendered only on failure.
    if (builtIn?.conditions?.includes(key) || (tag === "assert" && key === "msg") || key === "use") continue;
    if (key === builtIn?.source?.inline) uses.push(...wholeUsesAt(keys, key));
    else if (tag === "include" && isPlainMap(value))
      for (const name of (value as Task["keys"]).keys()) uses.push(...wholeUsesAt(value as Container, name));
    else if (key !== builtIn?.assigns || !isPlainMap(value)) uses.push(...usesAt(keys, key));
    else
      for (const name of (value as Task["keys"]).keys())
        if (isTemplated(child(value, name))) uses.push(...usesAt(value as Container, name));
  }
  const listed = tag === "debug" ? keys.get("vars") : undefined;
  for (const [at, name] of (Array.isArray(listed) ? listed : []).entries()) {
    if (typeof name === "string" && !isTemplated(name))
      uses.push({ segments: [name], use: "listed", place: placeOf(listed, [at]) });
  }
  const source = builtIn?.source?.folder === "templates" ? keys.get(builtIn.source.key) : undefined;
  if (typeof source !== "string" || isTemplated(source)) return uses;
  const inFile = parsed(() =>
    asUses(templateReferences(sources.template(sources.find(source, "templates", base))), true),
  );
  return [...uses, ...inFile];
}
