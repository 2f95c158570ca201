import { type Mapping, mapping } from "../../../documents/value.js";
import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import type { Done } from "../../../plugin-api/module.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { KnownAtApply } from "../../variables/pending.js";
import { host } from "../asks.js";
import { readOnlyShell } from "../checks/asks.js";
import { builtIn, CallError, flag, text } from "../contract.js";
import { type Glob, hasMatch, predictMatch, renderGlob } from "./globs.js";
import {
  applyResultConditions,
  isPlainlyFalse,
  RESULT_CONDITION_PROPERTIES,
  RESULT_CONDITIONS,
} from "./result-conditions.js";
import { renderScript } from "./script.js";

interface Command {
  readonly script: string;
  /** Whether the output is saved or tested. */
  readonly isRead: boolean;
  readonly isReadOnly: boolean;
  readonly isSecret: boolean;
  readonly creates: Glob | undefined;
  readonly removes: Glob | undefined;
  readonly predicted: PredictedChanges | undefined;
  /** Set once the command has started. What a failed attempt left behind must not count as its result. */
  hasStarted?: boolean;
  /** Whether the next run would pass the command over, as found after it ran. */
  isSettled?: boolean;
}

const isGuarded = ({ creates, removes }: Command): boolean => creates !== undefined || removes !== undefined;

function* isPassedOver({ creates, removes, predicted, script, isSecret }: Command): Asking<boolean> {
  const matches = (glob: Glob) => (predicted === undefined ? hasMatch(glob) : predictMatch(glob, predicted));
  const isCreated = creates === undefined ? false : yield* matches(creates);
  if (isCreated) return true;
  const isLeft = removes === undefined ? true : yield* matches(removes);
  if (isLeft === false) return true;
  if (isCreated === false && isLeft) return false;
  const key = isCreated === undefined ? "creates" : "removes";
  const command = isSecret ? "" : `, which decides whether this runs:\n${script}`;
  throw new KnownAtApply(`an earlier task may change the path under ${key}${command}`);
}

function resultOf({ rc, out }: RunResult, command: Command): Done {
  return { result: mapping({ rc, out: out.replace(/\n$/, ""), skipped: isGuarded(command) ? false : undefined }) };
}

export const shell = builtIn({
  description: "Runs shell text. It saves {rc, out}, also when it fails; out has both streams.",
  saves: true,
  resultKeys: ["rc", "out", "skipped"],
  unrendered: ["cmd", "creates", "removes"],
  conditions: RESULT_CONDITIONS,
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["cmd"],
    properties: {
      cmd: text("Run by sh. A value put into it stays one word, and may have shell syntax only through shell_escape."),
      unsafe: flag("Let values put shell syntax, or several words, into cmd.", false),
      creates: text("A path or a glob on the host. If anything matches, the command is not run."),
      removes: text("A path or a glob on the host. If nothing matches, the command is not run."),
      read_only: flag("The command changes nothing, so a plan runs it too, and it notifies nobody.", false),
      ...RESULT_CONDITION_PROPERTIES,
    },
  },
  isCheck: (keys) => /^true$/i.test(String(keys.get("read_only"))),
  async prepare({ unsafe, read_only: isReadOnly }, task): Promise<Command> {
    const changedWhen = task.written("changed_when");
    if (isReadOnly && changedWhen !== undefined && !isPlainlyFalse(changedWhen))
      throw new CallError("`changed_when` contradicts `read_only`", { hint: "Remove one of the two." });
    return {
      script: await renderScript(task, "cmd", unsafe),
      creates: await renderGlob(task, "creates"),
      removes: await renderGlob(task, "removes"),
      isRead: task.isSaved || RESULT_CONDITIONS.some((key) => task.written(key) !== undefined),
      isReadOnly,
      isSecret: task.isSecret,
      predicted: task.predicted,
    };
  },
  *query(command) {
    if (!command.hasStarted && (yield* isPassedOver(command)))
      return { need: "nothing", result: mapping({ rc: 0, out: "", skipped: true }) };
    return command.isReadOnly ? { need: "passive" } : { need: "execute", diff: command.script };
  },
  *passive(command) {
    return resultOf(yield* readOnlyShell(command.script, command.isRead), command);
  },
  *execute(command) {
    command.hasStarted = true;
    const ran = yield* host.shell(command.script, command.isRead);
    if (isGuarded(command)) command.isSettled = yield* isPassedOver(command);
    return resultOf(ran, command);
  },
  async conclude(done, task, { isSettled, isReadOnly, creates }) {
    const result = done.result as Mapping;
    const state = (matches: boolean): string =>
      `${matches ? "something" : "nothing"} matches \`${creates === undefined ? "removes" : "creates"}\``;
    const concluded = await applyResultConditions(result, task, {
      hasFailed: result.get("rc") !== 0,
      output: result.get("out") as string,
      hint: isSettled
        ? "By `creates` or `removes` it now looks done, so the next run would pass it over. Undo what it left first."
        : undefined,
    });
    if (isSettled === false) {
      task.warn({
        code: "unmet-guard",
        message: `The command succeeded, but ${state(creates === undefined)}, so it will run again every time.`,
        hint: "Name a path that the command really makes or removes. A relative one does not follow a cd in the command.",
      });
    }
    if (isReadOnly && task.isSaved && task.earlierChanges === "here")
      throw new KnownAtApply("an earlier task may change what the command finds");
    return concluded;
  },
});
