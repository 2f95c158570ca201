import { failure } from "../../diagnostics/diagnostic.js";
import type { Clock } from "../../host/clock.js";
import type { Done, Verdict } from "../../plugin-api/module.js";
import { Conflict } from "../connections/write-outcomes.js";

type Method = Exclude<Verdict["need"], "nothing">;

/** A module with its action, whether it is built in or a plugin's. */
export interface Actor {
  readonly name: string;
  has(method: Method): boolean;
  /** Unless `mayWrite`, each ask that writes is refused. The result is not trusted. */
  perform(method: Method | "query", fields: readonly string[], mayWrite: boolean): Promise<unknown>;
  /** In a plan, whether the diff may have lines of a file that not everyone may read. */
  isPrivate(verdict: Verdict): Promise<boolean>;
  /** Sentences for the user about the last query and its step. They hold no secret, and so are always shown. */
  readonly notes: ReadonlySet<string>;
}

const STATUSES = {
  nothing: "matched",
  create: "created",
  modify: "modified",
  remove: "removed",
  execute: "executed",
  passive: "passive",
} as const;

export interface Converged {
  readonly status: (typeof STATUSES)[Verdict["need"]];
  readonly verdict: Verdict;
  /** Absent if no step followed the query. */
  readonly done?: Done;
  readonly notes: readonly string[];
  readonly isPrivate?: boolean;
}

// Each conflict means that another writer got through, so this is how many may overtake one task.
const MOST_CONFLICTS = 100;
const LONGEST_PAUSE_MS = 100;

export const isChange = (status: string): boolean => ["created", "modified", "removed", "executed"].includes(status);

/**
 * The query, then the one step that it names. A plan takes that step only if it is passive, and lets nothing write.
 * If a file changes between the two, both are done again.
 */
export async function converge(actor: Actor, isPlanning: boolean, clock: Clock): Promise<Converged> {
  let partlyDone: Verdict | undefined;
  for (let conflicts = 0; ; conflicts++) {
    const verdict = checkVerdict(await actor.perform("query", [], false), actor);
    // What an earlier attempt changed must still notify its handlers.
    if (verdict.need === "nothing" && partlyDone !== undefined)
      return { status: STATUSES[partlyDone.need], verdict: partlyDone, done: { result: verdict.result }, notes: [] };
    try {
      return await follow(verdict, actor, isPlanning);
    } catch (error) {
      if (!(error instanceof Conflict) || conflicts === MOST_CONFLICTS) throw error;
      if (error.followsChange) partlyDone = verdict;
      await clock.sleep(Math.random() * Math.min(10 * conflicts, LONGEST_PAUSE_MS));
    }
  }
}

async function follow(verdict: Verdict, actor: Actor, isPlanning: boolean): Promise<Converged> {
  const { need, fields = [], diff } = verdict;
  const status = STATUSES[need];
  if (need === "nothing") return { status, verdict, notes: [...actor.notes] };
  const isPrivate = isPlanning && diff !== undefined && (await actor.isPrivate(verdict));
  if (isPlanning && need !== "passive") return { status, verdict, isPrivate, notes: [...actor.notes] };
  const done = checkDone(await actor.perform(need, fields, !isPlanning), need, actor);
  return { status, verdict, done, isPrivate, notes: [...actor.notes] };
}

function broken({ name }: Actor, fault: string, hint: string): Error {
  return failure("module-contract", `${name}: ${fault}.`, { hint });
}

const isText = (value: unknown): value is string => typeof value === "string";

function checkVerdict(answer: unknown, actor: Actor): Verdict {
  const { need, fields, diff, result } = Object(answer);
  if (!isText(need) || !Object.hasOwn(STATUSES, need))
    throw broken(actor, "query gave no valid need", `Return {need}, with one of: ${Object.keys(STATUSES).join(", ")}.`);
  if (need !== "nothing" && !actor.has(need as Method))
    throw broken(actor, `query needs ${need}, and the module has no such method`, `Add ${need} to the module.`);
  const listed = fields ?? [];
  if (!Array.isArray(listed) || !listed.every(isText) || (need === "modify" && listed.length === 0))
    throw broken(actor, `query needs ${need} without a list of fields`, 'Name what differs, as in fields: ["mode"].');
  const shown = diff ?? undefined;
  if (shown !== undefined && !isText(shown) && ![shown.before, shown.after, shown.path ?? ""].every(isText))
    throw broken(actor, "query gave a diff that is not valid", "Give text, or {before, after} with text in each.");
  return { need: need as Verdict["need"], fields: listed, diff: shown, result };
}

function checkDone(answer: unknown, method: Method, actor: Actor): Done {
  const { message, changed, result } = Object(answer);
  if (isText(message ?? "") && typeof (changed ?? true) === "boolean")
    return { message: message ?? undefined, changed: changed ?? undefined, result };
  throw broken(actor, `${method} gave a result that is not valid`, "Its message must be text, and changed a boolean.");
}
