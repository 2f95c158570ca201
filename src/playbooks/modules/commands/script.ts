import { describeKind, isContainer } from "../../../documents/value.js";
import { guardShell } from "../../guards/shell.js";
import { printValue } from "../../handlebars/index.js";
import { CallError, type ModuleContext } from "../contract.js";

/** The shell text under a key. Unless `unsafe`, each value in it stays one word of plain text. */
export async function renderScript(task: ModuleContext, key: string, unsafe = false): Promise<string> {
  const command = (await task.render(key, unsafe ? undefined : guardShell)) ?? null;
  if (isContainer(command)) throw new CallError(`${key} must be text, not ${describeKind(command)}`);
  const script = printValue(command);
  if (script.trim() === "") throw new CallError(`${key} is empty once it is rendered`);
  return script;
}
