import type { Versions } from "../../../engine/operations/cue/version.js";
import { View } from "../view.js";

export class CueVersionView extends View<Versions> {
  override show({ kombustion, cue }: Versions): void {
    this.terminal.printText(`kombustion ${kombustion}`);
    if (cue !== undefined) this.terminal.printText(`cue ${cue}`);
  }
}
