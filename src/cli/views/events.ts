import type { EngineEvent, ResourceEvent } from "../../engine/events.js";
import type { EventsOptions } from "../../engine/operations/events.js";
import type { ToolEvent } from "../../engine/tool-events.js";
import { formatEvent } from "./stacks/progress.js";
import { View } from "./view.js";

/** Here the events are the result, so they go to stdout. */
export class EventsView extends View<ResourceEvent[], EventsOptions> {
  override notify(event: EngineEvent | ToolEvent): void {
    if (event.type !== "stack-event") super.notify(event);
    else if (!this.wantsJson) this.terminal.printText(formatEvent(event.event));
    else if (this.options.follow) this.terminal.printJson(event.event, 0);
  }

  override show(events: ResourceEvent[]): void {
    if (this.wantsJson && !this.options.follow) this.terminal.printJson(events);
  }
}
