import { suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { literalNotifications } from "../language/notify.js";
import { subscriptionsOf } from "../run/select.js";
import type { ModuleRunner } from "./state-machine.js";
import type { TaskContext } from "./task-context.js";
import { neverChanges } from "./task-properties.js";

/** One item's `notify`. It is recorded on disk before the step that may change the host, so a crash cannot lose it. */
export class Notification {
  /** Set once a step has started. */
  #undoRecords: (() => void)[] | undefined;

  /** Undefined if the notification could never run a handler. */
  static of(names: readonly string[], context: TaskContext): Notification | undefined {
    const { task, play, isHandler, onDiagnostic } = context;
    if (names.length === 0) return undefined;
    const subscriptions = subscriptionsOf(play.steps);
    const heard = names.filter((name) => !isHandler && subscriptions.has(name));
    for (const name of names) {
      // A literal name was already reported when the playbook was checked.
      if (heard.includes(name) || literalNotifications(task).some((one) => one.name === name)) continue;
      onDiagnostic({
        severity: "warning",
        code: "unused-notify",
        message: `${isHandler ? "A handler cannot notify" : "No handler of the play subscribes to"} ${name}.`,
        hint: isHandler ? "Give both handlers the same subscription." : suggest(name, subscriptions),
        ...placeOf(task.modifiers, ["notify"]),
      });
    }
    return heard.length === 0 || neverChanges(task) ? undefined : new Notification(heard, context);
  }

  private constructor(
    private readonly names: readonly string[],
    private readonly context: TaskContext,
  ) {}

  /** Wraps `runner`, so that the records are written before any step that is not passive. */
  watch(runner: ModuleRunner): ModuleRunner {
    const { run, host, play } = this.context;
    return {
      ...runner,
      perform: async (method, ...rest) => {
        if (method !== "query" && method !== "passive")
          this.#undoRecords ??= await Promise.all(this.names.map((name) => run.handlers.record(name, host, play, run)));
        return runner.perform(method, ...rest);
      },
    };
  }

  send(): void {
    for (const name of this.names) this.context.host.notified.add(name);
  }

  /** Notifies if a step has started, because a step that failed may still have made its change. */
  sendIfStarted(): void {
    if (this.#undoRecords !== undefined) this.send();
  }

  cancel(): void {
    for (const undo of this.#undoRecords ?? []) undo();
  }
}
