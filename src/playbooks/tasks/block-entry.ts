import { normalize } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { childMapping } from "../../documents/value.js";
import { isComputed } from "../language/keys.js";
import type { Play, PlayStep, Task } from "../language/model.js";
import { isTemplated, templateAt } from "../language/texts.js";
import type { RunContext } from "../run/context.js";
import type { Layer, Variable } from "../variables/layer.js";
import { authoredBy } from "../variables/role-variables.js";
import type { VariableScope } from "../variables/scope.js";
import { ItemRun } from "./item-run.js";
import { expandItems, labelOf, NO_ITEM, testsEachItem } from "./items.js";
import { joinLabels, type Participant, withLocals } from "./participant.js";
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
    const { task } = this.step;
    const { modifiers } = task;
    if (!modifiers.has("condition") && !modifiers.has("items")) return [outer];
    const scope = this.#scopeOf(outer);
    if (modifiers.has("condition") && !testsEachItem(task) && !(await scope.test(modifiers, "condition"))) return [];
    if (!modifiers.has("items")) return [outer];
    const items = await expandItems(modifiers, scope);
    return items.map((item, at) => ({ ...outer, item, label: joinLabels(outer.label, labelOf(item, at)) }));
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
        ? await scope.renderVariable(templateAt(written, name))
        : { value: await scope.compute(written, name), isAuthored: !isComputed(value) };
      const { file, line } = this.step.task.place;
      variables.set(name, { ...computed, origin: () => `include vars, ${file}:${line}` });
    }
    return authoredBy(this.step.task.base.plugin, variables);
  }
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
