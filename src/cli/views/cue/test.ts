import type { EngineEvent } from "../../../engine/events.js";
import type { CueTestEvent, ToolEvent } from "../../../engine/tool-events.js";
import { View } from "../view.js";

export class CueTestView extends View<void> {
  override notify(event: EngineEvent | ToolEvent): void {
    if (event.type === "cue-test") this.#showTest(event);
    else super.notify(event);
  }

  #showTest(test: CueTestEvent): void {
    const { terminal } = this;
    const { tag, outcome, diagnostics, difference } = test;
    terminal.printStatus(`> run test ${JSON.stringify(tag)}`);
    this.showDiagnostics(diagnostics);
    if (difference !== undefined) terminal.printStatus(difference);
    terminal.printStatus(outcome === "passed" ? `PASS ${tag}` : `FAIL ${tag}: ${failureReason(test)}`);
  }
}

function failureReason({ outcome, diagnostics }: CueTestEvent): string {
  if (outcome === "different") return "expected did not match actual";
  return diagnostics.find(({ severity }) => severity === "error")?.message.split(/:?\n/)[0] ?? "";
}
