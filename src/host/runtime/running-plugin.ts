import { type Diagnostic, KombustionError } from "../../diagnostics/diagnostic.js";
import { toJson, type Value } from "../../documents/value.js";
import type { Mismatch } from "../../schemas/check.js";
import type { Bundle } from "../packages/bundle.js";
import { explainFault } from "./explain-fault.js";
import { CALL_LIMITS } from "./limits.js";
import type { WorkerPool } from "./pool.js";
import type { Fault, PluginDescription, Refused, Reply, Work } from "./protocol.js";
import { decodeValue, encodeValue } from "./wire.js";

const COSTLY_FAULTS: readonly Fault["cause"][] = ["time", "memory", "result-size", "pattern", "asks"];

export type CallOutcome = { mismatches: Mismatch[]; logs: string[] } & (
  | { status: "done"; result: Value | undefined; hasSecrets: boolean }
  | { status: "failed"; failure: Diagnostic; hitLimit: boolean }
  /** It was no longer wanted, or the plugin had hit a limit. */
  | { status: "skipped" }
  | Refused
);

/** A plugin that has been loaded in the sandbox and can be called. */
export class RunningPlugin {
  // A hundred resources that each run to the time limit would look like a hang.
  #hitLimit = false;

  static async load(pool: WorkerPool, bundle: Bundle): Promise<RunningPlugin> {
    const { seconds } = pool.settings;
    const reply = (await pool.run({ bundle, task: { kind: "describe" }, milliseconds: seconds * 1000 })) as Reply;
    if (reply.status === "failed") throw new KombustionError([await explainFault(reply.fault, bundle, seconds)]);
    if (reply.status !== "described") throw new Error(`A worker answered ${reply.status} to describe.`);
    const description = toJson(decodeValue(reply.description)) as PluginDescription;
    return new RunningPlugin(pool, bundle, description, reply.logs);
  }

  private constructor(
    private readonly pool: WorkerPool,
    readonly bundle: Bundle,
    readonly description: PluginDescription,
    readonly loadLogs: readonly string[],
  ) {}

  /** A call that asks is run again with the answer, so no worker waits while the host finds it. */
  async run(work: Work, answer: (request: Value) => Promise<Value>, isWanted: () => boolean): Promise<CallOutcome> {
    const { seconds } = this.pool.settings;
    const answers: Value[] = [];
    let milliseconds = seconds * 1000;
    // What one host gave a module, or one request a step, must not stop it for the others.
    const stopsPlugin = work.kind !== "module" && work.kind !== "step";
    for (;;) {
      const reply = await this.pool.run({
        bundle: this.bundle,
        task: { ...work, answers: encodeValue(answers) },
        milliseconds,
        isWanted: () => !this.#hitLimit && isWanted(),
        onReply: (sent) => {
          this.#hitLimit ||= stopsPlugin && sent.status === "failed" && COSTLY_FAULTS.includes(sent.fault.cause);
        },
      });
      if (reply === undefined) return { status: "skipped", mismatches: [], logs: [] };
      // Each run repeats the ones before it, so the last has the whole log.
      const { mismatches, logs } = reply;
      if (reply.status === "done") {
        return { ...reply, result: (decodeValue(reply.result) as Value[])[0] };
      }
      if (reply.status !== "asking" && reply.status !== "failed") return reply as CallOutcome;
      if (reply.status === "failed" || answers.length === CALL_LIMITS.askRounds) {
        const fault: Fault = reply.status === "failed" ? reply.fault : { cause: "asks", message: "" };
        const hitLimit = COSTLY_FAULTS.includes(fault.cause);
        this.#hitLimit ||= stopsPlugin && hitLimit;
        return {
          status: "failed",
          failure: await explainFault(fault, this.bundle, seconds),
          hitLimit,
          mismatches,
          logs,
        };
      }
      milliseconds -= reply.milliseconds;
      answers.push(await answer(decodeValue(reply.ask)));
    }
  }
}
