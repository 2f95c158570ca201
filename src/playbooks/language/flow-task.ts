import { failure, KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import type { Mapping } from "../../documents/value.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatches, withoutNulls } from "./files.js";
import { FLOW_MODULE, FLOW_TAGS, type FlowTag } from "./flow.js";
import type { Enclosure, Task, TaskBase } from "./model.js";
import { WITH } from "./modifiers.js";
import { divide, type Nesting } from "./nesting.js";
import { readOwnKeys } from "./own-keys.js";

const PER_TASK = "Tasks are retried one by one, so put it on each task that needs it.";
const ADVICE: Record<string, string> = {
  items: "To repeat several tasks, move them to a file, and give with.items to an !include of it.",
  retry: PER_TASK,
  delay: PER_TASK,
};

export interface FlowTask {
  /** Its `keys` are empty. */
  readonly head: Task;
  readonly given: Mapping;
  inside(enclosure: Enclosure): Nesting;
}

/** Reads and checks what a block, an include and a flush have in common. */
export function readFlowTask(tag: FlowTag, written: Mapping, place: Place, base: TaskBase, outer: Nesting): FlowTask {
  const { properties, modifiers } = FLOW_TAGS[tag];
  const own = readOwnKeys(written, tag, place, false);
  const given = withoutNulls(own.given);
  const { mismatches } = checkValue(given, properties, { isUntypedText: () => true });
  if (mismatches.length > 0)
    throw new KombustionError(describeMismatches(mismatches, given, { code: "bad-task", subject: `!${tag}`, place }));
  const refused = [...own.modifiers.keys()].find((key) => !(modifiers as readonly string[]).includes(key));
  if (refused !== undefined) {
    throw failure("bad-task", `!${tag} does not take ${refused in WITH.properties ? "with" : "and"}.${refused}.`, {
      ...placeOf(own.modifiers, [refused]),
      hint: tag === "flush_handlers" ? "Each handler runs with its own keys." : ADVICE[refused],
    });
  }
  const { kept, inside } = divide(own, outer);
  return { head: { ...kept, tag, place, base, module: { builtIn: FLOW_MODULE }, keys: new Map() }, given, inside };
}
