import type { Report } from "../../diagnostics/report.js";
import { nearMiss, suggest } from "../../diagnostics/suggest.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { childMapping, isContainer, isMapping, Sensitive, type Value } from "../../documents/value.js";
import { EACH_ITEM } from "../handlebars/references.js";
import type { Inventory } from "../inventory/inventory.js";
import type { SourceFiles } from "../tasks/source-files.js";
import { builtInValues } from "../variables/built-in-names.js";
import {
  AssignedNames,
  type Definitions,
  definitionsIn,
  isFact,
  itemsOf,
  missingPart,
  resultOf,
} from "../variables/definitions.js";
import type { Layer } from "../variables/layer.js";
import { UNKNOWN } from "../variables/pending.js";
import { FAILED_TASK_KEYS, isConditional, isFlow, isFlush, isInConditional } from "./flow.js";
import type { Play, PlayStep, Section, Task } from "./model.js";
import { isOneTag } from "./texts.js";
import { conditionUses, isPlainMap, parsed, taskUses, usesAt, type VariableUse } from "./uses.js";

/** The variables that are defined outside the plays. */
interface ExternalVariables {
  /** The variables of all the inventory's groups and hosts, and the extra variables. */
  readonly layers: readonly Layer[];
  readonly inventories: readonly Inventory[];
  /** False if there may be an inventory that has not been read. */
  readonly isComplete: boolean;
  /** The `ENV_` names. Undefined if the run will have another environment. */
  readonly environment: Layer | undefined;
}

/** What the blocks and includes around a task mean for its names. */
interface Surroundings {
  /** The possible values of the variables that they give it. */
  readonly locals: ReadonlyMap<string, readonly Value[]>;
  /** False if one of them is a loop that may have no items. */
  readonly hasItems: boolean;
}

const NO_SURROUNDINGS: Surroundings = { locals: new Map(), hasItems: true };

const FAILURE_VALUES = new Map<string, Value>([
  ["failed_task", new Map(FAILED_TASK_KEYS.map((key) => [key, null]))],
  ["failed_result", UNKNOWN],
]);

/** In an include's `vars`, a lone `{{ }}` may give any type. A Sensitive stands for it, as its keys are unknown too. */
const asArgument = (written: Value): Value =>
  isOneTag(written) ? new Sensitive(null) : isContainer(written) ? rewriteEntries(written, asArgument) : written;

/** Finds the names that nothing can define, before any host changes. The plays are in the order in which they run. */
export function checkNames(
  plays: readonly { readonly play: Play; readonly steps: readonly PlayStep[] }[],
  external: ExternalVariables,
  sources: SourceFiles,
  report: Report,
): void {
  const common = definitionsIn(external.layers);
  const assigned = new AssignedNames();
  for (const { play, steps } of plays) {
    const ofPlay = definitionsIn([play.defaults, ...play.vars]);
    const inside = new Map<Task | undefined, Surroundings>();
    for (const step of steps) {
      const { task } = step;
      const around = inside.get(task.within.at(-1)?.head) ?? NO_SURROUNDINGS;
      const ofRole = definitionsIn(step.use ? [step.use.role.defaults, step.use.vars] : []);
      const checker = new TaskNameChecker(step, around, [common, ofPlay, ofRole], assigned, external, report);
      checker.check(sources);
      if (isFlow(task)) inside.set(task, checker.inside());
      assigned.add(task);
      if (isFlush(task)) for (const other of steps) if (other.isHandler) assigned.add(other.task);
    }
  }
}

class TaskNameChecker {
  constructor(
    private readonly step: PlayStep,
    private readonly around: Surroundings,
    private readonly definitions: readonly Definitions[],
    private readonly assigned: AssignedNames,
    private readonly external: ExternalVariables,
    private readonly report: Report,
  ) {}

