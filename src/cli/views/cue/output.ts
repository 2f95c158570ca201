import type { CueOutput } from "../../../engine/operations/cue/output.js";
import { View } from "../view.js";

export class CueOutputView extends View<CueOutput> {
  override show({ text }: CueOutput): void {
    if (text !== undefined) this.terminal.print(text.replace(/\n$/, ""));
  }
}
