import { rewriteEntries } from "../documents/rewrite.js";
import { child, isContainer, isMapping, type Key, type Mapping, type Value } from "../documents/value.js";
import { writeCue } from "./cue/write.js";
import { SERVER_OWNED } from "./merge.js";
import { LAST_APPLIED, Redactor } from "./redaction.js";
import type { Running } from "./step.js";

const ANNOTATION = "cue.fn.crossplane.io/debug";

/** By the key of the map that they are in. */
const NOISE = new Map<Key, readonly string[]>([
  ["metadata", SERVER_OWNED],
  ["annotations", [LAST_APPLIED]],
]);

export function asksForDebug(request: Mapping, running: Running): boolean {
  const path = ["observed", "composite", "resource", "metadata", "annotations", ANNOTATION];
  return running.debugs === true || path.reduce<Value | undefined>(child, request) === "true";
}

/** The debug output of one request. */
export class DebugLog {
  readonly #redactor: Redactor | undefined;

  constructor(
    request: Mapping,
    private readonly running: Running,
    isRaw = false,
  ) {
    this.#redactor = isRaw ? undefined : new Redactor(request);
  }

  /** With no noise and no secret, unless the log is raw. */
  shown(message: Value): Value {
    this.#redactor?.learn(message);
    return this.#redactor === undefined ? message : this.#redactor.redact(withoutNoise(message, ""));
  }

  message(label: "request" | "response", message: Value): void {
    this.text(label, writeCue(this.shown(message)));
  }

  text(label: string, text: string): void {
    this.running.onDiagnostic({
      severity: "note",
      code: "debug",
      message: `[${label}:begin]\n${text.trimEnd()}\n[${label}:end]`,
    });
  }
}

function withoutNoise(value: Value, parent: Key): Value {
  if (!isContainer(value)) return value;
  const noise = NOISE.get(parent);
  return rewriteEntries(
    noise && isMapping(value) ? new Map([...value].filter(([key]) => !noise.includes(key))) : value,
    withoutNoise,
  );
}
