import { failure, KombustionError } from "../diagnostics/diagnostic.js";
import { formatPath, Sensitive, type Value } from "../documents/value.js";
import type { WorkerCall } from "../host/runtime/protocol.js";
import type { PluginCallResult } from "../host/runtime/running-plugin.js";
import { encodeValue } from "../host/runtime/wire.js";
import type { SignatureShape } from "../schemas/dispatch.js";
import type { Frame, FunctionCall } from "./frame.js";
import type { PluginMember } from "./member.js";
import { PluginSession } from "./plugin-session.js";
import { noSignatureFits, wrongReturn } from "./signature-errors.js";

export const dispatchOf = ({ plugin, key }: PluginMember): SignatureShape[] =>
  plugin.running.description.functions[key]?.dispatch ?? [];

export async function callPlugin(callee: PluginMember, invocation: FunctionCall, frame: Frame): Promise<Value> {
  const session = new PluginSession(callee.plugin, callee.name, frame, invocation);
  const outcome = await run(session, callee, invocation, frame, false);
  if (outcome.status === "bad-return") throw wrongReturn(callee.name, outcome.mismatch, session.isSecret);
  const result = await session.accept(outcome.status === "done" ? (outcome.result ?? null) : null);
  session.refuseStringified(result);
  return session.sawSecret ? new Sensitive(result) : result;
}

/** The index of the signature that the arguments fit, with stand-ins for Deferreds. None of the plugin's code runs. */
export async function fitPlugin(callee: PluginMember, invocation: FunctionCall, frame: Frame): Promise<number> {
  const session = new PluginSession(callee.plugin, callee.name, frame, invocation);
  return ((await run(session, callee, invocation, frame, true)) as { index: number }).index;
}

async function run(
  session: PluginSession,
  callee: PluginMember,
  { args, alternatives, block }: FunctionCall,
  frame: Frame,
  isEarly: boolean,
): Promise<PluginCallResult> {
  const { isSecret } = session;
  const work: WorkerCall = {
    kind: "call",
    name: callee.key,
    args: encodeValue([args, ...(alternatives ? [alternatives] : [])] as Value),
    blockArity: block?.arity,
    how: { isEarly, isSecret, numbersAsText: frame.runtime.context.isForCloudFormation },
  };
  const outcome = await session.run(work);
  if (outcome.status === "unfit")
    throw noSignatureFits(callee.name, dispatchOf(callee), outcome.misfits, isEarly ? [] : args);
  const found = outcome.mismatches.map(({ severity, path: [at, ...inside], message, hint }) => {
    const subject = `${inside.length > 0 && !isSecret ? `${formatPath(inside)} in ` : ""}argument ${Number(at) + 1}`;
    return { severity, code: "argument", message: `${callee.name}: ${subject} ${message}.`, hint, ...frame.place() };
  });
  if (outcome.status === "mismatched") throw new KombustionError(found);
  if (!isSecret) for (const diagnostic of found) frame.journal.report(diagnostic);
  return outcome;
}

/** Undefined where a `lookup_key` backend has no value. */
export async function callBackend(
  backend: PluginMember,
  method: "data_hash" | "lookup_key",
  args: Value[],
  frame: Frame,
): Promise<Value | undefined> {
  const { name, plugin, key } = backend;
  const { methods = [] } = plugin.running.description.backends[key] ?? {};
  if (!methods.includes(method)) {
    throw failure("unknown-backend", `The backend ${name} has no ${method}.`, { hint: `Name it under ${methods[0]}.` });
  }
  const session = new PluginSession(plugin, name, frame, { args });
  const outcome = await session.run({ kind: "backend", backend: key, method, args: encodeValue(args) });
  if (outcome.status !== "done" || outcome.result === undefined) return undefined;
  const result = await session.accept(outcome.result);
  return session.sawSecret ? new Sensitive(result) : result;
}
