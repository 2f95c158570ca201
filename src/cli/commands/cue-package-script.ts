import { Cue } from "../../pipelines/cue/program.js";
import { packageClause } from "../../pipelines/cue/tools/generated-file.js";
import { CuePackage } from "../../pipelines/cue/tools/package.js";
import { packageScript, scriptAsField } from "../../pipelines/cue/tools/package-script.js";
import type { Invocation } from "../invocation.js";
import { deliver, type OutputOptions } from "./cue-output.js";

interface Options extends OutputOptions {
  output: string;
  var: string;
  request: string;
}

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options, workspace, report } = invocation;
  if (options.output !== "raw" && options.output !== "cue")
    report.warn("bad-flag", `--output ${options.output} is taken as cue.`, { hint: "Use cue or raw." });
  const cue = new Cue(workspace);
  const source = new CuePackage(cue, workspace.directory, args[0] as string);
  const script = await packageScript(cue, source, options.request || "#request");
  deliver(
    options.output === "raw" ? script : packageClause(options.pkg) + scriptAsField(script, options.var || "_script"),
    invocation,
  );
}
