import { suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { isComputed } from "../language/keys.js";
import { subscriptionsOf } from "../run/select.js";
import type { Actor } from "./state-machine.js";
import type { Setting } from "./task-context.js";
import { neverChanges } from "./traits.js";

/** One item's `notify`. It is recorded before the step that may change the host, so that no moment loses it. */
export class Notification {
  #takeBack: (() => void) | undefined;

  /** Undefined if no handler could come of it. */
  static of(name: string | undefined, setting: Setting): Notification | undefined {
    const { task, play, isHandler, onDiagnostic } = setting;
    if (name === undefined) return undefined;
    const subscriptions = subscriptionsOf(play.steps);
    if (!isHandler && subscriptions.has(name)) return neverChanges(task) ? undefined : new Notification(name, setting);
    // A name that is written out was reported when the playbook was checked.
    if (isComputed(task.modifiers.get("notify"))) {
      onDiagnostic({
        severity: "warning",
        code: "unused-notify",
        message: `${isHandler ? "A handler cannot notify" : "No handler of the play subscribes to"} ${name}.`,
        hint: isHandler ? "Give both handlers the same subscription." : suggest(name, subscriptions),
        ...placeOf(task.modifiers, ["notify"]),
      });
    }
    return undefined;
  }

  private constructor(
    private readonly name: string,
    private readonly setting: Setting,
  ) {}

  /** `actor`, with the record written before any step that is not passive. */
  watch(actor: Actor): Actor {
    const { run, host, play } = this.setting;
    return {
      ...actor,
      perform: async (method, ...rest) => {
        if (method !== "query" && method !== "passive")
          this.#takeBack ??= await run.handlers.record(this.name, host, play, run);
        return actor.perform(method, ...rest);
      },
    };
  }

  send(): void {
    this.setting.host.notified.add(this.name);
  }

  /** A step that failed may have made its change all the same. */
  sendIfBegun(): void {
    if (this.#takeBack !== undefined) this.send();
  }

  cancel(): void {
    this.#takeBack?.();
  }
}
