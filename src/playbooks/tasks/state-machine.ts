import { failure } from "../../diagnostics/diagnostic.js";
import type { Clock } from "../../host/clock.js";
import type { Done, Verdict } from "../../plugin-api/module.js";
import { Conflict } from "../connections/write-results.js";

type Method = Exclude<Verdict["need"], "nothing">;

/** A module, built in or from a plugin, bound to one task's arguments and one host. */
export interface ModuleRunner {
  readonly name: string;
  has(method: Method): boolean;
  /** Unless `mayWrite`, each ask that writes is refused. The result is not trusted. */
  perform(method: Method | "query", fields: readonly string[], mayWrite: boolean): Promise<unknown>;
  /** In a plan, whether the diff may have lines of a file that not everyone may read. */
  isPrivate(verdict: Verdict): Promise<boolean>;
  /** Notes for the user about the last query and its step. They hold no secret, and so are always shown. */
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

export interface ConvergeResult {
  readonly status: (typeof STATUSES)[Verdict["need"]];
  readonly verdict: Verdict;
  /** Absent if no step followed the query. */
  readonly done?: Done;
  readonly notes: readonly string[];
  readonly isPrivate?: boolean;
}

// Each conflict means that another writer succeeded, so this is how many writers may overtake one task.
const MAX_CONFLICTS = 100;
const MAX_PAUSE_MS = 100;

export const isChange = (status: string): boolean => ["created", "modified", "removed", "executed"].includes(status);

/**
 * Runs the module's query, then the one step that the query names. A plan runs that step only if it is passive, and
 * allows no write. If a file changes between the query and the step, both are repeated.
 */
export async function converge(runner: ModuleRunner, isPlanning: boolean, clock: Clock): Promise<ConvergeResult> {
  let partlyDone: Verdict | undefined;
  for (let conflicts = 0; ; conflicts++) {
    const verdict = checkVerdict(await runner.perform("query", [], false), runner);
    // What an earlier attempt changed must still notify its handlers.
    if (verdict.need === "nothing" && partlyDone !== undefined)
      return { status: STATUSES[partlyDone.need], verdict: partlyDone, done: { result: verdict.result }, notes: [] };
    try {
      return await follow(verdict, runner, isPlanning);
    } catch (error) {
      if (!(error instanceof Conflict) || conflicts === MAX_CONFLICTS) throw error;
      if (error.followsChange) partlyDone = verdict;
      await clock.sleep(Math.random() * Math.min(10 * conflicts, MAX_PAUSE_MS));
    }
  }
}

async function follow(verdict: Verdict, runner: ModuleRunner, isPlanning: boolean): Promise<ConvergeResult> {
  const { need, fields = [], diff } = verdict;
  const status = STATUSES[need];
  if (need === "nothing") return { status, verdict, notes: [...runner.notes] };
  const isPrivate = isPlanning && diff !== undefined && (await runner.isPrivate(verdict));
  if (isPlanning && need !== "passive") return { status, verdict, isPrivate, notes: [...runner.notes] };
  const done = checkDone(await runner.perform(need, fields, !isPlanning), need, runner);
  return { status, verdict, done, isPrivate, notes: [...runner.notes] };
}

function broken({ name }: ModuleRunner, fault: string, hint: string): Error {
  return failure("module-contract", `${name}: ${fault}.`, { hint });
}

const isText = (value: unknown): value is string => typeof value === "string";

function checkVerdict(answer: unknown, runner: ModuleRunner): Verdict {
  const { need, fields, diff, result } = Object(answer);
  if (!isText(need) || !Object.hasOwn(STATUSES, need))
    throw broken(
      runner,
      "query gave no valid need",
      `Return {need}, with one of: ${Object.keys(STATUSES).join(", ")}.`,
    );
  if (need !== "nothing" && !runner.has(need as Method))
    throw broken(runner, `query needs ${need}, and the module has no such method`, `Add ${need} to the module.`);
  const listed = fields ?? [];
  if (!Array.isArray(listed) || !listed.every(isText) || (need === "modify" && listed.length === 0))
    throw broken(runner, `query needs ${need} without a list of fields`, 'Name what differs, as in fields: ["mode"].');
  const shown = diff ?? undefined;
  if (shown !== undefined && !isText(shown) && ![shown.before, shown.after, shown.path ?? ""].every(isText))
    throw broken(runner, "query gave a diff that is not valid", "Give text, or {before, after} with text in each.");
  return { need: need as Verdict["need"], fields: listed, diff: shown, result };
}

function checkDone(answer: unknown, method: Method, runner: ModuleRunner): Done {
  const { message, changed, result } = Object(answer);
  if (isText(message ?? "") && typeof (changed ?? true) === "boolean")
    return { message: message ?? undefined, changed: changed ?? undefined, result };
  throw broken(runner, `${method} gave a result that is not valid`, "Its message must be text, and changed a boolean.");
}
