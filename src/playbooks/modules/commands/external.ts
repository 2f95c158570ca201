import { KombustionError } from "../../../diagnostics/diagnostic.js";
import { Report } from "../../../diagnostics/report.js";
import { SourceText } from "../../../diagnostics/source-text.js";
import { jetDataDialect } from "../../../documents/jet-dialect.js";
import { readDocument } from "../../../documents/read.js";
import { isMapping, type Mapping, type Value } from "../../../documents/value.js";
import { writeCompactJson } from "../../../documents/write-json.js";
import type { Content } from "../../connections/host.js";
import { host } from "../asks.js";
import { builtIn, CallError, text } from "../contract.js";
import { applyResultConditions, RESULT_CONDITION_PROPERTIES, RESULT_CONDITIONS } from "./result-conditions.js";

export const external = builtIn({
  description: "Runs a program of yours on the host, every time. It saves rc and the keys of the map that it prints.",
  saves: true,
  unrendered: ["use"],
  data: ["params"],
  conditions: RESULT_CONDITIONS,
  source: { key: "use", folder: "modules" },
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["use"],
    properties: {
      use: text("A file in modules/ beside the playbook, or in a --modules folder. It is not rendered."),
      params: { type: "object", description: "Sent as JSON on its standard input." },
      ...RESULT_CONDITION_PROPERTIES,
    },
  },
  async prepare(_given, task) {
    const program = await task.content();
    await refuseWindowsLineEnds(program);
    return { program, input: writeCompactJson((await task.render("params")) ?? new Map()) };
  },
  query: () => ({ need: "execute" }),
  *execute({ program, input }) {
    const { rc, out, err } = yield* host.runProgram(program, input);
    const detail = `${out}\n${err}`.trim() || undefined;
    if (rc !== 0) throw new CallError(`the program exited with ${rc}`, { detail });
    const printed = parse(out);
    if (isMapping(printed)) return { result: new Map([["rc", rc], ...printed]) };
    const hint = 'Have it print one map, such as {"changed": true}, and send all else to standard error.';
    throw new CallError("the program did not print a JSON or YAML map", { detail, hint });
  },
  conclude(done, task) {
    const result = done.result as Mapping;
    return applyResultConditions(result, task, { hasFailed: false, output: writeCompactJson(result) });
  },
});

/** With a carriage return in the #! line, the host would only say that the program is not found. */
async function refuseWindowsLineEnds(program: Content): Promise<void> {
  for await (const start of program.chunks()) {
    if (!/^#!.*\r\n/.test(Buffer.from(start).toString("latin1", 0, 256))) return;
    throw new CallError("the program has Windows line ends, so its #! line names no interpreter", {
      hint: "Save it with Unix line ends (LF).",
    });
  }
}

function parse(output: string): Value | undefined {
  try {
    return readDocument(new SourceText("the program's output", output, true), jetDataDialect, new Report());
  } catch (error) {
    if (error instanceof KombustionError) return undefined;
    throw error;
  }
}
