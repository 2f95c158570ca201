import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { rewriteEntries, withEntry } from "../../documents/rewrite.js";
import { placeOf, spanOf } from "../../documents/spans.js";
import {
  child,
  childMapping,
  formatPath,
  isMapping,
  type Mapping,
  mapping,
  type Path,
  type Value,
} from "../../documents/value.js";
import { findTrait } from "../../documents/value-stats.js";
import { Evaluator } from "../../functions/expressions.js";
import type { FunctionRuntime } from "../../functions/frame.js";
import { Journal, type JournalEntry } from "../../functions/journal.js";
import { fromProjectRoot } from "../../functions/project-files.js";
import { splice } from "../../functions/splice.js";
import type { Placeholders } from "../placeholders.js";
import { MAP_SECTIONS } from "../template.js";
import { refuseUnboundKeys, variableBinder } from "./bind.js";
import type { DeferredParameters } from "./deferred-parameters.js";
import type { ParameterReader } from "./param.js";

export interface EvaluationContext {
  readonly runtime: FunctionRuntime;
  readonly parameters: ParameterReader;
  readonly placeholders: Placeholders;
  readonly deferreds: DeferredParameters;
}

export interface EvaluatedFile {
  readonly template: Mapping;
  /** Like `template`, except that an entry that a plugin contributed to is as it was before any call. */
  readonly written: Mapping;
  /** For each resource that a plugin contributed to, the plugin's function. */
  readonly computedBy: ReadonlyMap<string, string>;
  readonly parametersComputedBy?: string | undefined;
}

/** Evaluates the calls in one file: its parameters first, then each statement in turn, then the rest concurrently. */
export async function evaluateFile(
  file: string,
  written: Mapping,
  {
    runtime,
    parameters,
    deferreds,
    follow,
  }: EvaluationContext & { follow(entries: readonly JournalEntry[]): Promise<unknown> },
  report: Report,
): Promise<EvaluatedFile> {
  const evaluator = new Evaluator(variableBinder(report));
  const owner = [fromProjectRoot(runtime.context.workspace, file)];
  const errors = (): number => report.diagnostics.filter(({ severity }) => severity === "error").length;
  const errorsBefore = errors();
  const pluginCalls = new Map<string, string>();
  const placeAt = (path: Path): Place => ({ file, ...placeOf(written, path) });

  async function evaluate(value: Value, path: Path): Promise<Value> {
    const journal = new Journal(path);
    const result = await evaluator.evaluate(
      value,
      runtime.frame(() => placeAt(path), journal),
      path,
    );
    const entries = journal.take();
    for (const [entry, at] of entries) if (entry.kind === "plugin") pluginCalls.set(entryKey(at), entry.label);
    await follow(entries.map(([entry]) => entry));
    return result;
  }

  /** A section that is a call may be given as a list of its entries. */
  function asSection(name: string, section: Value): Value {
    if (!MAP_SECTIONS.includes(name) || child(written.get(name), "Fn::Call") === undefined) return section;
    try {
      return splice(mapping({ "Fn::Call": section }), () => placeAt([name]), spanOf(written, name));
    } catch (error) {
      report.absorb(error);
      return null;
    }
  }

  let declared = written.get("Parameters");
  if (declared !== undefined) {
    const computed = asSection("Parameters", await evaluate(declared, ["Parameters"]));
    declared = deferreds.replace(mapping({ Parameters: computed }), owner, placeAt, report).get("Parameters");
  }
  // If a call for NoEcho failed, the calls that follow could read the parameter as plain text.
  if (errors() > errorsBefore) report.throwIfFailed();
  if (isMapping(declared)) parameters.declare(declared);
  for (const [at, statement] of statementsOf(written, placeAt, report)) await evaluate(statement, ["Statements", at]);
  // A statement may guard the rest, or bring in what it needs.
  if (errors() > errorsBefore) report.throwIfFailed();
  const body = withEntry(
    withEntry(written, "Statements", undefined),
    "Parameters",
    declared === undefined ? undefined : null,
  );
  const evaluated = await evaluate(body, []);
  const sections = rewriteEntries(isMapping(evaluated) ? evaluated : new Map(), (section, name) =>
    name === "Parameters" && declared !== undefined ? declared : asSection(name as string, section),
  );
  const template = deferreds.replace(sections, owner, placeAt, report);
  refuseUnboundKeys(template, written, placeAt, report);
  const stray = report.failed ? undefined : findTrait(template, "expression");
  if (stray !== undefined) {
    report.error("bad-expression", `A call gave ${formatPath(stray)}.`, {
      ...placeAt(stray),
      hint: "What a function or a data file gives is data, and is never evaluated.",
    });
  }
  const parametersComputedBy = [...pluginCalls].find(([key]) => key.startsWith("Parameters "))?.[1];
  return { template, parametersComputedBy, ...withoutPluginWork(template, written, pluginCalls) };
}

function statementsOf(written: Mapping, placeAt: (path: Path) => Place, report: Report): [number, Value][] {
  const statements = written.get("Statements") ?? [];
  const hint = "Write each on a line of its own, as in - !Call [include, network.yaml].";
  if (!Array.isArray(statements)) {
    report.error("bad-expression", "Statements must be a list of calls.", { ...placeAt(["Statements"]), hint });
    return [];
  }
  return [...statements.entries()].filter(([at, statement]) => {
    if (isMapping(statement) && statement.size === 1 && statement.has("Fn::Call")) return true;
    const message = child(statement, "Fn::Deferred")
      ? "A Deferred here would never run, as nothing uses its value."
      : "A statement must be a call.";
    report.error("bad-expression", message, { ...placeAt(["Statements", at]), hint });
    return false;
  });
}

const entryKey = ([section, key = "Fn::Call"]: Path): string => `${section ?? "Fn::Call"} ${key}`;

/**
 * Separates what the user wrote from what plugins' functions added. Uploads and a plan's call-outs trust only the
 * former.
 */
function withoutPluginWork(
  template: Mapping,
  written: Mapping,
  pluginCalls: ReadonlyMap<string, string>,
): Pick<EvaluatedFile, "written" | "computedBy"> {
  const computedBy = new Map<string, string>();
  if (pluginCalls.size === 0) return { written: template, computedBy };
  const withPluginCalls = new Set(Array.from(pluginCalls.keys(), (key) => key.split(" ", 1)[0]));
  const own = rewriteEntries(template, (section, name) => {
    if (!withPluginCalls.has(name as string) && written.has(name as string)) return section;
    if (!isMapping(section) || !MAP_SECTIONS.includes(name as string)) return written.get(name as string) ?? null;
    const literal = childMapping(written, name);
    const kept = new Map(section);
    for (const key of section.keys()) {
      const holder = literal.has(key) ? [name, key] : written.has(name as string) ? [name] : [];
      const label = pluginCalls.get(entryKey(holder));
      if (label === undefined) continue;
      if (name === "Resources") computedBy.set(key, label);
      if (name === "Resources" || literal.has(key)) kept.set(key, literal.get(key) ?? literal.get("Fn::Call") ?? null);
      else kept.delete(key);
    }
    return kept;
  });
  return { written: own, computedBy };
}
