import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { Deferred, describeKind, type Mapping, Sensitive, type Value } from "../../documents/value.js";
import { variableValue } from "../../functions/expression-forms.js";
import { isExpression, variablesRead } from "../language/expressions.js";
import { isComputed } from "../language/keys.js";
import type { Task } from "../language/model.js";
import { conditionAt, isTemplated, templateAt } from "../language/texts.js";
import type { Variable } from "../variables/layer.js";
import type { VariableScope } from "../variables/scope.js";

const item = (value: Value, isAuthored: boolean): Variable => ({ value, isAuthored, origin: () => "with.items" });

const renderedItem = async (list: Value[], at: number, scope: VariableScope): Promise<Variable> => ({
  ...(await scope.renderVariable(templateAt(list, at))),
  origin: () => "with.items",
});

/** The value of `item` outside a loop. */
export const NO_ITEM: Variable = item(true, true);

/** The items of `with.items`. Text is rendered only if the user wrote it. */
export async function expandItems(modifiers: Mapping, scope: VariableScope): Promise<Variable[]> {
  const written = modifiers.get("items");
  const items: Variable[] = [];
  if (Array.isArray(written)) {
    for (const [at, one] of written.entries()) {
      if (isTemplated(one)) items.push(await renderedItem(written, at, scope));
      else items.push(item(await scope.compute(written, at), !isComputed(one)));
    }
    return items;
  }
  const place = placeOf(modifiers, ["items"], "value");
  const path = typeof written === "string" ? written.replace(/^\{\{(.*)\}\}$/s, "$1").trim() : undefined;
  const name = path === undefined || scope.has(path) ? path : path.replace(/\..*/s, "");
  if (name !== undefined && !scope.has(name)) {
    const hint = suggest(name, scope.names()) ?? "Write a list, or the name of a variable that holds one.";
    throw failure("undefined-variable", `${name} is not defined.`, { ...place, hint });
  }
  let list = name === undefined ? await scope.compute(modifiers, "items") : await scope.raw(name, [], path);
  if (list instanceof Deferred) list = await scope.resolveDeferreds(list);
  if (name !== path) list = variableValue(path as string, new Map([[name as string, list]]), () => place);
  if (list instanceof Deferred) list = await scope.resolveDeferreds(list);
  const content = list instanceof Sensitive ? list.unwrap() : list;
  if (!Array.isArray(content)) {
    const hint = "For a map, loop over !Call [keys, !Var name]. For text, over !Call [split, !Var name, ','].";
    throw failure("bad-task", `with.items must be a list, not ${describeKind(content)}.`, { ...place, hint });
  }
  const isAuthored = name !== undefined && scope.isAuthored(name);
  const isArgument = isAuthored && scope.provenanceOf(name).source === "argument";
  for (const [at, one] of content.entries()) {
    if (isAuthored && isTemplated(one)) items.push(await renderedItem(content, at, scope));
    else items.push({ ...item(list instanceof Sensitive ? new Sensitive(one) : one, isAuthored), isArgument });
  }
  return items;
}

/** A condition that does not read `item` is tested once, before the list is read, so it can guard an undefined list. */
export function testsEachItem({ modifiers }: Task): boolean {
  const written = modifiers.get("condition");
  if (written === undefined || !modifiers.has("items")) return false;
  if (isExpression(written)) return [...variablesRead(written)].includes("item");
  return conditionAt(modifiers, "condition").mentions("item");
}
