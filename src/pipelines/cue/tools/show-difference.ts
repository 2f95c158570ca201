import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import type { Report } from "../../../diagnostics/report.js";
import { errorCode } from "../../../diagnostics/system-error.js";
import { DOCUMENT_LIMITS } from "../../../documents/limits.js";
import type { Workspace } from "../../../host/project.js";
import { temporaryFolder } from "../../../host/temporary-folder.js";
import type { Comparison } from "./run-tests.js";

const PLAIN_ARGUMENT = /^[A-Za-z0-9=-]+$/;
const COLOUR = /\p{Cc}\[[\d;]*m/gu;

/** A unified diff, or what the program in FUNCTION_CUE_DIFF prints. */
export function showDifference(comparison: Comparison, workspace: Workspace, report: Report): string {
  const { expected, actual } = comparison;
  const command = workspace.variables.FUNCTION_CUE_DIFF?.trim();
  const shown =
    (command && runProgram(command, comparison, workspace, report)) ||
    createTwoFilesPatch("expected", "actual", expected, actual, undefined, undefined, { context: 3 });
  return shown.replace(/^=+\n/, "").trimEnd();
}

function runProgram(command: string, comparison: Comparison, workspace: Workspace, report: Report): string | undefined {
  const [program = "", ...words] = command.split(/\s+/);
  const { path: folder, remove } = temporaryFolder("diff", workspace);
  try {
    const files = (["expected", "actual"] as const).map((name) => {
      const file = join(folder, `${name}.yaml`);
      writeFileSync(file, comparison[name]);
      return file;
    });
    // The exit code is ignored: some diff programs fail on any difference, and others never do.
    const { error, stdout, stderr } = spawnSync(
      program,
      [...words.filter((word) => PLAIN_ARGUMENT.test(word)), ...files],
      { cwd: workspace.directory, env: workspace.variables, encoding: "utf8", maxBuffer: DOCUMENT_LIMITS.bytes },
    );
    // Control characters are never printed, so colours would show as noise.
    if (error === undefined) return `${stdout}${stderr}`.replace(COLOUR, "");
    report.warn("no-diff-program", `Cannot run ${program}, which FUNCTION_CUE_DIFF names (${errorCode(error)}).`, {
      hint: "Install it, or unset the variable. The built-in diff is shown instead.",
    });
    return undefined;
  } finally {
    remove();
  }
}
