import { describeKind, isContainer, type Mapping, mapping } from "../../../documents/value.js";
import { guardShell } from "../../guards/shell.js";
import { printValue } from "../../handlebars/index.js";
import { host } from "../asks.js";
import { builtIn, CallError, flag, text } from "../contract.js";
import { applyResultConditions, RESULT_CONDITION_PROPERTIES, RESULT_CONDITIONS } from "./result-conditions.js";

export const shell = builtIn({
  description: "Runs shell text, every time. It saves {rc, out}, also when it fails; out has both streams.",
  saves: true,
  resultKeys: ["rc", "out"],
  unrendered: ["cmd"],
  conditions: RESULT_CONDITIONS,
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["cmd"],
    properties: {
      cmd: text("Run by sh. A value put into it stays one word, and may have shell syntax only through shell_escape."),
      unsafe: flag("Let values put shell syntax, or several words, into cmd.", false),
      ...RESULT_CONDITION_PROPERTIES,
    },
  },
  async prepare({ unsafe }, task) {
    const command = (await task.render("cmd", unsafe ? undefined : guardShell)) ?? null;
    if (isContainer(command)) throw new CallError(`cmd must be text, not ${describeKind(command)}`);
    const script = printValue(command);
    if (script.trim() === "") throw new CallError("cmd is empty once it is rendered");
    return { script, isRead: task.isSaved || RESULT_CONDITIONS.some((key) => task.written(key) !== undefined) };
  },
  query: ({ script }) => ({ need: "execute", diff: script }),
  *execute({ script, isRead }) {
    const { rc, out } = yield* host.shell(script, isRead);
    return { result: mapping({ rc, out: out.replace(/\n$/, "") }) };
  },
  conclude(done, task) {
    const result = done.result as Mapping;
    return applyResultConditions(result, task, result.get("rc") !== 0, result.get("out") as string);
  },
});
