import { failure, type Place } from "../../diagnostics/diagnostic.js";
import { tagOf } from "../../documents/jet-dialect.js";
import { recordSpans, type Span, spanOf } from "../../documents/spans.js";
import { child, describeKind, isMapping, type Mapping, type Value } from "../../documents/value.js";
import { BUILT_INS } from "../modules/index.js";
import { readBlock } from "./block.js";
import { FLOW_TAGS } from "./flow.js";
import { readFlowTask } from "./flow-task.js";
import { readInclude } from "./include.js";
import type { Task, TaskBase } from "./model.js";
import { readModuleTask, requireKeys } from "./module-task.js";
import { type ListReader, type Nesting, NestingRefusal, TOP_LEVEL } from "./nesting.js";
import type { ReadContext } from "./read-context.js";
import { TaskFiles } from "./task-files.js";

// A few files that each include the next twice would otherwise come to billions of tasks.
const MAX_NESTED_TASKS = 10_000;
const MAX_DEPTH = 50;

/**
 * The tasks of a list, each block and include followed by the tasks inside it. Those with faults are reported and left
 * out.
 */
export async function readTasks(
  list: Value | undefined,
  place: Place,
  base: TaskBase,
  context: ReadContext,
): Promise<Task[]> {
  const reader = new TaskListReader(base, context, new TaskFiles(base, context));
  const files = place.file === undefined ? [] : [{ id: reader.files.idOf(place.file), name: place.file }];
  try {
    return await reader.list(list, place, { ...TOP_LEVEL, files });
  } catch (error) {
    context.report.absorb(error instanceof NestingRefusal ? error.fault : error);
    return [];
  }
}

/** A `!flush_handlers` that the user did not write. */
export const implicitFlush = (place: Place, base: TaskBase): Task =>
  readFlowTask("flush_handlers", new Map(), place, base, TOP_LEVEL).head;

class TaskListReader implements ListReader {
  #nestedTasks = 0;

  constructor(
    readonly base: TaskBase,
    readonly context: ReadContext,
    readonly files: TaskFiles,
  ) {}

  async list(list: Value | undefined, place: Place, nesting: Nesting): Promise<Task[]> {
    const { report } = this.context;
    if (list === undefined || list === null) return [];
    if (!Array.isArray(list)) {
      const hint = "Start each task with a dash and its module's tag, as in - !shell.";
      report.error("bad-task", `Tasks must be a list, not ${describeKind(list)}.`, { ...place, hint });
      return [];
    }
    this.#count(list.length, nesting);
    const tasks: Task[][] = [];
    for (const at of list.keys()) {
      const where = placeOfTask(list, at);
      tasks.push((await report.attempt(() => this.#task(list, at, where, nesting), where)) ?? []);
    }
    return tasks.flat();
  }

  #count(tasks: number, { within }: Nesting): void {
    const [outermost] = within;
    if (outermost === undefined) return;
    this.#nestedTasks += tasks;
    if (this.#nestedTasks <= MAX_NESTED_TASKS && within.length <= MAX_DEPTH) return;
    const excess =
      within.length > MAX_DEPTH ? `are more than ${MAX_DEPTH} deep` : `come to more than ${MAX_NESTED_TASKS} tasks`;
    const hint = "To repeat a file, include it once, with with.items.";
    throw new NestingRefusal(failure("bad-task", `Blocks and includes ${excess}.`, { ...outermost.head.place, hint }));
  }

  async #task(list: Value[], at: number, place: Place, nesting: Nesting): Promise<Task[]> {
    const written = list[at];
    const tag = tagOf(written);
    if (!isMapping(written) || tag === undefined) {
      const keys = isMapping(written) ? [...written.keys()] : [];
      const meant = keys.find((key) => BUILT_INS.has(key) || Object.hasOwn(FLOW_TAGS, key));
      const isFlush = child(written, "meta") === "flush_handlers" || written === "flush_handlers";
      throw failure("bad-task", "A task must start with its module's tag.", {
        hint: isFlush ? "Write - !flush_handlers." : `Write - !${meant ?? "shell"}, and its keys on the lines below.`,
      });
    }
    if (tag.name === "meta") {
      if (tag.text === "flush_handlers") return [readFlowTask(tag.text, written, place, this.base, nesting).head];
      throw failure("bad-task", "!meta takes only flush_handlers.", { hint: "Write - !flush_handlers." });
    }
    if (tag.name === "include" && tag.text)
      return readInclude(shortInclude(tag.text, spanOf(list, at) as Span), place, nesting, this);
    if (!Object.hasOwn(FLOW_TAGS, tag.name)) return [await readModuleTask(tag.name, written, place, nesting, this)];
    requireKeys(written);
    if (tag.name === "block") return readBlock(written, place, nesting, this);
    if (tag.name === "include") return readInclude(written, place, nesting, this);
    return [readFlowTask("flush_handlers", written, place, this.base, nesting).head];
  }
}

/** `!include x.yml` as `!include {file: x.yml}`. */
function shortInclude(file: string, span: Span): Mapping {
  const keys: Mapping = new Map([["file", file]]);
  recordSpans(keys, new Map([["file", span]]));
  return keys;
}

/** The place of a task's tag. The YAML node starts after the tag, which may be on the line above. */
function placeOfTask(list: Value[], at: number): Place {
  const { source, key } = spanOf(list, at) as Span;
  const from = at === 0 ? 0 : (spanOf(list, at - 1) as Span).key;
  const found = source.text.slice(from, key).lastIndexOf(`!${tagOf(list[at])?.name}`);
  return source.placeAt(found === -1 ? key : from + found);
}
