import type { UpdatePreview } from "../../engine/operations/plugins/update.js";
import { ComparisonView } from "./diff.js";

export class UpdateView extends ComparisonView<UpdatePreview | undefined> {
  override show(preview: UpdatePreview | undefined): void {
    if (preview === undefined) return;
    this.showDiff(preview.diff);
    for (const line of preview.missingGrants) this.terminal.printStatus(line);
  }
}
