import { createTwoFilesPatch } from "diff";
import { KombustionError, type Place } from "../diagnostics/diagnostic.js";
import { placeOf } from "../documents/spans.js";
import {
  child,
  childMapping,
  fromJson,
  type Mapping,
  type Path,
  Sensitive,
  sameValue,
  toJson,
  type Value,
} from "../documents/value.js";
import { writeYaml } from "../documents/write-yaml.js";
import type { FunctionContext } from "../functions/context.js";
import { FunctionDispatcher } from "../functions/dispatcher.js";
import type { DataLookup } from "../functions/frame.js";
import { interpolate } from "../functions/lookup/interpolate.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { SIMULATED_HOST } from "../playbooks/run/simulated-hosts.js";
import { mismatchesFor, pluginRunner } from "../playbooks/tasks/plugin-runner.js";
import { type ConvergeResult, converge, type ModuleRunner } from "../playbooks/tasks/state-machine.js";
import type { Verdict } from "../plugin-api/module.js";
import type { ModuleCase, RecordedAsk } from "./module-case.js";
import { RecordedHost } from "./recorded-host.js";

/** A module did not do what its case says. `diff` leads from the expected to the actual. */
export class CaseFailure extends KombustionError {
  constructor(
    message: string,
    details: Place & { hint?: string },
    readonly diff?: string,
  ) {
    super([{ severity: "error", code: "example", message, ...details }]);
  }
}

type Phase = "query" | "apply" | "again";

/** Runs one case of a module of the context's first plugin, in the sandbox and through the state machine. */
export class CaseRun {
  #phase: Phase = "query";
  #asked = 0;
  /** The first difference. It is kept here because the module may catch or replace what is thrown at it. */
  #failure: CaseFailure | undefined;

  /** `written` is the case as a document, for its values and their places. */
  constructor(
    private readonly expected: ModuleCase,
    private readonly written: Value,
    private readonly place: Place,
    private readonly context: FunctionContext,
  ) {}

