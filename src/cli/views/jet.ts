import type { JetResult } from "../../engine/operations/jet.js";
import { ProgressView } from "./progress.js";

export class JetView extends ProgressView<JetResult, { v?: boolean }> {
  protected override get isVerbose(): boolean {
    return super.isVerbose || this.options.v === true;
  }

  /** A recap has been printed already, as the last event. */
  override show(result: JetResult): void {
    if (!("inventory" in result)) return;
    if (this.wantsJson) this.terminal.printJson(result.inventory);
    else this.terminal.printText(result.yaml.trimEnd());
  }
}
