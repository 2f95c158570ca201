import { MEGABYTE } from "../../documents/limits.js";
import { childMapping, fromJson, type Mapping, mapping, toJson, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import type { Mismatch } from "../../schemas/check.js";
import { chooseSignature, returnMismatch } from "../../schemas/dispatch.js";
import { type TypeScope, typesOfPlugin } from "../../schemas/puppet/aliases.js";
import { applyMarks, extractMarks, type Mark } from "./guest/marks.js";
import { CALL_LIMITS } from "./limits.js";
import { prepareAction, prepareStepInput } from "./member-input.js";
import { toPlainNumbers } from "./numbers.js";
import { prepareProperties } from "./parser-input.js";
import type { GuestCall, PluginDescription, WorkerCall, WorkerResult } from "./protocol.js";
import { type Sandbox, SandboxFault } from "./sandbox.js";
import { decodeValue, encodeValue } from "./wire.js";

export interface LoadedBundle {
  sandbox: Sandbox;
  description: PluginDescription;
}

type TypedDescription = Omit<PluginDescription, "types"> & { types: TypeScope };
type GuestTarget = Omit<GuestCall, "data" | "marks">;
type GuestResult = { ask: Value } | { result: Value | undefined; hasSecrets: boolean };
type RunGuest = (target: GuestTarget, args: Value[]) => GuestResult;

/** Checks a call's input, runs it, and checks its result. What does not fit is added to `mismatches`. */
export function runCall(
  { sandbox, description }: LoadedBundle,
  work: WorkerCall & { answers: Uint8Array },
  deadline: number,
  mismatches: Mismatch[],
): WorkerResult {
  const run: RunGuest = (target, args) => runGuest(sandbox, target, [args, decodeValue(work.answers)], deadline);
  const typed = { ...description, types: typesOfPlugin(description) };
  if (work.kind === "parse") return parse(work, typed, run, mismatches);
  if (work.kind === "call") return call(work, typed, run, mismatches);
  if (work.kind === "module") return moduleMethod(work, typed, run, mismatches);
  if (work.kind === "step") return pipelineStep(work, typed, run, mismatches);
  const target = { holder: ["backends", work.backend], method: work.method, mayBeUndefined: true };
  return toWorkerResult(run(target, decodeValue(work.args) as Value[]));
}

const hasError = (mismatches: readonly Mismatch[]): boolean => mismatches.some(({ severity }) => severity === "error");

function parse(
  work: Extract<WorkerCall, { kind: "parse" }>,
  { parsers, types }: TypedDescription,
  run: RunGuest,
  mismatches: Mismatch[],
): WorkerResult {
  const prepared = prepareProperties(decodeValue(work.properties), parsers[work.parser] ?? {}, work.untypedText, types);
  for (const mismatch of prepared.mismatches) mismatches.push(mismatch);
  if (hasError(mismatches)) return { status: "mismatched" };
  const input = mapping({ name: work.name, properties: prepared.value });
  return toWorkerResult(run({ holder: ["parsers", work.parser], method: "parse" }, [input]));
}

function call(
  { name, blockArity, how, ...work }: Extract<WorkerCall, { kind: "call" }>,
  { functions, types }: TypedDescription,
  run: RunGuest,
  mismatches: Mismatch[],
): WorkerResult {
  const dispatch = functions[name]?.dispatch ?? [];
  const [args = [], alternatives] = decodeValue(work.args) as Value[][];
  // An absent field arrives as nil.
  const self = { blockArity: blockArity ?? undefined };
  const choice = chooseSignature(dispatch, { args, alternatives, ...self }, { ...how, types, guardsSecrets: true });
  if ("misfits" in choice) return { status: "unfit", misfits: choice.misfits };
  const converted = toPlainNumbers(choice.args, mismatches) as Value[];
  if (hasError(mismatches)) return { status: "mismatched" };
  if (how.isEarly) return { status: "fits", index: choice.index };
  const holder = ["functions", name, "dispatch", choice.index];
  const step = run({ holder, method: "run", self, mayBeUndefined: true }, converted);
  if ("ask" in step) return toWorkerResult(step);
  const result = step.result ?? null;
  const mismatch = returnMismatch(result, dispatch[choice.index] ?? {}, types);
  return mismatch === undefined ? toWorkerResult({ ...step, result }) : { status: "bad-return", mismatch };
}

function moduleMethod(
  { name, method, task, fields }: Extract<WorkerCall, { kind: "module" }>,
  { modules, types }: TypedDescription,
  run: RunGuest,
  mismatches: Mismatch[],
): WorkerResult {
  const action = prepareAction(decodeValue(task), modules[name]?.properties, types, mismatches);
  if (hasError(mismatches)) return { status: "mismatched" };
  if (!method) return { status: "fits", index: 0 };
  return toWorkerResult(run({ holder: ["modules", name], method, mayBeUndefined: true }, [action, [...fields]]));
}

function pipelineStep(
  work: Extract<WorkerCall, { kind: "step" }>,
  { steps, types }: TypedDescription,
  run: RunGuest,
  mismatches: Mismatch[],
): WorkerResult {
  const request = decodeValue(work.request) as Mapping;
  request.set(
    "input",
    prepareStepInput(childMapping(request, "input"), steps[work.name]?.input, types, work.allowsIntrinsics, mismatches),
  );
  if (hasError(mismatches)) return { status: "mismatched" };
  return toWorkerResult(run({ holder: ["steps", work.name], method: "run", mayBeUndefined: true }, [request]));
}

function toWorkerResult(step: GuestResult): WorkerResult {
  if ("ask" in step) return { status: "asking", ask: encodeValue(step.ask) };
  return {
    status: "done",
    hasSecrets: step.hasSecrets,
    result: encodeValue(step.result === undefined ? [] : [step.result]),
  };
}

function runGuest(sandbox: Sandbox, target: GuestTarget, given: Value, deadline: number): GuestResult {
  const marks: Mark[] = [];
  const { sensitive, deferred } = valueStats(given);
  const data = sensitive || deferred ? extractMarks(toJson(given), marks) : toJson(given);
  const reply = {
    ...(parseGuestJson(sandbox.call("run", JSON.stringify({ ...target, data, marks }), deadline)) as object),
  } as {
    ask?: unknown;
    result?: unknown;
    marks?: Mark[];
  };
  const read = (plain: unknown): Value => fromJson(asData(() => applyMarks(plain, reply.marks ?? [])));
  if (reply.ask !== undefined) return { ask: read(reply.ask) };
  return { result: reply.result === undefined ? undefined : read(reply.result), hasSecrets: reply.marks !== undefined };
}

export function parseGuestJson(json: string): unknown {
  if (Buffer.byteLength(json) > CALL_LIMITS.resultMegabytes * MEGABYTE) {
    throw new SandboxFault({ cause: "result-size", message: "" });
  }
  return asData(() => JSON.parse(json));
}

function asData(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    throw new SandboxFault({ cause: "bad-result", message: "a value that cannot be written as JSON" });
  }
}
