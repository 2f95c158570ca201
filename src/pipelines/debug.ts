import { findSecretLines } from "../diagnostics/secret-lines.js";
import { rewriteEntries } from "../documents/rewrite.js";
import { MASK } from "../documents/secret-mask.js";
import { child, isContainer, isMapping, type Key, type Mapping, type Value } from "../documents/value.js";
import { writeCue } from "./cue/write.js";
import { SERVER_OWNED } from "./merge.js";
import { LAST_APPLIED, Redactor } from "./redaction.js";
import { REQUIRED_FIELDS, type Running } from "./step.js";

const DEBUG_ANNOTATION = "cue.fn.crossplane.io/debug";

/** By the key of the map that they are in. */
const NOISE = new Map<Key, readonly string[]>([
  ["metadata", SERVER_OWNED],
  ["annotations", [LAST_APPLIED]],
]);

// A comment comes first, so that an apostrophe in one opens nothing.
const LITERAL =
  /\/\/.*|(\b(?:apiVersion|kind):\s*)?(#+"""[\s\S]*?"""#+|#+".*?"#+|#+'.*?'#+|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')([?!]?:)?/g;

/** Whoever can annotate a composite need not be allowed to read these. */
const WITHHELD_FIELDS = ["context", "input", ...REQUIRED_FIELDS];
const SHORTEST_COPY = 4;

function hasDebugAnnotation(request: Mapping): boolean {
  const path = ["observed", "composite", "resource", "metadata", "annotations", DEBUG_ANNOTATION];
  return path.reduce<Value | undefined>(child, request) === "true";
}

/** How much is logged of a request. */
export type Detail = "raw" | "all" | "partial";

/** Undefined unless a flag or the annotation asks for debug output. */
export function detailAsked(request: Mapping, running: Running): Detail | undefined {
  if (running.debugs) return "all";
  return hasDebugAnnotation(request) ? running.annotationLogs : undefined;
}

/** The debug output of one request. It is written once the step has run, since its response shows what else is secret. */
export class DebugLog {
  readonly #redactor: Redactor | undefined;

  /** `response` is undefined if the step failed. */
  constructor(
    request: Mapping,
    private readonly response: Value | undefined,
    private readonly running: Running,
    private readonly detail: Detail,
  ) {
    if (detail === "raw") return;
    const redactor = new Redactor(request, response ?? null, running.confidential ?? null);
    this.#redactor = redactor;
    // A step may copy them anywhere.
    const learn = (value: Value): Value => {
      if (typeof value === "string" && value.length >= SHORTEST_COPY) redactor.addSecret(value);
      return value;
    };
    if (detail === "partial") replaceWithheld(request, learn);
  }

  /** With no noise and no secret, unless the log is raw. */
  shown(message: Value): Value {
    if (this.#redactor === undefined) return message;
    const allowed = this.detail === "partial" ? replaceWithheld(message, () => MASK) : message;
    return this.#redactor.redact(withoutNoise(allowed, ""));
  }

  /** With no secret among its literals, unless the log is raw. */
  shownScript(script: string): string {
    if (this.#redactor === undefined) return script;
    const { mask, maskName } = this.#redactor;
    // With no response to say which literals are secrets, the look of their lines must do.
    const secretLines = this.response === undefined ? findSecretLines(script) : new Set();
    const masked = script.replace(LITERAL, (all: string, type, literal: string | undefined, colon, at: number) => {
      if (type !== undefined || colon !== undefined) return all;
      const isSecret = secretLines.size > 0 && secretLines.has(script.slice(0, at).split("\n").length - 1);
      return isSecret && literal !== undefined ? `"${MASK}"` : mask(all);
    });
    return maskName(masked);
  }

  /** Logs the request as the step saw it, then the program if there is one, then the response. */
  exchange(seen: Mapping, program?: string): void {
    this.text("request", writeCue(this.shown(seen)));
    if (program !== undefined) this.text("script", program);
    if (this.response !== undefined) this.text("response", writeCue(this.shown(this.response)));
  }

  text(label: string, text: string): void {
    this.running.onDiagnostic({
      severity: "note",
      code: "debug",
      message: `[${label}:begin]\n${text.trimEnd()}\n[${label}:end]`,
    });
  }
}

/** Replaces each value of the withheld fields, but for those that say what something is. */
function replaceWithheld(message: Value, replace: (value: Value) => Value): Value {
  const visit = (value: Value, key: Key): Value => {
    if (isContainer(value)) return rewriteEntries(value, visit);
    return /^(apiVersion|kind|function)$/.test(String(key)) ? value : replace(value);
  };
  if (!isMapping(message)) return message;
  return rewriteEntries(message, (value, key) => (WITHHELD_FIELDS.includes(key as string) ? visit(value, key) : value));
}

function withoutNoise(value: Value, parent: Key): Value {
  if (!isContainer(value)) return value;
  const noise = NOISE.get(parent);
  return rewriteEntries(
    noise && isMapping(value) ? new Map([...value].filter(([key]) => !noise.includes(key))) : value,
    withoutNoise,
  );
}
