import { asIntrinsic } from "../documents/intrinsics.js";
import { rewriteEntries, withEntry } from "../documents/rewrite.js";
import { isContainer, isMapping, type Key, type Mapping, type Path, type Value } from "../documents/value.js";
import { asLoop } from "./for-each.js";
import { rewriteSub } from "./sub.js";

/** A `Ref`, an `Fn::GetAtt`, or a variable in `Fn::Sub`. */
export interface Reference {
  readonly name: string;
  readonly attribute: Value | undefined;
  readonly inSub: boolean;
  /** The array is reused, so it is valid only during the callback. */
  readonly path: Path;
}

/** The same reference to another resource, or a value in its place. Undefined leaves it alone. */
export type ReferenceReplacement = { target: string } | { value: Value } | undefined;

function splitAttribute(text: string): [name: string, attribute?: string] {
  const dot = text.indexOf(".");
  return dot === -1 ? [text] : [text.slice(0, dot), text.slice(dot + 1)];
}

/** Calls `replace` for every reference in `root`. A replacement is not searched again. */
export function rewriteReferences(root: Value, replace: (reference: Reference) => ReferenceReplacement): Value {
  const path: Key[] = [];

  function visit(value: Value): Value {
    if (!isContainer(value)) return value;
    const visited = rewriteEntries(value, (item, key) => {
      if (!isContainer(item)) return item;
      path.push(key);
      const result = visit(item);
      path.pop();
      return result;
    });
    const [name, argument = null] = asIntrinsic(visited) ?? [];
    if (name === "Ref" && typeof argument === "string")
      return swap(visited as Mapping, argument, undefined, (id) => id);
    if (name === "Fn::GetAtt") return visitGetAtt(visited as Mapping, argument);
    return name === "Fn::Sub" ? rewriteEntries(visited, visitSub) : visited;
  }

  function visitGetAtt(intrinsic: Mapping, argument: Value): Value {
    if (typeof argument === "string") {
      const [name, attribute] = splitAttribute(argument);
      return attribute === undefined ? intrinsic : swap(intrinsic, name, attribute, (id) => `${id}.${attribute}`);
    }
    if (!Array.isArray(argument) || typeof argument[0] !== "string" || argument.length < 2) return intrinsic;
    const [name, ...rest] = argument;
    const attribute = rest.every((part) => typeof part === "string") ? rest.join(".") : rest[0];
    return swap(intrinsic, name, attribute, (id) => [id, ...rest]);
  }

  function swap(intrinsic: Mapping, name: string, attribute: Value | undefined, aim: (id: string) => Value): Value {
    const replacement = replace({ name, attribute, inSub: false, path });
    if (replacement === undefined) return intrinsic;
    if ("value" in replacement) return replacement.value;
    return replacement.target === name ? intrinsic : rewriteEntries(intrinsic, () => aim(replacement.target));
  }

  function visitSub(argument: Value): Value {
    return rewriteSub(argument, (variable) => {
      const [name, attribute] = splitAttribute(variable);
      const replacement = replace({ name, attribute, inSub: true, path });
      if (replacement === undefined || "value" in replacement) return replacement;
      return replacement.target === name ? undefined : { variable: replacement.target + variable.slice(name.length) };
    });
  }

  return visit(root);
}

export function dependenciesOf(resource: Value | undefined): Value[] {
  const written = isMapping(resource) ? resource.get("DependsOn") : undefined;
  return written === undefined || written === null ? [] : Array.isArray(written) ? written : [written];
}

/** Sets `DependsOn`, without repeats. A single name stays a single name unless it was written as a list. */
export function withDependencies(resource: Mapping, names: readonly Value[], asList: boolean): Mapping {
  const unique = [...new Set(names)];
  if (unique.length === 0) return withEntry(resource, "DependsOn", undefined);
  return withEntry(resource, "DependsOn", unique.length === 1 && !asList ? unique[0] : unique);
}

/** Calls `replace` for every name in a `DependsOn`, inside loops too. */
export function rewriteDependencies(
  resources: Mapping,
  replace: (name: string, id: string, dependant: Value) => readonly string[] | undefined,
): Mapping {
  return rewriteEntries(resources, (resource, id) => {
    const loop = asLoop(id as string, resource);
    if (loop !== undefined) {
      return rewriteEntries(resource as Value[], (item) =>
        item === loop.body ? rewriteDependencies(item, replace) : item,
      );
    }
    const names = dependenciesOf(resource);
    const replaced = names.map((name) =>
      typeof name === "string" ? replace(name, id as string, resource) : undefined,
    );
    if (!isMapping(resource) || replaced.every((ids) => ids === undefined)) return resource;
    const rewritten = names.flatMap((name, at): readonly Value[] => replaced[at] ?? [name]);
    return withDependencies(
      resource,
      rewritten.filter((name) => name !== id),
      Array.isArray(resource.get("DependsOn")),
    );
  });
}

/** Each `Name` or `Name.Attribute` that `value` refers to, with its name. For a map of resources, `DependsOn` too. */
export function referencesIn(value: Value): Map<string, string> {
  const found = new Map<string, string>();
  rewriteReferences(
    value,
    ({ name, attribute }) => void found.set(typeof attribute === "string" ? `${name}.${attribute}` : name, name),
  );
  if (isMapping(value)) rewriteDependencies(value, (name) => void found.set(name, name));
  return found;
}
