import { Cue } from "../../../pipelines/cue/program.js";
import { packageClause } from "../../../pipelines/cue/tools/generated-file.js";
import { generateOpenApi } from "../../../pipelines/cue/tools/openapi.js";
import { CuePackage } from "../../../pipelines/cue/tools/package.js";
import type { Run } from "../../run.js";
import { type CueOutputOptions, type CueToolResult, writeOrReturn } from "./output.js";

export interface OpenApiOptions extends CueOutputOptions {
  readonly folder: string;
}

export async function cueOpenApi(run: Run, options: OpenApiOptions): Promise<CueToolResult> {
  const { workspace, report } = run;
  const source = new CuePackage(new Cue(workspace), workspace.directory, options.folder);
  return writeOrReturn(run, packageClause(options.pkg ?? "schemas") + (await generateOpenApi(source, report)), options);
}
