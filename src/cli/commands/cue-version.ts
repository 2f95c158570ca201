import packageJson from "../../../package.json" with { type: "json" };
import { failure } from "../../diagnostics/diagnostic.js";
import { Cue } from "../../pipelines/cue/program.js";
import type { Invocation } from "../invocation.js";
import { printResult } from "../print.js";

export async function run({ workspace }: Invocation): Promise<void> {
  printResult(`kombustion ${packageJson.version}`);
  const { out, complaint } = await new Cue(workspace).isolated(["version"], "");
  // Some builds call themselves (devel), and give a number only for the language.
  const version = /^cue (?:language )?version (v\S+)/im.exec(out)?.[1];
  if (version === undefined) {
    throw failure("no-cue", `cue did not give its version${complaint === undefined ? "." : `: ${complaint}`}`, {
      hint: "Check that KOMBUSTION_CUE, or cue on PATH, is the program from cuelang.org.",
    });
  }
  printResult(`cue ${version}`);
}
