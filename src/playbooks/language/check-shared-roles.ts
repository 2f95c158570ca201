import { Report } from "../../diagnostics/report.js";
import { placeOf } from "../../documents/spans.js";
import { environmentFor } from "../tasks/role-limits.js";
import type { SourceFiles } from "../tasks/source-files.js";
import { assignmentsOf } from "../variables/definitions.js";
import { NO_VARIABLES } from "../variables/layer.js";
import { refuseSshName } from "../variables/role-variables.js";
import type { Play } from "./model.js";
import { isTemplated } from "./texts.js";

/** Reports, before any host changes, what a shared role would be refused once it ran. `Checker` does so for its calls. */
export async function checkSharedRoles(plays: readonly Play[], sources: SourceFiles, report: Report): Promise<void> {
  for (const task of new Set(plays.flatMap(({ steps }) => steps.map((step) => step.task)))) {
    const { base, module, keys } = task;
    if (base.plugin === undefined) continue;
    for (const [name, holder, key] of assignmentsOf(task) ?? [])
      await report.attempt(() => refuseSshName(name), placeOf(holder, [key]));
    const source = "builtIn" in module ? module.builtIn.source : undefined;
    const name = source?.folder === "templates" ? keys.get(source.key) : undefined;
    if (typeof name !== "string" || isTemplated(name)) continue;
    // A template that is missing or does not parse has been reported already.
    const template = await new Report().attempt(() => sources.template(sources.find(name, "templates", base)));
    if (template !== undefined) await report.attempt(() => environmentFor(base, template, NO_VARIABLES));
  }
}
