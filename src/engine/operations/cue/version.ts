import packageJson from "../../../../package.json" with { type: "json" };
import { failure } from "../../../diagnostics/diagnostic.js";
import { Cue } from "../../../pipelines/cue/program.js";
import type { Run } from "../../run.js";

export interface Versions {
  readonly kombustion: string;
  /** Absent if cue cannot be run, which fails the operation. */
  readonly cue: string | undefined;
}

export async function cueVersion(run: Run): Promise<Versions> {
  return { kombustion: packageJson.version, cue: await run.report.attempt(() => askCue(run)) };
}

async function askCue({ workspace }: Run): Promise<string> {
  const { out, errorOutput } = await new Cue(workspace).isolated(["version"], "");
  // Some builds call themselves (devel), and give a number only for the language.
  const version = /^cue (?:language )?version (v\S+)/im.exec(out)?.[1];
  if (version === undefined) {
    throw failure("no-cue", `cue did not give its version${errorOutput === undefined ? "." : `: ${errorOutput}`}`, {
      hint: "Check that KOMBUSTION_CUE, or cue on PATH, is the program from cuelang.org.",
    });
  }
  return version;
}
