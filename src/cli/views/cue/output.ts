import type { CueToolResult } from "../../../engine/operations/cue/output.js";
import { View } from "../view.js";

export class CueOutputView extends View<CueToolResult> {
  override show({ text }: CueToolResult): void {
    if (text !== undefined) this.terminal.print(text.replace(/\n$/, ""));
  }
}