  /** Throws unless the module does just what the case says. */
  async run(): Promise<void> {
    const { error, apply = [], again } = this.expected;
    const runner = await this.#runner("query");
    let converged: ConvergeResult | undefined;
    try {
      converged = await this.#converge(runner);
    } catch (thrown) {
      if (thrown instanceof CaseFailure || !(thrown instanceof KombustionError) || error === undefined) throw thrown;
      const message = thrown.diagnostics.map((found) => found.message).join("\n");
      if (!message.includes(error))
        throw this.#differs("The task fails with another error.", ["error"], { error }, { error: message });
      this.#requireAllAsked();
    }
    if (this.#phase === "query" && apply.length > 0) {
      this.#start("apply");
      this.#requireAllAsked();
    }
    if (converged === undefined) return;
    if (error !== undefined)
      throw new CaseFailure("The task succeeds, and the case expects an error.", this.#placeOf(["error"]));
    const {
      message,
      changed = !["nothing", "passive"].includes(converged.verdict.need),
      result,
    } = converged.done ?? { result: converged.verdict.result };
    this.#compare("The task's outcome differs.", { message, changed, result });
    if (again !== undefined) await this.#converge(await this.#runner("again"));
  }

  async #converge(runner: ModuleRunner): Promise<ConvergeResult> {
    return converge(runner, false, this.context.workspace.clock).finally(() => {
      if (this.#failure !== undefined) throw this.#failure;
    });
  }

  async #runner(queryPhase: "query" | "again"): Promise<ModuleRunner> {
    const { expected, written, place, context } = this;
    const frame = new FunctionDispatcher(context, recordedData(childMapping(written, "data"))).frame(() => place);
    const plugin = (await context.plugins())[0] as LoadedPlugin;
    const tag = expected.module.includes("::") ? expected.module : `${plugin.prefix.toLowerCase()}::${expected.module}`;
    const module = await frame.runtime.catalogue.findMember("modules", tag);
    const given = childMapping(written, "properties");
    const keys: Mapping = new Map(
      Array.from(given, ([key, value]) => [key, expected.sensitive?.includes(key) ? new Sensitive(value) : value]),
    );
    // This throws for a module that is not well formed. Keys that do not fit fail the task, as a case may expect.
    await mismatchesFor(module, keys, frame);
    const secrecy = { isSecret: (expected.sensitive ?? []).length > 0, predicted: undefined };
    const runner = pluginRunner({ tag, module, place, keys: given }, keys, SIMULATED_HOST, frame, secrecy, {
      accessLog: (isSecret) => new RecordedHost(isSecret, (made) => this.#next(made)),
      onRefusedWrite: (path) => {
        const hint = "Write in create, modify, remove or execute.";
        this.#failure ??= new CaseFailure(`The query writes ${path}, and may only read.`, {
          ...this.#placeOf([this.#phase]),
          hint,
        });
      },
    });
    const perform: ModuleRunner["perform"] = async (method, fields, mayWrite) => {
      this.#start(method === "query" ? queryPhase : "apply");
      const answer = await runner.perform(method, fields, mayWrite);
      this.#requireAllAsked();
      if (method === "query") this.#checkVerdict(Object(answer));
      return answer;
    };
    return { ...runner, perform };
  }

  #start(phase: Phase): void {
    [this.#phase, this.#asked] = [phase, 0];
  }

  #checkVerdict({ need, fields = [], diff }: Verdict): void {
    if (this.#phase === "query") this.#compare("The query's verdict differs.", { need, fields, diff });
    else if (need !== "nothing")
      throw this.#differs(
        "The second run would change the host again.",
        ["again"],
        { need: "nothing" },
        { need, fields, diff },
      );
  }

  /** Compares those keys of `actual` that the case has. */
  #compare(message: string, actual: Record<string, unknown>): void {
    const written = (key: string): Value | undefined => child(this.written, key);
    const keys = Object.keys(actual).filter((key) => written(key) !== undefined);
    const pick = (value: (key: string) => unknown): object =>
      Object.fromEntries(keys.map((key) => [key, value(key) ?? null]));
    const [wanted, found] = [pick((key) => toJson(written(key) ?? null)), pick((key) => actual[key])];
    const first = keys.find((key) => !sameValue(child(asValue(wanted), key), child(asValue(found), key)));
    if (first !== undefined) throw this.#differs(message, [first], wanted, found);
  }

  #next(made: RecordedAsk): RecordedAsk {
    const [phase, at] = [this.#phase, this.#asked++];
    const recorded = this.expected[phase]?.[at];
    if (recorded !== undefined && sameValue(asValue(requestOf(recorded)), asValue(made))) return recorded;
    this.#failure ??=
      recorded === undefined
        ? this.#differs(
            `The module makes an ask that ${phase} does not list.`,
            [phase],
            [],
            [made],
            `If it is right, add it to ${phase}, with its answer.`,
          )
        : this.#differs(`Ask ${at + 1} of ${phase} differs.`, [phase, at], [requestOf(recorded)], [made]);
    throw this.#failure;
  }

  #requireAllAsked(): void {
    const unused = this.expected[this.#phase]?.slice(this.#asked) ?? [];
    if (unused.length === 0) return;
    const message = `The module never makes ask ${this.#asked + 1} of ${this.#phase}.`;
    throw this.#differs(message, [this.#phase, this.#asked], unused.map(requestOf), []);
  }

  #differs(message: string, path: Path, wanted: object, found: object, hint?: string): CaseFailure {
    const diff = createTwoFilesPatch("expected", "actual", asText(wanted), asText(found)).replace(/^=+\n/, "");
    return new CaseFailure(message, { ...this.#placeOf(path), hint }, diff);
  }

  #placeOf(path: Path): Place {
    return { ...this.place, ...placeOf(this.written, path) };
  }
}

const requestOf = (ask: RecordedAsk): object => ({ ...ask, answer: undefined, error: undefined });

/** Without the keys whose value is undefined. */
const asValue = (data: object): Value => fromJson(JSON.parse(JSON.stringify(data)));

function asText(data: object): string {
  if (Array.isArray(data) && data.length === 0) return "";
  const text = writeYaml(asValue(data));
  return Array.isArray(data)
    ? text.replace(/^ {2}mode: (\d+)$/gm, (_, mode) => `  mode: 0o${Number(mode).toString(8)}`)
    : text;
}

/** Data from the case alone, so that a hiera.yaml in the working directory has no part in a test. */
function recordedData(data: Mapping): DataLookup {
  return {
    onStep: undefined,
    find: async (key) => data.get(key),
    interpolate: (value) =>
      interpolate(value, { fact: async (name) => data.get(name), lookup: async (key) => data.get(key) }),
    hintForMissing: () => "Add it to the case's data.",
    warnIfAbsent() {},
  };
}
