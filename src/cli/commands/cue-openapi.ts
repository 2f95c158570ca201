import { Cue } from "../../pipelines/cue/program.js";
import { packageClause } from "../../pipelines/cue/tools/generated-file.js";
import { generateOpenApi } from "../../pipelines/cue/tools/openapi.js";
import { CuePackage } from "../../pipelines/cue/tools/package.js";
import type { Invocation } from "../invocation.js";
import { deliver, type OutputOptions } from "./cue-output.js";

export async function run(invocation: Invocation<OutputOptions>): Promise<void> {
  const { args, options, workspace, report } = invocation;
  const source = new CuePackage(new Cue(workspace), workspace.directory, args[0] as string);
  deliver(packageClause(options.pkg) + (await generateOpenApi(source, report)), invocation);
}
