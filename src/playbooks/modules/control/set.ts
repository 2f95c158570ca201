import { formatPlace } from "../../../diagnostics/diagnostic.js";
import { placeOf } from "../../../documents/spans.js";
import { describeKind, isMapping, type Mapping, type Value } from "../../../documents/value.js";
import { valueStats } from "../../../documents/value-stats.js";
import { isExpression } from "../../language/expressions.js";
import { isTemplated, templateAt } from "../../language/texts.js";
import { dataLayer, type Layer, type Variable } from "../../variables/layer.js";
import type { VariableScope } from "../../variables/scope.js";
import { replacedPaths } from "../../variables/written.js";
import { builtIn, CallError } from "../contract.js";

export const set = builtIn({
  description: "Sets variables of the host for the rest of the run. A play's vars still beat them.",
  data: ["vars"],
  assigns: "vars",
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      vars: {
        type: "object",
        description: "Text directly under a name is rendered, and stays text. Deeper text is not.",
      },
    },
  },
  async prepare(_given, task) {
    const variables = await compute((task.written("vars") ?? new Map()) as Mapping, task.scope);
    return { assign: () => task.assign(variables) };
  },
  query: () => ({ need: "passive" }),
  passive: ({ assign }) => assign(),
});

/** Computes the new variables. Each sees only the old values of the others. */
async function compute(written: Mapping, scope: VariableScope): Promise<Layer> {
  const originOf = (name: string): string => `!set, ${formatPlace(placeOf(written, [name]))}`;
  if (isExpression(written as Value)) {
    const computed = await scope.evaluate(written);
    if (isMapping(computed)) return dataLayer(computed, originOf([...written.keys()][0] as string));
    throw new CallError(`vars must be a map, not ${describeKind(computed)}`);
  }
  const variables = new Map<string, Variable>();
  for (const [name, value] of written) {
    const computed = isTemplated(value)
      ? await scope.renderVariable(templateAt(written, name))
      : { value: await scope.evaluate(value), isAuthored: !valueStats(value).expression };
    variables.set(name, { ...computed, replaces: replacedPaths(written, name), origin: () => originOf(name) });
  }
  return variables;
}
