import type { EngineEvent } from "../../engine/events.js";
import type { LookupLocationEvent, LookupSearchEvent, ToolEvent } from "../../engine/tool-events.js";
import { CallView } from "./call.js";

const WIDEST_VALUE = 200;

export class LookupView extends CallView {
  #lastLevel: string | undefined;

  override notify(event: EngineEvent | ToolEvent): void {
    if (event.type === "lookup-search") this.#showSearch(event);
    else if (event.type === "lookup-location") this.#showLocation(event);
    else super.notify(event);
  }

  #showSearch({ key, config, merge, from }: LookupSearchEvent): void {
    this.terminal.printStatus(
      `Searching for ${key} through ${config || "no hiera.yaml"}\nMerge: ${merge}, from ${from}`,
    );
  }

  #showLocation({ level, backend, location = backend, written = "", exists, json }: LookupLocationEvent): void {
    if (level !== this.#lastLevel) this.terminal.printStatus(`Level "${level}" (${backend})`);
    this.#lastLevel = level;
    const pattern = /[*?{[]/.test(written) ? ` (${written})` : "";
    const found = json && `found ${json.slice(0, WIDEST_VALUE)}${json.length > WIDEST_VALUE ? "…" : ""}`;
    this.terminal.printStatus(`  ${location}${pattern}: ${found ?? (exists ? "no such key" : "no such file")}`);
  }
}
