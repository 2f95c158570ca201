import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { PlanResult, ProjectSummary } from "../../engine/results.js";
import { viewOf } from "./kinds.js";
import { ProgressView } from "./progress.js";
import { projectPlanMarkdown, projectPlanText } from "./project.js";

export class PlanView extends ProgressView<PlanResult> {
  override show(result: PlanResult, failure: readonly Diagnostic[] | undefined): void {
    const { terminal, fileKind, isVerbose: whole } = this;
    const format = this.wantsJson ? "json" : this.options.format === "markdown" ? "markdown" : "text";
    if (fileKind !== undefined) {
      viewOf(fileKind).showPlan(result, { terminal, format, whole });
      this.reportChanges(viewOf(fileKind).hasChanges(result));
      return;
    }
    const { environment, entries } = result as ProjectSummary;
    if (format === "json") terminal.printJson({ environment, entries, diagnostics: failure });
    else if (format === "markdown") terminal.print(projectPlanMarkdown({ environment, entries }, result.graph, whole));
    else this.printPlan(projectPlanText({ environment, entries }, whole));
    this.reportChanges(entries.some(({ kind, plan }) => plan !== undefined && viewOf(kind).hasChanges(plan)));
  }
}
