import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import type { Value } from "../../documents/value.js";
import { INHERITED_KEYS } from "./flow.js";
import { conditionEntries } from "./keys.js";
import type { Enclosure, Task, TaskBase } from "./model.js";
import { entriesOf, listOf, mappingOf, type OwnKeys } from "./own-keys.js";
import type { ReadContext } from "./read-context.js";
import type { TaskFiles } from "./task-files.js";

/** What the blocks and includes around a list of tasks pass on to it. */
export interface Nesting extends Pick<Task, "modifiers" | "tags" | "subscription" | "runsOnce" | "within"> {
  /** Whether the list is part of one whole, so that its tasks cannot be handlers of different names. */
  readonly isOneHandler: boolean;
  /** The files that are being read, outermost first. */
  readonly files: readonly { readonly id: string; readonly name: string }[];
}

/** What a block or an include needs to read the tasks inside it. */
export interface ListReader {
  readonly base: TaskBase;
  readonly context: ReadContext;
  readonly files: TaskFiles;
  list(list: Value | undefined, place: Place, nesting: Nesting): Promise<Task[]>;
}

/** Ends the reading of a whole list, where going on would only repeat the fault. */
export class NestingRefusal extends Error {
  /** `cycleStart` is the position in `Nesting.files` of the file that a cycle returns to. */
  constructor(
    readonly fault: Error,
    readonly cycleStart?: number,
  ) {
    super(fault.message);
  }
}

export const TOP_LEVEL: Nesting = {
  modifiers: new Map(),
  tags: [],
  subscription: undefined,
  runsOnce: false,
  within: [],
  isOneHandler: false,
  files: [],
};

type Inherited = Pick<Task, "name" | "modifiers" | "tags" | "subscription" | "runsOnce" | "within">;

/** A task's own keys with those that it inherits. Tags and notifications add up. Otherwise its own key wins. */
export function inherit(own: OwnKeys, outer: Nesting): Inherited {
  if (own.subscription !== undefined && outer.isOneHandler) {
    throw failure("bad-task", "This task is part of a larger handler, so it cannot subscribe by itself.", {
      ...placeOf(own.modifiers, ["subscribe"]),
      hint: "Write with.subscribe only on the block or the include around it.",
    });
  }
  const maps = [outer.modifiers, own.modifiers];
  const modifiers = mappingOf(maps.flatMap(entriesOf));
  if (maps.every((map) => map.has("notify")))
    modifiers.set("notify", listOf(maps.flatMap((map) => conditionEntries(map, "notify"))));
  return {
    name: own.name,
    modifiers,
    tags: [...outer.tags, ...own.tags],
    subscription: own.subscription ?? outer.subscription,
    runsOnce: own.runsOnce ?? outer.runsOnce,
    within: outer.within,
  };
}

/** Divides the keys of a block or an include into those that stay with it and those that go to its tasks. */
export function divide(own: OwnKeys, outer: Nesting): { kept: Inherited; inside(enclosure: Enclosure): Nesting } {
  const all = inherit(own, outer);
  const part = (isPassed: boolean) =>
    mappingOf(entriesOf(all.modifiers).filter(([, key]) => INHERITED_KEYS.includes(key) === isPassed));
  return {
    kept: { ...all, modifiers: part(false) },
    inside: (enclosure) => ({
      ...all,
      modifiers: part(true),
      within: [...outer.within, enclosure],
      isOneHandler: outer.isOneHandler || all.subscription !== undefined,
      files: outer.files,
    }),
  };
}
