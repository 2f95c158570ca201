import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import type { EngineEvent } from "../../engine/events.js";
import type { ValidateResult } from "../../engine/results.js";
import type { ToolEvent } from "../../engine/tool-events.js";
import { View } from "./view.js";

/** Under `--json` the verdict and the diagnostics are in the result, and are not repeated on stderr. */
export class ValidateView extends View<ValidateResult> {
  override show(result: ValidateResult): void {
    if (this.wantsJson) this.terminal.printJson(result);
  }

  override notify(event: EngineEvent | ToolEvent): void {
    if (!this.wantsJson || event.type !== "status") super.notify(event);
  }

  override showDiagnostics(diagnostics: readonly Diagnostic[]): void {
    if (!this.terminal.hasPrintedJson) super.showDiagnostics(diagnostics);
  }
}
