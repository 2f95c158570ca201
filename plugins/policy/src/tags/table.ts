import table from "./types.json" with { type: "json" };

/** How one type takes tags. */
export interface Tagging {
  /** From `Properties`. `*` is each item of a list. */
  readonly path: readonly string[];
  readonly shape: "list" | "map" | "propagated" | "specification";
  /** For a specification, the `ResourceType` that means the resource itself. */
  readonly resourceType: string | undefined;
  /** Whether a change to its tags may replace something. */
  readonly isFixed: boolean;
}

export const SOURCE: string = table.source;

const SERVICES: Record<string, Record<string, string>> = table.services;

export function taggingOf(type: string): Tagging | "none" | "unlisted" {
  const [vendor, service = "", name = ""] = type.split("::");
  // The CDK's marker is in no schema.
  if (vendor !== "AWS" || type === "AWS::CDK::Metadata") return "none";
  const [description] =
    Object.entries(SERVICES[service] ?? {}).find(([, names]) => names.split(" ").includes(name)) ?? [];
  if (description === undefined) return "unlisted";
  if (description === "none") return "none";
  const [path = "", form = "", fixed] = description.split(" ");
  const [shape, resourceType] = form.split(":");
  return { path: path.split("."), shape: shape as Tagging["shape"], resourceType, isFixed: fixed !== undefined };
}
