import { isContainer, isMapping, type Path, type Value } from "./value.js";

export function isIntrinsicKey(key: string): boolean {
  return key === "Ref" || key.startsWith("Fn::");
}

/** Keys that Kombustion works out itself, and CloudFormation never sees. */
export function isExpressionKey(key: string): boolean {
  return key === "Fn::Call" || key === "Fn::Deferred" || key === "Fn::Block" || key === "Fn::Var";
}

/** False if a document's text has no call, so that the code for calls need not be loaded. */
export function mayHoldCalls(text: string): boolean {
  return /(!|Fn::)(Call|Deferred|Block|Var)\b|Statements/.test(text);
}

/** The function's name and argument, if `value` is `{Ref: …}` or `{"Fn::…": …}`. */
export function asIntrinsic(value: Value | undefined): [name: string, argument: Value] | undefined {
  if (!isMapping(value) || value.size !== 1) return undefined;
  const entry = value.entries().next().value as [string, Value];
  return isIntrinsicKey(entry[0]) ? entry : undefined;
}

/** The path of the first intrinsic in `value`. */
export function findIntrinsic(value: Value | undefined): Path | undefined {
  if (!isContainer(value)) return undefined;
  if (asIntrinsic(value)) return [];
  for (const [key, item] of value.entries()) {
    const rest = findIntrinsic(item);
    if (rest !== undefined) return [key, ...rest];
  }
  return undefined;
}

/** Whether CloudFormation merges this intrinsic's result into the map around it, so that it may have sibling keys. */
export function mergesIntoMap(key: string): boolean {
  return key === "Fn::Transform" || key.startsWith("Fn::ForEach::");
}
