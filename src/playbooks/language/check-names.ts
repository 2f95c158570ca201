import { KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { nearMiss, suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { type Container, child, isContainer, isMapping, type Key, type Value } from "../../documents/value.js";
import { conditionReferences, type Reference, templateReferences } from "../handlebars/references.js";
import type { SourceFiles } from "../tasks/source-files.js";
import { Assigned, type Definitions, definitionsIn, isFact, missingPart } from "../variables/definable.js";
import type { Layer, Variable } from "../variables/layer.js";
import { isExpression, variablesRead } from "./expressions.js";
import { conditionEntries } from "./keys.js";
import type { Play, Step, Task } from "./model.js";
import { conditionAt, isTemplated, templateAt, templatedEntries } from "./texts.js";

/** What defines variables besides the plays. */
export interface Outside {
  /** Those of the inventory, of any host, and the extra ones. */
  readonly layers: readonly Layer[];
  /** False if there may be an inventory that has not been read. */
  readonly isComplete: boolean;
  /** The `ENV_` names. Undefined if the run will have another environment. */
  readonly environment: Layer | undefined;
}

interface Use {
  readonly segments: readonly string[];
  /** `listed` is for a name that `!debug` is asked to print. */
  readonly use: Reference["use"] | "listed";
  readonly place: Place;
  readonly isInFile?: boolean;
}

/** Finds the names that nothing can define, before any host changes. The plays are in the order in which they run. */
export function checkNames(
  plays: readonly { readonly play: Play; readonly steps: readonly Step[] }[],
  outside: Outside,
  sources: SourceFiles,
  report: Report,
): void {
  const common = definitionsIn(outside.layers);
  const assigned = new Assigned();
  for (const { play, steps } of plays) {
    const ofPlay = definitionsIn([play.defaults, ...play.vars]);
    for (const step of steps) {
      const ofRole = definitionsIn(step.use ? [step.use.role.defaults, step.use.vars] : []);
      new TaskNames(step, [common, ofPlay, ofRole], assigned, outside, report).check(sources);
      assigned.add(step.task);
    }
  }
}

class TaskNames {
  constructor(
    private readonly step: Step,
    private readonly definitions: readonly Definitions[],
    private readonly assigned: Assigned,
    private readonly outside: Outside,
    private readonly report: Report,
  ) {}

  check(sources: SourceFiles): void {
    const { task, isHandler } = this.step;
    const { modifiers } = task;
    const isReached = !isHandler || task.subscription === undefined;
    const isUnguarded = !modifiers.has("condition");
    const loops = modifiers.has("items");
    const hasItems = !loops || this.#hasItems(modifiers.get("items"));
    for (const use of parsed(() => conditionUses(modifiers, "condition"))) this.#check(use, isReached && hasItems);
    for (const use of parsed(() => this.#itemUses())) this.#check(use, isReached && isUnguarded);
    for (const use of parsed(() => taskUses(task, sources))) this.#check(use, isReached && isUnguarded && hasItems);
  }

  #definitionsOf(name: string): Variable[] {
    return this.definitions.flatMap((one) => one.get(name) ?? []);
  }

  #hasItems(items: Value | undefined): boolean {
    if (typeof items !== "string") return Array.isArray(items) && items.length > 0;
    const lists = this.#definitionsOf(items).map(({ value }) => value);
    return !this.assigned.mayHave(items) && lists.length > 0 && lists.every((one) => Array.isArray(one) && one.length);
  }

  #itemUses(): Use[] {
    const { modifiers } = this.step.task;
    const items = modifiers.get("items");
    if (typeof items !== "string") return usesAt(modifiers, "items");
    const path = items.replace(/^\{\{(.*)\}\}$/s, "$1").trim();
    const segments = this.#definitionsOf(path).length > 0 || this.assigned.mayHave(path) ? [] : path.split(".");
    return [{ segments, use: "needed", place: placeOf(modifiers, ["items"], "value") }];
  }

  /** What is not sure to be needed may be left undefined on purpose, so only a likely slip is worth a warning. */
  #check(found: Use, isSure: boolean): void {
    const { use, isInFile } = found;
    const [name, ...keys] = found.segments;
    if (name === undefined || this.#isBuiltIn(name) || this.assigned.mayHave(name)) return;
    const isNeeded = isSure && (use === "printed" || use === "needed");
    if (name.startsWith("ENV_") && isInFile) {
      if (!isNeeded || this.outside.environment?.has(name) !== false || this.#definitionsOf(name).length > 0) return;
      const hint = `Set ${name.slice("ENV_".length)} in this machine's environment.`;
      this.report.error("undefined-variable", `${name} is not defined.`, { ...found.place, hint });
      return;
    }
    const definitions = this.#definitionsOf(name);
    const missing = definitions.length === 0 ? { key: name, known: this.#names() } : missingPart(definitions, keys);
    if (missing === undefined) {
      if (use === "printed" && keys.length === 0 && definitions.every(({ value }) => isPlainMap(value))) {
        const details = { ...found.place, hint: `Name one of its keys, or write {{ to_json ${name} }}.` };
        this.report.warn("bad-variables", `${name} is a map, which prints as [object].`, details);
      }
      return;
    }
    const isSlip = nearMiss(missing.key, missing.known) !== undefined;
    const isUnguardedHandler = this.step.isHandler && use !== "tested" && !this.step.task.modifiers.has("condition");
    const isError = isNeeded && (this.outside.isComplete || isSlip);
    if (!isError && !isSlip && !((isNeeded || isUnguardedHandler || use === "listed") && this.outside.isComplete))
      return;
    const path = definitions.length === 0 ? name : [name, ...keys].join(".");
    const details = { ...found.place, hint: this.#hint(missing.key, missing.known) };
    if (isError) this.report.error("undefined-variable", `${path} is not defined.`, details);
    else this.report.warn("undefined-variable", `${path} is not defined.`, details);
  }

  #isBuiltIn(name: string): boolean {
    const isDelegated = this.step.task.modifiers.has("delegate_to");
    return name === "item" || name === "facts" || (name === "delegate_host" && isDelegated);
  }

  #names(): string[] {
    const names = new Set([...this.definitions.flatMap((one) => [...one.keys()]), ...this.assigned.names]);
    return [...names];
  }

  #hint(key: string, known: readonly string[]): string {
    if (key.startsWith("ENV_")) return "ENV_ names work only in !template files.";
    if (isFact(key)) return "Put a !facts task before this one.";
    const advice = suggest(key, new Set(known)) ?? "Define it, or test for it first with isdefined.";
    if (!this.outside.isComplete) return `${advice} If the inventory defines it, pass --inventory.`;
    return this.outside.environment ? advice : `${advice} If --extra-vars defines it, pass that here too.`;
  }
}

const isPlainMap = (value: Value): boolean => isMapping(value) && !isExpression(value);

/** A text that does not parse, or a file that is not there, has been reported already. */
function parsed(find: () => Use[]): Use[] {
  try {
    return find();
  } catch (error) {
    if (error instanceof KombustionError) return [];
    throw error;
  }
}

function asUses(references: Iterable<Reference>, isInFile = false): Use[] {
  return Array.from(references, ({ path, use, locate }) => ({
    segments: path.segments,
    use,
    isInFile,
    get place() {
      return locate(path.offset);
    },
  }));
}

function usesAt(holder: Container, key: Key): Use[] {
  const called = Array.from(variablesRead(child(holder, key) ?? null), (name): Use => {
    return { segments: [name], use: "needed", place: placeOf(holder, [key], "value") };
  });
  const texts = [...templatedEntries(holder, key)];
  return [...called, ...texts.flatMap(([inner, at]) => asUses(templateReferences(templateAt(inner, at))))];
}

function conditionUses(keys: Task["keys"], key: string): Use[] {
  return conditionEntries(keys, key).flatMap(([holder, at]) =>
    isContainer(child(holder, at)) ? usesAt(holder, at) : asUses(conditionReferences(conditionAt(holder, at))),
  );
}

function taskUses({ tag, keys, modifiers, module, home }: Task, sources: SourceFiles): Use[] {
  const builtIn = "builtIn" in module ? module.builtIn : undefined;
  const uses = [...modifiers.keys()]
    .filter((key) => !/^(condition|items|tags|subscribe)$/.test(key))
    .flatMap((key) => usesAt(modifiers, key));
  for (const [key, value] of keys) {
    // A condition of the module's own sees the task's result, and an assertion's message is rendered only on failure.
    if (builtIn?.conditions?.includes(key) || (tag === "assert" && key === "msg") || key === "use") continue;
    if (key !== builtIn?.assigns || !isPlainMap(value)) uses.push(...usesAt(keys, key));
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
    asUses(templateReferences(sources.template(sources.find(source, "templates", home))), true),
  );
  return [...uses, ...inFile];
}
