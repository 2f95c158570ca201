import type { EngineEvent } from "../../engine/events.js";
import type { ToolEvent } from "../../engine/tool-events.js";
import { formatTable } from "./table.js";
import { View } from "./view.js";

export class OutputsView extends View<Record<string, string>> {
  #stack = "";

  override notify(event: EngineEvent | ToolEvent): void {
    if (event.type === "stack") this.#stack = event.stack;
    else super.notify(event);
  }

  override show(outputs: Record<string, string>): void {
    const rows = Object.entries(outputs);
    if (this.wantsJson) this.terminal.printJson(outputs);
    else if (rows.length === 0) this.terminal.printStatus(`${this.#stack} has no outputs.`);
    else this.terminal.printText(formatTable(rows).join("\n"));
  }
}
