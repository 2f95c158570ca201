import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import type { Mapping } from "../../documents/value.js";
import { readFlowTask } from "./flow-task.js";
import type { Task } from "./model.js";
import type { ListReader, Nesting } from "./nesting.js";

/** A `!block`, followed by all the tasks inside it. */
export async function readBlock(written: Mapping, place: Place, outer: Nesting, reader: ListReader): Promise<Task[]> {
  const { head, given, inside } = readFlowTask("block", written, place, reader.base, outer);
  const { modifiers } = inside({ head, section: "tasks" });
  if (given.has("rescue") && modifiers.get("ignore_errors") === true) {
    throw failure("bad-task", "This rescue would not run, as ignore_errors covers every task of its block.", {
      ...placeOf(given, ["rescue"]),
      hint: "Remove one of the two, or give ignore_errors to single tasks.",
    });
  }
  const lists = [[head]];
  for (const section of ["tasks", "rescue", "always"] as const) {
    const nesting = inside({ head, section });
    const isOneHandler = nesting.isOneHandler || given.has("rescue") || given.has("always");
    lists.push(await reader.list(given.get(section), placeOf(given, [section]), { ...nesting, isOneHandler }));
  }
  return lists.flat();
}
