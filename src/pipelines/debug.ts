import { findSecretLines } from "../diagnostics/secret-lines.js";
import { rewriteEntries } from "../documents/rewrite.js";
import { MASK } from "../documents/secret-mask.js";
import {
  child,
  childMapping,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  type Path,
  type Value,
} from "../documents/value.js";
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
  readonly #showsOnlyComposite: boolean;

  /** `response` is undefined if the step failed. */
  constructor(
    request: Mapping,
    private readonly response: Value | undefined,
    private readonly running: Running,
    detail: Detail,
  ) {
    this.#redactor =
      detail === "raw" ? undefined : new Redactor(request, response ?? null, running.confidential ?? null);
    this.#showsOnlyComposite = detail === "partial" && hasOutsideValues(request);
  }

  /** With no noise and no secret, unless the log is raw. */
  shown(message: Value): Value {
    if (this.#redactor === undefined) return message;
    const allowed = this.#showsOnlyComposite ? withOnlyCompositeValues(message, []) : message;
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

/** Whoever can annotate a composite need not be allowed to read the context, what is required, or a plugin's input. */
function hasOutsideValues(request: Mapping): boolean {
  const input = childMapping(request, "input");
  return (
    input.has("function") || ["context", ...REQUIRED_FIELDS].some((field) => childMapping(request, field).size > 0)
  );
}

/** A step may have made any other value from those. Keys stay, and so does what says what something is. */
function withOnlyCompositeValues(value: Value, path: Path): Value {
  if (path.join() === "observed,composite") return value;
  if (isContainer(value)) return rewriteEntries(value, (inner, key) => withOnlyCompositeValues(inner, [...path, key]));
  return /^(apiVersion|kind|function|ready|severity)$/.test(String(path.at(-1))) ? value : MASK;
}

function withoutNoise(value: Value, parent: Key): Value {
  if (!isContainer(value)) return value;
  const noise = NOISE.get(parent);
  return rewriteEntries(
    noise && isMapping(value) ? new Map([...value].filter(([key]) => !noise.includes(key))) : value,
    withoutNoise,
  );
}
