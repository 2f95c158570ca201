import type { ExampleResult } from "../../../authoring/examples.js";
import type { EngineEvent } from "../../../engine/events.js";
import type { ToolEvent } from "../../../engine/tool-events.js";
import { View } from "../view.js";

/** For `plugin test` and `plugin publish`. */
export class ExamplesView extends View<ExampleResult[] | undefined> {
  override show(results: readonly ExampleResult[] | undefined): void {
    if (results === undefined) return;
    if (this.wantsJson) this.terminal.printJson(results);
    else this.#showAsText(results);
  }

  override notify(event: EngineEvent | ToolEvent): void {
    if (event.type === "examples") this.#showAsText(event.results);
    else super.notify(event);
  }

  /** Each example's verdict, diff and diagnostics, then the totals. */
  #showAsText(results: readonly ExampleResult[]): void {
    const { terminal } = this;
    const { green, red, yellow } = terminal.colours.stdout;
    const marks = { passed: green, failed: red, updated: yellow };
    const paintDiff = (line: string): string => (line[0] === "+" ? green(line) : line[0] === "-" ? red(line) : line);
    for (const { name, status, diff, diagnostics } of results) {
      terminal.printText(`${status.padEnd(7)} ${name}`, (line) => marks[status](line));
      if (diff !== undefined) terminal.printText(diff, paintDiff);
      this.showDiagnostics(diagnostics);
    }
    const total = (status: ExampleResult["status"]): number =>
      results.filter((result) => result.status === status).length;
    terminal.printText(
      `${total("passed")} passed, ${total("failed")} failed${total("updated") ? `, ${total("updated")} updated` : ""}`,
    );
  }
}
