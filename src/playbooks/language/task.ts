import { failure, KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { nearest, suggest } from "../../diagnostics/suggest.js";
import { tagOf } from "../../documents/jet-dialect.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { inheritSpans, recordSpans, type Span, spanOf, spelledText } from "../../documents/spans.js";
import {
  child,
  childMapping,
  describeKind,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  type Value,
} from "../../documents/value.js";
import { checkValue } from "../../schemas/check.js";
import { BUILT_INS } from "../modules/index.js";
import { asVariables } from "../variables/written.js";
import { describeMismatches, refuseEmpty, withoutNulls } from "./files.js";
import { isCertainMismatch } from "./keys.js";
import type { Task, TaskBase } from "./model.js";
import { AND, SAVE, WITH } from "./modifiers.js";
import { withNameAsKey } from "./name-as-key.js";
import type { ReadContext } from "./read-context.js";
import { asSourceText } from "./texts.js";

const OWN_KEYS = {
  type: "object",
  properties: { name: { type: ["string", "boolean"] }, with: WITH, and: AND, save: SAVE },
} as const;

/** The tasks of a list. Those with faults are reported and left out. */
export async function readTasks(
  list: Value | undefined,
  place: Place,
  base: TaskBase,
  context: ReadContext,
): Promise<Task[]> {
  if (list === undefined || list === null) return [];
  if (!Array.isArray(list)) {
    const hint = "Start each task with a dash and its module's tag, as in - !shell.";
    context.report.error("bad-task", `Tasks must be a list, not ${describeKind(list)}.`, { ...place, hint });
    return [];
  }
  const tasks: Task[] = [];
  for (const at of list.keys()) {
    const where = placeOfTask(list, at);
    const task = await context.report.attempt(() => readTask(list[at] as Value, where, base, context), where);
    if (task !== undefined) tasks.push(task);
  }
  return tasks;
}

/** The place of a task's tag. The YAML node starts after the tag, which may be on the line above. */
function placeOfTask(list: Value[], at: number): Place {
  const { source, key } = spanOf(list, at) as Span;
  const from = at === 0 ? 0 : (spanOf(list, at - 1) as Span).key;
  const found = source.text.slice(from, key).lastIndexOf(`!${tagOf(list[at])?.name}`);
  return source.placeAt(found === -1 ? key : from + found);
}

async function readTask(written: Value, place: Place, base: TaskBase, context: ReadContext): Promise<Task> {
  const tag = tagOf(written);
  if (!isMapping(written) || tag === undefined) {
    const meant = isMapping(written) ? [...written.keys()].find((key) => BUILT_INS.has(key)) : undefined;
    throw failure("bad-task", "A task must start with its module's tag.", {
      hint: `Write - !${meant ?? "shell"}, and its keys on the lines below.`,
    });
  }
  const module = await findModule(tag.name, context);
  if (!tag.hasKeys)
    throw failure("bad-task", `!${tag.name} must be followed by a map.`, {
      hint: "Write its keys on the lines below.",
    });
  const builtIn = "builtIn" in module ? module.builtIn : undefined;
  const isOwn = (key: string): boolean =>
    Object.hasOwn(OWN_KEYS.properties, key) && (key !== "save" || builtIn === undefined || builtIn.saves === true);
  const part = (wanted: boolean): Mapping =>
    inheritSpans(new Map([...written].filter(([key]) => isOwn(key) === wanted)), written);
  refuseEmpty(childMapping(written, "with"), ["delegate_to", "sudo"], "bad-task");
  const own = withoutNulls(rewriteEntries(part(true), (value) => (isMapping(value) ? withoutNulls(value) : value)));
  const { value, mismatches } = checkValue(own, OWN_KEYS, { isUntypedText: () => true });
  const certain = mismatches.filter(
    (found) => isCertainMismatch(own, found) || /^(tags|subscribe)$/.test(String(found.path[1])),
  );
  if (certain.length > 0)
    throw new KombustionError(describeMismatches(certain, own, { code: "bad-task", subject: `!${tag.name}`, place }));
  const [tags = [], subscription] = ["tags", "subscribe"].map((key) => child(child(value, "with"), key));
  const given = withNameAsKey(part(false), written, builtIn);
  // A repository's `name` is the task's too.
  if (own.has("name") && builtIn?.properties.properties?.name) given.set("name", own.get("name") as Value);
  const isData = (key: Key): boolean => builtIn?.data?.includes(key as string) === true;
  const asText = (item: Value, key: Key): Value => {
    if (!isData(key) || typeof item === "boolean") return asSourceText(given, key);
    return isContainer(item) ? asVariables(item as Mapping, context.report) : item;
  };
  return {
    tag: tag.name,
    place,
    module,
    base,
    name: own.has("name") ? spelledText(own, "name") : undefined,
    keys: builtIn === undefined ? given : withoutNulls(rewriteEntries(given, asText)),
    modifiers: flattened(own),
    tags: tags as string[],
    subscription: subscription as string | undefined,
  };
}

function flattened(own: Mapping): Mapping {
  const entries = [childMapping(own, "with"), childMapping(own, "and")]
    .flatMap((map) => Array.from(map.keys(), (key) => ({ map, key })))
    .concat(own.has("save") ? { map: own, key: "save" } : []);
  const modifiers: Mapping = new Map(entries.map(({ map, key }) => [key, map.get(key) as Value]));
  recordSpans(modifiers, new Map(entries.map(({ map, key }): [Key, Span] => [key, spanOf(map, key) as Span])));
  return modifiers;
}

async function findModule(name: string, context: ReadContext): Promise<Task["module"]> {
  const builtIn = BUILT_INS.get(name);
  if (builtIn !== undefined) return { builtIn };
  if (name.includes("::") || !nearest(name, BUILT_INS.keys(), 2)) {
    const found = await (await context.catalogue()).findMember("modules", name).catch((error) => {
      if (name.includes("::") || error.diagnostics?.[0]?.hint?.startsWith("Did you mean")) throw error;
    });
    if (found !== undefined) return found;
  }
  throw failure("unknown-module", `There is no module called ${name}.`, { hint: suggest(name, BUILT_INS.keys()) });
}
