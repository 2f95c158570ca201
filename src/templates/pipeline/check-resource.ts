import { failure } from "../../diagnostics/diagnostic.js";
import { child, formatPath, type Value } from "../../documents/value.js";
import { findTrait } from "../../documents/value-stats.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { reservedPrefix } from "../../host/prefixes.js";
import { PluginTypes } from "../plugin-types.js";
import { isLogicalId } from "../template.js";
import { IDENTIFIER } from "./visible.js";

const EXTERNAL_INPUT = /\{\{resolve:[^"]*|"Fn::Transform":\{[^{}]*/g;

interface ReturnedResource {
  readonly id: string;
  readonly before: Value | undefined;
  readonly body: Value;
  /** Whether the resource is in a loop that CloudFormation unrolls. */
  readonly isInLoop: boolean;
}

/** Throws for a resource that a step may not put in the template. `plugin` is undefined for a CUE script. */
export async function checkResource(
  { id, before, body, isInLoop }: ReturnedResource,
  step: { readonly name: string; readonly plugin: LoadedPlugin | undefined },
  plugins: () => Promise<readonly LoadedPlugin[]>,
): Promise<void> {
  const refuse = (fault: string, hint: string): Error =>
    failure("bad-step-result", `The step ${step.name} gave ${fault}.`, { hint });
  const type = child(body, "Type");
  if (!isLogicalId(isInLoop ? id.replace(IDENTIFIER, "X") : id))
    throw refuse(`a resource the name ${id}, which is no logical ID`, "Use only letters and digits.");
  if (typeof type !== "string")
    throw refuse(
      `${id} with no Type`,
      "A resource replaces the earlier one, so give it whole, under the key resource.",
    );
  if (reservedPrefix(type) === undefined && new PluginTypes(await plugins()).owner(type) !== undefined)
    throw refuse(`${id} the plugin type ${type}`, "The pipeline runs after the parsers, so give plain CloudFormation.");
  const call = findTrait(body, "expression");
  if (call !== undefined)
    throw refuse(formatPath([id, ...call]), "What a step returns is data, and is never evaluated.");
  if (!isInLoop || step.plugin === undefined) return;
  // A plan lists the dynamic references and transforms that a plugin adds, and cannot find them inside a loop.
  const known = new Set(writeCompactJson(before ?? null).match(EXTERNAL_INPUT));
  if (
    writeCompactJson(body)
      .match(EXTERNAL_INPUT)
      ?.some((input) => !known.has(input))
  )
    throw refuse(`${id}, which is in a loop, a dynamic reference or a transform`, "Give the loop a literal list.");
}