  check(sources: SourceFiles): void {
    const { task, isHandler } = this.step;
    const { keys, modifiers } = task;
    const isReached = (!isHandler || task.subscription === undefined) && this.around.hasItems && !isInConditional(task);
    const isUnguarded = isReached && !modifiers.has("condition");
    const hasItems = !modifiers.has("items") || this.#items() !== undefined;
    for (const use of parsed(() => conditionUses(modifiers, "condition"))) this.#check(use, isReached && hasItems);
    for (const use of parsed(() => this.#listUses())) this.#check(use, isUnguarded);
    for (const use of parsed(() => taskUses(task, sources))) this.#check(use, isUnguarded && hasItems);
    const result = resultOf(task);
    if (!isMapping(result)) return;
    // `failed_when` and `changed_when` are tested after the command has run, so `ignore_errors` covers a fault in them.
    for (const use of parsed(() => ["failed_when", "changed_when"].flatMap((key) => conditionUses(keys, key))))
      if (!result.has(use.segments[0] as string))
        this.#check(use, isUnguarded && hasItems && !modifiers.has("ignore_errors"), [...result.keys()]);
  }

  /** The surroundings of the tasks inside this block or include. */
  inside(): Surroundings {
    const { keys, modifiers } = this.step.task;
    const locals = new Map(this.around.locals);
    const items = this.#items();
    if (modifiers.has("items")) locals.set("item", items ?? [UNKNOWN]);
    for (const [name, value] of childMapping(keys, "vars")) locals.set(name, [asArgument(value)]);
    return { locals, hasItems: this.around.hasItems && (!modifiers.has("items") || items !== undefined) };
  }

  /** Whether that is the innermost `rescue` or `always` around the task, which decides what `failed_task` is. */
  #isIn(section: Section): boolean {
    return this.step.task.within.findLast((enclosure) => enclosure.section !== "tasks")?.section === section;
  }

  /** The variable's possible values, from which its keys are known. Empty if nothing defines it. */
  #valuesOf(name: string): Value[] {
    const { modifiers } = this.step.task;
    if (FAILURE_VALUES.has(name) && this.#isIn("rescue")) return [FAILURE_VALUES.get(name) as Value];
    if (name === "facts" || (name === "delegate_host" && modifiers.has("delegate_to"))) return [UNKNOWN];
    const written = this.definitions.flatMap((one) => one.get(name) ?? []).map(({ value }) => value);
    const items = name === "item" && modifiers.has("items") ? (this.#items() ?? [UNKNOWN]) : [];
    const builtIn = builtInValues(name, this.external.isComplete ? this.external.inventories : undefined);
    return [...written, ...items, ...builtIn, ...(this.around.locals.get(name) ?? []), ...this.assigned.valuesOf(name)];
  }

  /** The loop's items. Undefined unless the loop is sure to have some. */
  #items(): Value[] | undefined {
    const items = this.step.task.modifiers.get("items") ?? null;
    if (typeof items !== "string") return itemsOf([items]);
    return items === "item" ? undefined : itemsOf(this.#valuesOf(items));
  }

  #listUses(): VariableUse[] {
    const { modifiers } = this.step.task;
    const items = modifiers.get("items");
    if (typeof items !== "string") return usesAt(modifiers, "items");
    const path = items.replace(/^\{\{(.*)\}\}$/s, "$1").trim();
    const segments = this.#valuesOf(path).length > 0 ? [] : path.split(".");
    return [{ segments, use: "needed", place: placeOf(modifiers, ["items"], "value") }];
  }

  /** `also` are names that only this use can see. */
  #check(found: VariableUse, isSure: boolean, also: readonly string[] = []): void {
    const [name, ...keys] = found.segments;
    if (typeof name !== "string") return;
    const isNeeded = isSure && (found.use === "printed" || found.use === "needed");
    const values = this.#valuesOf(name);
    if (values.length > 0) {
      const missing = missingPart(values, keys);
      if (missing !== undefined) this.#reportMissing(found, missing, isNeeded);
      else if (found.use === "printed" && keys.length === 0 && values.every(isPlainMap)) {
        const details = { ...found.place, hint: `Name one of its keys, or write {{ to_json ${name} }}.` };
        this.report.warn("bad-variables", `${name} is a map, which prints as [object].`, details);
      }
    } else if (name === "item") {
      if (found.use !== "printed") return;
      const details = { ...found.place, hint: "Give the task with.items." };
      this.report.warn("undefined-variable", "The task has no items, so item prints as true.", details);
    } else if (FAILURE_VALUES.has(name) && this.#isIn("always") && !isNeeded) {
      // It is defined there on the hosts that have failed.
    } else if (name.startsWith("ENV_") && found.isInFile) {
      if (!isNeeded || this.external.environment?.has(name) !== false) return;
      const hint = `Set ${name.slice("ENV_".length)} in this machine's environment.`;
      this.report.error("undefined-variable", `${name} is not defined.`, { ...found.place, hint });
    } else if (!keys.includes(EACH_ITEM)) {
      const known = [...also, ...this.definitions.flatMap((one) => [...one.keys()]), ...this.assigned.names];
      known.push(...this.around.locals.keys(), ...(this.#isIn("rescue") ? FAILURE_VALUES.keys() : []));
      this.#reportMissing({ ...found, text: name }, { key: name, known }, isNeeded);
    }
  }

  /** A name that may never be read may be undefined on purpose, so it gets a warning only if it looks like a typo. */
  #reportMissing(
    found: VariableUse,
    { key, known }: { key: string; known: readonly string[] },
    isNeeded: boolean,
  ): void {
    const { use, segments, text = segments.join(".") } = found;
    const { isHandler, task } = this.step;
    const isTypo = nearMiss(key, known) !== undefined;
    const isError = isNeeded && (this.external.isComplete || isTypo);
    const wouldFail = use === "listed" || (isHandler && use !== "tested" && !isConditional(task));
    if (!isError && !isTypo && !(wouldFail && this.external.isComplete)) return;
    const isOuter = segments.at(-2) === EACH_ITEM && this.#valuesOf(key).length > 0;
    const hint = isOuter ? `Inside a block, write @root.${key} for the top-level variable.` : this.#hint(key, known);
    if (isError) this.report.error("undefined-variable", `${text} is not defined.`, { ...found.place, hint });
    else this.report.warn("undefined-variable", `${text} is not defined.`, { ...found.place, hint });
  }

  #hint(key: string, known: readonly string[]): string {
    if (key.startsWith("ENV_")) return "ENV_ names work only in !template files.";
    if (FAILURE_VALUES.has(key)) return "It is defined in a block's rescue, and in its always after a failure.";
    if (FAILURE_VALUES.has(key.replace(/^ansible_/, ""))) return `Write it as ${key.replace(/^ansible_/, "")}.`;
    if (isFact(key)) return "Put a !facts task before this one.";
    const advice = suggest(key, new Set(known)) ?? "Define it, or test for it first with isdefined.";
    if (!this.external.isComplete) return `${advice} If the inventory defines it, pass --inventory.`;
    return this.external.environment ? advice : `${advice} If --extra-vars defines it, pass that here too.`;
  }
}
