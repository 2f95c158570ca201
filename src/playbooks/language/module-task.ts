import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { nearest, suggest } from "../../diagnostics/suggest.js";
import { tagOf } from "../../documents/jet-dialect.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { isContainer, type Key, type Mapping, type Value } from "../../documents/value.js";
import { BUILT_INS } from "../modules/index.js";
import { asVariables } from "../variables/written.js";
import { withoutNulls } from "./files.js";
import { FLOW_TAGS } from "./flow.js";
import { moduleHint } from "./key-hints.js";
import type { Task, TaskBase } from "./model.js";
import { withNameAsKey } from "./name-as-key.js";

import { inherit, type ListReader, type Nesting } from "./nesting.js";
import { readOwnKeys } from "./own-keys.js";
import type { ReadContext } from "./read-context.js";
import { asSourceText } from "./texts.js";

/** A task that runs the module `tag`. */
export async function readModuleTask(
  tag: string,
  written: Mapping,
  place: Place,
  outer: Nesting,
  { base, context }: ListReader,
): Promise<Task> {
  const module = await findModule(tag, base, context);
  requireKeys(written);
  const builtIn = "builtIn" in module ? module.builtIn : undefined;
  const own = readOwnKeys(written, tag, place, builtIn === undefined || builtIn.saves === true);
  const given = withNameAsKey(own.given, written, builtIn);
  const isData = (key: Key): boolean => builtIn?.data?.includes(key as string) === true;
  const asText = (item: Value, key: Key): Value => {
    if (!isData(key) || typeof item === "boolean") return asSourceText(given, key);
    return isContainer(item) ? asVariables(item as Mapping, context.report) : item;
  };
  const keys = builtIn === undefined ? given : withoutNulls(rewriteEntries(given, asText));
  return { ...inherit(own, outer), tag, place, module, base, keys };
}

export function requireKeys(written: Mapping): void {
  const tag = tagOf(written);
  if (tag?.hasKeys !== false) return;
  throw failure("bad-task", `!${tag.name} must be followed by a map.`, { hint: "Write its keys on the lines below." });
}

async function findModule(name: string, { plugin }: TaskBase, context: ReadContext): Promise<Task["module"]> {
  const builtIn = await BUILT_INS.get(name)?.();
  if (builtIn !== undefined) return { builtIn };
  if (name.includes("::") || !nearest(name, BUILT_INS.keys(), 2)) {
    const found = await (await context.catalogue()).findMember("modules", name, plugin).catch((error) => {
      if (name.includes("::") || error.diagnostics?.[0]?.hint?.startsWith("Did you mean")) throw error;
    });
    if (found !== undefined) return found;
  }
  const hint = moduleHint(name) ?? suggest(name, [...BUILT_INS.keys(), ...Object.keys(FLOW_TAGS)]);
  throw failure("unknown-module", `There is no module called ${name}.`, { hint });
}
