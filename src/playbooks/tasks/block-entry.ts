import { normalize } from "node:path";
import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { placeOf } from "../../documents/spans.js";
import { type Container, child, childMapping, isContainer, type Key, type Value } from "../../documents/value.js";
import { isExpression } from "../language/expressions.js";
import { isComputed } from "../language/keys.js";
import type { Play, PlayStep, Task } from "../language/model.js";
import { isTemplated, templateAt } from "../language/texts.js";
import { tasksInside } from "../language/tree.js";
import type { RunContext } from "../run/context.js";
import { assignmentsOf } from "../variables/definitions.js";
import { identityOf } from "../variables/identity.js";
import { dataLayer, type Layer, type Variable } from "../variables/layer.js";
import { KnownAtApply, UNKNOWN } from "../variables/pending.js";
import { authoredBy } from "../variables/role-variables.js";
import type { VariableScope } from "../variables/scope.js";
import { itemLabels } from "./item-labels.js";
import { ItemRun } from "./item-run.js";
import { expandItems, NO_ITEM, testsEachItem } from "./items.js";
import { allRounds, joinLabels, type Participant, withLocals } from "./participant.js";
import { taskContext } from "./task-context.js";

/** Decides whether a host enters a block, an include or a flush, how often, and with which variables. */
export class BlockEntry {
  constructor(
    private readonly step: PlayStep,
    private readonly play: Play,
    private readonly run: RunContext,
  ) {}

  /** The host once for each item, or once if there is no loop. Empty if the condition does not hold. */
  async rounds(outer: Participant): Promise<Participant[]> {
    const rounds = await this.#rounds(outer);
    if (outer.loop === undefined && !this.step.task.modifiers.has("items")) return rounds;
    const loop = { id: outer.loop?.id ?? {}, predictRounds: () => this.#predictRounds(outer) };
    return rounds.map((round) => ({ ...round, loop }));
  }

  async #rounds(outer: Participant): Promise<Participant[]> {
    const { task } = this.step;
    const { modifiers } = task;
    if (!modifiers.has("condition") && !modifiers.has("items")) return [outer];
    const scope = this.#scopeOf(outer);
    if (modifiers.has("condition") && !testsEachItem(task) && !(await scope.test(modifiers, "condition"))) return [];
    if (!modifiers.has("items")) return [outer];
    const items = await expandItems(modifiers, scope);
    const labelOf = itemLabels(task, this.play);
    const counts = new Map<string, number>();
    return items.map((item, at) => {
      const id = identityOf(item.value) ?? `unknown ${at}`;
      // An item that one list has twice is two rounds.
      counts.set(id, (counts.get(id) ?? 0) + 1);
      const round = `${outer.round}${id}#${counts.get(id)}/`;
      return { ...outer, item, round, label: joinLabels(outer.label, labelOf(item, at)) };
    });
  }

  async #predictRounds(outer: Participant): Promise<Participant[]> {
    const predicted: Participant[] = [];
    const attempt = (work: Promise<Participant[]>, ifUnknown: Participant[] = []): Promise<Participant[]> =>
      work.catch((error) => {
        if (error instanceof KnownAtApply) return ifUnknown;
        // That round reports its own fault when its turn comes.
        if (error instanceof KombustionError) return [];
        throw error;
      });
    for (const one of outer.loop === undefined ? [this.#withAssignedUnknown(outer)] : await allRounds(outer)) {
      const rounds = await attempt(this.#rounds(one), this.step.task.modifiers.has("items") ? [] : [one]);
      for (const round of rounds) predicted.push(...(await attempt(this.enter(round))));
    }
    return predicted;
  }

  /** What the tasks inside save or set will have other values in other rounds. */
  #withAssignedUnknown(outer: Participant): Participant {
    const names = tasksInside(this.step.task, this.play)
      .flatMap((task) => (assignmentsOf(task) ?? []).map(([name]) => name))
      .filter((name) => !outer.locals.has(name));
    return withLocals(outer, dataLayer(new Map(names.map((name) => [name, UNKNOWN])), "a task of the loop"));
  }

  /** The host as the tasks inside see it in one round. Empty if the condition does not hold for that item. */
  async enter(round: Participant): Promise<Participant[]> {
    const { task } = this.step;
    if (task.tag !== "include") return [round];
    const scope = this.#scopeOf(round);
    if (testsEachItem(task) && !(await scope.test(task.modifiers, "condition"))) return [];
    const entered = withLocals(round, await this.#variables(scope));
    return [task.choices === undefined ? entered : { ...entered, file: await chosenFile(task, scope) }];
  }

  #scopeOf(participant: Participant): VariableScope {
    return new ItemRun(taskContext(this.step, participant, this.play, this.run), participant.item ?? NO_ITEM).scope;
  }

  /** An include's `vars` are arguments: each is worked out on the way in, from the variables outside. */
  async #variables(scope: VariableScope): Promise<Layer> {
    const written = childMapping(this.step.task.keys, "vars");
    const variables = new Map<string, Variable>();
    for (const [name, value] of written) {
      if (this.run.extraVariables.some((layer) => layer.has(name))) continue;
      const computed = isTemplated(value)
        ? await scope.renderArgument(templateAt(written, name))
        : { value: await argumentAt(written, name, scope), isAuthored: !isComputed(value) };
      const { file, line } = this.step.task.place;
      variables.set(name, { ...computed, origin: () => `include vars, ${file}:${line}` });
    }
    return authoredBy(this.step.task.base.plugin, variables);
  }
}

/** Each part is worked out by itself, so that a map which a `{{ }}` gives stays data and is never taken for a call. */
async function argumentAt(container: Container, key: Key, scope: VariableScope): Promise<Value> {
  const written = child(container, key);
  if (isTemplated(written)) return (await scope.renderArgument(templateAt(container, key))).value;
  if (!isContainer(written) || isExpression(written) || !isComputed(written)) return scope.compute(container, key);
  const parts = new Map<Key, Value>();
  for (const inner of written.keys()) parts.set(inner, await argumentAt(written, inner, scope));
  return rewriteEntries(written, (_, inner) => parts.get(inner) as Value);
}

async function chosenFile({ keys, choices = [] }: Task, scope: VariableScope): Promise<string> {
  const name = await scope.render(templateAt(keys, "file"));
  const file = normalize(typeof name === "string" ? name : name.unwrap());
  if (choices.includes(file)) return file;
  throw failure("no-such-source", `There is no file of tasks called ${typeof name === "string" ? name : "that"}.`, {
    ...placeOf(keys, ["file"], "value"),
    hint: `Add it, or give the include a condition. These were there when the run began: ${choices.join(", ")}.`,
  });
}
