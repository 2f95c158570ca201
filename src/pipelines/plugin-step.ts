import { failure, KombustionError, type Place } from "../diagnostics/diagnostic.js";
import { placeOf } from "../documents/spans.js";
import { childMapping, type Mapping, mapping, type Value } from "../documents/value.js";
import { valueStats } from "../documents/value-stats.js";
import type { FunctionContext } from "../functions/context.js";
import { FunctionDispatcher } from "../functions/dispatcher.js";
import type { Frame } from "../functions/frame.js";
import { Hiera } from "../functions/lookup/hiera.js";
import type { PluginMember } from "../functions/member.js";
import { PluginSession } from "../functions/plugin-session.js";
import { encodeValue } from "../host/runtime/wire.js";
import { declaredTypeFaults } from "../schemas/declared-type.js";
import { typesOfPlugin } from "../schemas/puppet/aliases.js";
import { describeMismatch } from "../schemas/report-mismatches.js";
import { DebugLog, detailAsked } from "./debug.js";
import { mergeResponse } from "./merge.js";
import { readMessage } from "./messages.js";
import { refuseRoundedNumbers } from "./numbers.js";
import { Redactor, redactedFailure, withMaskedMessages } from "./redaction.js";
import { pick, REQUIRED_FIELDS, type StepFunction } from "./step.js";

/** Finds the steps of a project's plugins. */
export class PluginSteps {
  readonly #hiera: Hiera;

  constructor(private readonly context: FunctionContext) {
    this.#hiera = new Hiera(context);
  }

  /** `place` is where the user named the step. */
  async find(name: string, place: Place = {}): Promise<{ step: StepFunction; member: PluginMember }> {
    const member = await this.#runtime().catalogue.findMember("steps", name);
    const { input = true, runs } = member.plugin.running.description.steps[member.key] ?? {};
    const faults = [
      ...(runs ? [] : ["It has no run function."]),
      ...declaredTypeFaults(input, "input", typesOfPlugin(member.plugin.running.description)),
    ];
    if (faults.length > 0) {
      throw failure("plugin-invalid", `The step ${member.name} cannot be used. ${faults.join(" ")}`, {
        hint: `Correct it in the plugin ${member.plugin.label}.`,
      });
    }
    const step: StepFunction = async (request, options) => {
      // Each request gets its own dispatcher, and so its own limits.
      const frame = this.#runtime().frame(() => place);
      const seen = seenByPlugin(request);
      const known = [request, options.confidential ?? null];
      let returned: Value | undefined;
      try {
        returned = await call(member, seen, frame);
        const subject = `What ${member.name} returned`;
        const response = readMessage("RunFunctionResponse", returned, subject);
        refuseRoundedNumbers(response, request, subject);
        return withMaskedMessages(mergeResponse(request, response), known);
      } catch (error) {
        throw redactedFailure(error, known, returned ?? null);
      } finally {
        const detail = detailAsked(request, options);
        if (detail !== undefined) new DebugLog(request, returned, options, detail).exchange(seen);
        const logged = frame.journal.takeDiagnostics();
        for (const diagnostic of logged.length > 0 ? logged.map(new Redactor(known, returned ?? null).hideIn) : [])
          options.onDiagnostic(diagnostic);
      }
    };
    return { step, member };
  }

  #runtime(): FunctionDispatcher {
    return new FunctionDispatcher(this.context, this.#hiera);
  }
}

/** The fields of a request that a plugin gets. Credentials are left out: a plugin has no network to use them on. */
function seenByPlugin(request: Mapping): Mapping {
  const always = ["observed", "desired", "context", "input"].map((key) => [key, childMapping(request, key)] as const);
  return new Map([...always, ...pick(request, REQUIRED_FIELDS)]);
}

async function call({ name, plugin, key }: PluginMember, request: Mapping, frame: Frame): Promise<Value> {
  const session = new PluginSession(plugin, name, frame, { args: [request] });
  const allowsIntrinsics = frame.runtime.context.isForCloudFormation;
  const outcome = await session.run({ kind: "step", name: key, request: encodeValue(request), allowsIntrinsics });
  const mismatches = outcome.mismatches.map((mismatch) => {
    const found = describeMismatch(mismatch, "it", (path, part) => ({
      ...frame.place(),
      ...placeOf(request.get("input"), path, part),
    }));
    return { ...found, code: "bad-input", message: `The input of ${name}: ${found.message}` };
  });
  if (outcome.status !== "done") throw new KombustionError(mismatches);
  for (const warning of mismatches) frame.journal.report(warning);
  if (outcome.result === undefined) {
    throw failure("plugin-bad-result", `${name} returned nothing.`, {
      hint: "End its run with return { desired }, or with return {} to change nothing.",
    });
  }
  const result = outcome.result ?? mapping({});
  if (session.sawSecret || valueStats(result).sensitive || valueStats(result).deferred) {
    throw failure(
      "plugin-bad-result",
      `${name} used a Sensitive or Deferred value, which a step's result cannot hold.`,
      {
        hint: "Give the step a reference to the secret instead: a NoEcho parameter, or a Secret's name.",
      },
    );
  }
  session.refuseStringified(result);
  return session.accept(result);
}
