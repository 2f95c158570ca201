import { suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { isComputed } from "../language/keys.js";
import { subscriptionsOf } from "../run/select.js";
import type { ModuleRunner } from "./state-machine.js";
import type { TaskContext } from "./task-context.js";
import { neverChanges } from "./task-properties.js";

/** One item's `notify`. It is recorded on disk before the step that may change the host, so a crash cannot lose it. */
export class Notification {
  #undoRecord: (() => void) | undefined;

  /** Undefined if the notification could never run a handler. */
  static of(name: string | undefined, context: TaskContext): Notification | undefined {
    const { task, play, isHandler, onDiagnostic } = context;
    if (name === undefined) return undefined;
    const subscriptions = subscriptionsOf(play.steps);
    if (!isHandler && subscriptions.has(name)) return neverChanges(task) ? undefined : new Notification(name, context);
    // A literal name was already reported when the playbook was checked.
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
    private readonly context: TaskContext,
  ) {}

  /** Wraps `runner`, so that the record is written before any step that is not passive. */
  watch(runner: ModuleRunner): ModuleRunner {
    const { run, host, play } = this.context;
    return {
      ...runner,
      perform: async (method, ...rest) => {
        if (method !== "query" && method !== "passive")
          this.#undoRecord ??= await run.handlers.record(this.name, host, play, run);
        return runner.perform(method, ...rest);
      },
    };
  }

  send(): void {
    this.context.host.notified.add(this.name);
  }

  /** Notifies if a step has started, because a step that failed may still have made its change. */
  sendIfStarted(): void {
    if (this.#undoRecord !== undefined) this.send();
  }

  cancel(): void {
    this.#undoRecord?.();
  }
}
