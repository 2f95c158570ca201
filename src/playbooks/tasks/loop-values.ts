import { KombustionError } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";
import type { Task } from "../language/model.js";
import { identityOf } from "../variables/identity.js";
import type { Variable } from "../variables/layer.js";
import { KnownAtApply } from "../variables/pending.js";
import type { VariableScope } from "../variables/scope.js";
import { expandItems } from "./items.js";
import { allRounds, type Participant } from "./participant.js";

/** For each value of the keys that say what a task acts on, the values of all its keys. Undefined if not known. */
type Turns = Map<string, string | undefined>;

/** By `Loop.id`, the turns that have come so far. */
const pastTurns = new WeakMap<object, Map<Task, Turns>>();

/**
 * Whether two turns of a task give the same values for `names`, and differ in another key. A turn is an item of its
 * own or of an include around it, unless a condition skips that. All turns are looked at before the first. One that
 * depends on what the loop sets is compared when it comes.
 */
export async function repeatsInLoop(
  task: Task,
  participant: Participant,
  scope: VariableScope,
  names: readonly string[],
): Promise<boolean> {
  const { loop } = participant;
  if (loop === undefined) return task.modifiers.has("items") && willRepeat(task, participant, scope, names);
  const byTask = pastTurns.get(loop.id) ?? new Map<Task, Turns>();
  pastTurns.set(loop.id, byTask);
  if (!byTask.has(task) && (await willRepeat(task, participant, scope, names))) return true;
  const past: Turns = byTask.get(task) ?? new Map();
  byTask.set(task, past);
  return repeats(past, task, scope, names);
}

async function willRepeat(
  task: Task,
  participant: Participant,
  scope: VariableScope,
  names: readonly string[],
): Promise<boolean> {
  const { modifiers } = task;
  const turns: Turns = new Map();
  for (const round of await allRounds(participant)) {
    const inRound = withItem(scope, round.item).withLayer(round.locals);
    const items = modifiers.has("items") ? await ifKnown(expandItems(modifiers, inRound)) : [undefined];
    for (const item of items ?? []) {
      const own = withItem(inRound, item);
      if (modifiers.has("condition") && (await ifKnown(own.test(modifiers, "condition"))) === false) continue;
      if (await repeats(turns, task, own, names)) return true;
    }
  }
  return false;
}

/** Adds a turn to `turns`, and says whether it conflicts with one of them. */
async function repeats(turns: Turns, task: Task, scope: VariableScope, names: readonly string[]): Promise<boolean> {
  const { keys, modifiers } = task;
  const identify = async (chosen: readonly string[]): Promise<string | undefined> => {
    const values: Value[] = [await scope.compute(modifiers, "delegate_to")];
    for (const key of chosen) values.push(await scope.compute(keys, key));
    return identityOf(values);
  };
  const subject = await ifKnown(identify(names));
  if (subject === undefined) return false;
  const whole = await ifKnown(identify([...keys.keys()]));
  if (turns.has(subject) && (whole === undefined || turns.get(subject) !== whole)) return true;
  turns.set(subject, whole);
  return false;
}

const withItem = (scope: VariableScope, item: Variable | undefined): VariableScope =>
  item === undefined ? scope : scope.withLayer(new Map([["item", { ...item, replaces: [[]] }]]));

/** A turn reports its own fault when it comes. */
const ifKnown = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((error) => {
    if (error instanceof KombustionError || error instanceof KnownAtApply) return undefined;
    throw error;
  });
