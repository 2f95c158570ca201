import type { PackResult } from "../../../engine/operations/authoring/pack.js";
import { View } from "../view.js";

export class PackView extends View<PackResult> {
  override show({ file }: PackResult): void {
    this.terminal.printText(file);
  }
}
