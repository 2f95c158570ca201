import type { DiffResult } from "../../engine/results.js";
import { diffMarkdown } from "./diff/markdown.js";
import { diffText } from "./diff/text.js";
import { View } from "./view.js";

/** A view of any result that holds a diff. */
export abstract class ComparisonView<Result> extends View<Result> {
  protected showDiff(diff: DiffResult): void {
    const { terminal, isVerbose } = this;
    if (this.wantsJson) terminal.printJson(diff);
    else if (this.options.format === "markdown") terminal.print(diffMarkdown(diff, isVerbose));
    else terminal.print(diffText(diff, isVerbose, terminal.colours.stdout));
    this.reportChanges(diff.changed);
  }
}

export class DiffView extends ComparisonView<DiffResult> {
  override show(diff: DiffResult): void {
    this.showDiff(diff);
  }
}
