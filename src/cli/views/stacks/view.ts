import type { AppliedStack } from "../../../engine/results.js";
import type { StackPlan } from "../../../stacks/plan/model.js";
import type { KindView } from "../kind.js";
import { formatComment } from "../markdown-comment.js";
import { formatTable } from "../table.js";
import { paintByMark } from "../text.js";
import { planBlocks } from "./plan-markdown.js";
import { planText } from "./plan-text.js";

export const STACK_VIEW: KindView<StackPlan, AppliedStack> = {
  text: planText,
  markdown: planBlocks,
  verb: ({ action }) => `to ${action}`,
  // The changes of a `noop` stack count too, though they are never made.
  hasChanges: ({ action }) => action !== "none",
  mayLoseData: ({ changes }) => changes.some(({ destroysData, unseen }) => destroysData || unseen),

  showPlan({ graph, ...plan }, { terminal, format, whole }) {
    if (format === "json") terminal.printJson(plan);
    else if (format === "markdown") terminal.print(formatComment(planBlocks(plan, whole), graph));
    else terminal.print(paintByMark(planText(plan, whole), terminal.colours.stdout));
  },

  showApplied(result, presentation) {
    const { terminal, format } = presentation;
    const outputs = Object.entries(result.outputValues);
    if (format === "json") return terminal.printJson(result);
    if (result.noop) return this.showPlan(result, presentation);
    if (result.action !== "none") terminal.printStatus(`${result.stack} is ${result.status}.`);
    if (outputs.length > 0) terminal.printText(["", "Outputs:", ...formatTable(outputs, "  ")].join("\n"));
  },
};
