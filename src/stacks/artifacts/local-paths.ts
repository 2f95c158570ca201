import { asIntrinsic } from "../../documents/intrinsics.js";
import {
  child,
  childMapping,
  isContainer,
  isMapping,
  type Key,
  type Mapping,
  type Path,
  type Value,
} from "../../documents/value.js";
import { asLoop } from "../../templates/for-each.js";
import { constantSub } from "../../templates/sub.js";
import { ARTIFACT_PROPERTIES, type ArtifactProperty, isLocalPath, METADATA_PROPERTIES } from "./locations.js";

/** The value of a property that may be a local path. */
export interface ArtifactLocation extends Omit<ArtifactProperty, "path"> {
  /** The property's path in the template. */
  readonly path: Path;
  readonly value: Value;
}

export interface LocalPath extends ArtifactLocation {
  readonly written: string;
}

export interface TemplateResource {
  readonly id: string;
  readonly path: Path;
  readonly resource: Value;
}

/** A template's resources, including those in the bodies of its loops. */
export function* resourcesIn(template: Mapping): Generator<TemplateResource> {
  for (const { path, value } of valuesAt(template.get("Resources"), ["*"], ["Resources"]))
    yield { id: String(path.at(-1)), path, resource: value };
}

/** Every place where a template names a local file in place of an S3 location. */
export function localPaths(template: Mapping): LocalPath[] {
  return [...locationsIn(template)].flatMap((location) => asLocalPath(location) ?? []);
}

export function asLocalPath(location: ArtifactLocation): LocalPath | undefined {
  const written = constantText(location.value);
  return isLocalPath(written) ? { ...location, written } : undefined;
}

export function* locationsIn(template: Mapping): Generator<ArtifactLocation> {
  function* under(
    holder: Value | undefined,
    start: Path,
    properties: readonly ArtifactProperty[] = [],
  ): Generator<ArtifactLocation> {
    for (const property of properties)
      for (const found of valuesAt(holder, property.path, start)) yield { ...property, ...found };
  }

  function* inIncludes(value: Value, path: Key[]): Generator<ArtifactLocation> {
    if (!isContainer(value)) return;
    if ((path.includes("Fn::Transform") || path[0] === "Transform") && child(value, "Name") === "AWS::Include")
      yield* under(value, path, [{ path: ["Parameters", "Location"], content: "snippet" }]);
    for (const [key, item] of value.entries()) if (isContainer(item)) yield* inIncludes(item, [...path, key]);
  }

  for (const { path, resource } of resourcesIn(template))
    yield* under(
      child(resource, "Properties"),
      [...path, "Properties"],
      ARTIFACT_PROPERTIES.get(child(resource, "Type")),
    );
  const globals = childMapping(template, "Globals");
  for (const type of ["Function", "Api"])
    yield* under(globals.get(type), ["Globals", type], ARTIFACT_PROPERTIES.get(`AWS::Serverless::${type}`));
  yield* under(template.get("Metadata"), ["Metadata"], METADATA_PROPERTIES);
  yield* inIncludes(template, []);
}

/** The values at the path `keys`, through both branches of each `Fn::If` and the body of each loop. */
function* valuesAt(
  value: Value | undefined,
  keys: readonly string[],
  path: Path,
): Generator<{ path: Path; value: Value }> {
  const [name, argument] = asIntrinsic(value) ?? [];
  const [wanted, ...rest] = keys;
  if (name === "Fn::If" && Array.isArray(argument)) {
    for (const branch of [1, 2]) yield* valuesAt(argument[branch], keys, [...path, name, branch]);
  } else if (wanted === undefined) {
    if (value !== undefined) yield { path, value };
  } else if (isMapping(value)) {
    for (const [key, item] of value) {
      const loop = asLoop(key, item);
      if (loop !== undefined) yield* valuesAt(loop.body, keys, [...path, key, 2]);
      else if (wanted === "*" || wanted === key) yield* valuesAt(item, rest, [...path, key]);
    }
  }
}

/** Text, or an `Fn::Sub` or `Fn::Join` with nothing left to fill in. */
export function constantText(value: Value | undefined): string | undefined {
  if (typeof value === "string") return value;
  const [name, argument = null] = asIntrinsic(value) ?? [];
  if (name === "Fn::Sub") return constantSub(argument);
  const [separator, items] = name === "Fn::Join" && Array.isArray(argument) ? argument : [];
  if (typeof separator !== "string" || !Array.isArray(items)) return undefined;
  const parts = items.map((item) => (typeof item === "number" ? String(item) : constantText(item)));
  return parts.includes(undefined) ? undefined : parts.join(separator);
}
