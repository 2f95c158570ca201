import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { EngineEvent } from "../../engine/events.js";
import type { DeleteOptions } from "../../engine/options.js";
import type { DeleteResult } from "../../engine/results.js";
import type { ToolEvent } from "../../engine/tool-events.js";
import { ProgressView } from "./progress.js";
import { deletionLines } from "./stacks/deletion-text.js";
import { formatTable } from "./table.js";

const OUTCOMES = {
  deleted: "deleted",
  failed: "failed",
  blocked: "kept, as a stack that needs it is still there",
  cancelled: "interrupted",
};

export class DeleteView extends ProgressView<DeleteResult, DeleteOptions> {
  protected override showEvent(event: EngineEvent | ToolEvent): void {
    if (event.type !== "deletion-plan") super.showEvent(event);
    else if (!this.options.all) this.printPlan(event.stacks.flatMap(deletionLines));
    else {
      const order = `To delete, in this order: ${event.stacks.map(({ name }) => name).join(", ")}`;
      this.printPlan([...event.stacks.flatMap((one) => [...deletionLines(one), ""]), order]);
    }
  }

  override show({ environment, stacks }: DeleteResult, failure: readonly Diagnostic[] | undefined): void {
    const { terminal } = this;
    const place = environment ?? "the project";
    const rows = stacks.map(({ name = "", outcome }) => [name, OUTCOMES[outcome]]);
    if (!this.options.all) for (const { stack } of failure ? [] : stacks) terminal.printStatus(`Deleted ${stack}.`);
    else if (rows.length === 0) terminal.printStatus(`There is no stack to delete in ${place}.`);
    else terminal.printText(["", `Result for ${place}`, ...formatTable(rows, "  ")].join("\n"));
  }
}
