import { statSync } from "node:fs";
import { resolve } from "node:path";
import { compareProjects } from "../project/diff/compare.js";
import type { DiffRequest } from "../project/diff/scope.js";
import { DiffSecrets } from "../project/diff/secrets.js";
import type { DiffSource } from "../project/diff/side.js";
import type { Pair } from "../stacks/compare/model.js";
import type { GenerateSettings } from "../templates/generate.js";
import { readParameterFile } from "../templates/parameters.js";
import { generateSettings } from "./generator.js";
import { maskNames } from "./mask-names.js";
import type { DiffOptions } from "./options.js";
import type { DiffResult } from "./results.js";
import type { Run } from "./run.js";

/** What both sides of `diff` and of `update --preview` are expanded with. */
export function comparisonSettings({ workspace: { directory } }: Run, options: DiffOptions): GenerateSettings {
  const settings = generateSettings(options);
  const file = settings.parametersFile;
  if (file === undefined || statSync(resolve(directory, file), { throwIfNoEntry: false })?.isFile() !== false)
    return settings;
  // A pipe can be read only once, and every side and environment needs it.
  const piped = [...readParameterFile(directory, file)].filter((one): one is [string, string] => one[1] !== undefined);
  return { ...settings, parametersFile: undefined, parameters: new Map([...piped, ...(settings.parameters ?? [])]) };
}

export async function compareSources(run: Run, sources: Pair<DiffSource>, request: DiffRequest): Promise<DiffResult> {
  const { mask, report } = run;
  const diff = await compareProjects(sources, request, mask.addSecrets(new DiffSecrets()), report);
  if (diff.compared.length === 0) {
    report.warn("not-compared", "There is no template to compare.", {
      hint: "List the project's templates under Stacks in the manifest, and check -e, --only and --skip.",
    });
  }
  return { changed: diff.plugins.length > 0 || diff.stacks.length > 0, ...maskNames(diff, mask) };
}
