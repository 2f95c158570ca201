import { Cue } from "../../../pipelines/cue/program.js";
import { packageClause } from "../../../pipelines/cue/tools/generated-file.js";
import { CuePackage } from "../../../pipelines/cue/tools/package.js";
import { packageScript, scriptAsField } from "../../../pipelines/cue/tools/package-script.js";
import type { Run } from "../../run.js";
import { type CueOutputOptions, type CueToolResult, writeOrReturn } from "./output.js";

export interface PackageScriptOptions extends CueOutputOptions {
  readonly folder: string;
  /** `raw` for the script, or by default `cue` for a field that holds it. */
  readonly output?: string | undefined;
  /** The name of that field. */
  readonly var?: string | undefined;
  /** The field that holds the request. */
  readonly request?: string | undefined;
}

export async function cuePackageScript(run: Run, options: PackageScriptOptions): Promise<CueToolResult> {
  const { workspace, report } = run;
  const { folder, output = "cue" } = options;
  if (output !== "raw" && output !== "cue")
    report.warn("bad-flag", `--output ${output} is taken as cue.`, { hint: "Use cue or raw." });
  const cue = new Cue(workspace);
  const source = new CuePackage(cue, workspace.directory, folder);
  const script = await packageScript(cue, source, options.request || "#request");
  const text = output === "raw" ? script : packageClause(options.pkg) + scriptAsField(script, options.var || "_script");
  return writeOrReturn(run, text, options);
}
