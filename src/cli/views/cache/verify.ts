import { counted } from "../../../diagnostics/counted.js";
import type { CheckedArchive } from "../../../engine/operations/cache/verify.js";
import { View } from "../view.js";

export class CacheVerifyView extends View<CheckedArchive[]> {
  override show(archives: CheckedArchive[]): void {
    const damaged = archives.filter(({ intact }) => !intact);
    if (this.wantsJson) this.terminal.printJson(archives);
    else this.terminal.printText(`${counted(archives.length, "archive")} checked, ${damaged.length} damaged.`);
  }
}
