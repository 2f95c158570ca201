import { redacted, withMaskedAddresses } from "../../../documents/secrets.js";
import { mapping, type Value } from "../../../documents/value.js";
import { writeCompactJson } from "../../../documents/write-json.js";
import type { Frame } from "../../../functions/frame.js";
import type { SearchStep } from "../../../functions/lookup/search.js";
import type { Run } from "../../run.js";
import type { ToolEvent } from "../../tool-events.js";
import { evaluate, type FunctionResult } from "./evaluate.js";
import type { HostOptions } from "./evaluate-on-host.js";
import { readJsonFlag } from "./json-flag.js";

export interface LookupOptions extends HostOptions {
  readonly key: string;
  /** A strategy's name, or the text of a JSON map. */
  readonly merge?: string | undefined;
  readonly type?: string | undefined;
  /** JSON, or else plain text. */
  readonly default?: string | undefined;
  /** Sends an event for each search and for each location that is tried. */
  readonly explain?: boolean | undefined;
}

export async function lookup(run: Run, options: LookupOptions): Promise<FunctionResult> {
  const merge = options.merge?.trimStart().startsWith("{")
    ? readJsonFlag("--merge", options.merge, '{"strategy": "deep"}')
    : options.merge;
  const how = mapping({ merge, value_type: options.type, default_value: readDefault(options.default) });
  const work = (frame: Frame): Promise<Value> => {
    if (options.explain) frame.runtime.hiera.onStep = (step) => run.notify(describeStep(step));
    return frame.runtime.call({ name: "lookup", args: [options.key, how] }, frame);
  };
  const { host, playbook, role, inventory, extraVars } = options;
  if ((host ?? playbook ?? role ?? inventory ?? extraVars) === undefined) return evaluate(run, options, work);
  return (await import("./evaluate-on-host.js")).evaluateOnHost(run, options, work);
}

function readDefault(text: string | undefined): Value | undefined {
  try {
    return text === undefined ? undefined : readJsonFlag("--default", text, "80");
  } catch {
    return text;
  }
}

function describeStep(step: SearchStep): ToolEvent {
  if (step.kind === "search")
    return { type: "lookup-search", key: step.key, config: step.config, merge: step.merge, from: step.from };
  const { level, location } = step.source;
  return {
    type: "lookup-location",
    level: level.name,
    backend: level.backend,
    location: location.path ?? location.uri,
    written: location.written,
    exists: location.exists,
    json: step.value === undefined ? undefined : writeCompactJson(withMaskedAddresses(redacted(step.value))),
  };
}
