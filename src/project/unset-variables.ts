import { Report } from "../diagnostics/report.js";
import { childMapping, Deferred, isContainer, type Value } from "../documents/value.js";
import type { Run } from "./run.js";

/** A stack's Deferreds run only when its turn comes, by which time others may have been changed. This runs none. */
export function warnOfUnsetVariables({ outline, generator, tell }: Run): void {
  const report = new Report();
  const { variables } = generator.workspace;
  for (const [key, { submission, noop }] of outline.stacks) {
    const { template, parameters } = submission.prepared;
    const values = [...childMapping(template, "Parameters").keys()].map((name) => parameters.get(name)?.value);
    const unset = [...new Set(values.flatMap(requiredVariables))].filter((name) => variables[name] === undefined);
    if (noop !== undefined || unset.length === 0) continue;
    report.warn(
      "empty-secret",
      `${key} will fail when its turn comes, as it needs the variable ${unset.join(" and ")}.`,
      {
        hint: "Set it before you go on, or the stacks that do not need it are applied without this one.",
      },
    );
  }
  tell(report.diagnostics);
}

function requiredVariables(value: Value | undefined): string[] {
  if (isContainer(value)) return [...value.values()].flatMap(requiredVariables);
  if (!(value instanceof Deferred)) return [];
  const [name, ...others] = value.args;
  const isRequired = value.name === "env" && typeof name === "string" && others.length === 0;
  return isRequired ? [name] : value.args.flatMap(requiredVariables);
}
