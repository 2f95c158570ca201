import type { AccessDiff, AccessGrant, ResourceOrigin } from "../../stacks/compare/model.js";
import { shortPath, UNREAD } from "../../stacks/plan/labels.js";

const KINDS: Record<Exclude<AccessGrant["kind"], "statement">, string> = {
  "managed policy": "managed policy",
  "policy template": "SAM policy template",
  "unread policy": "policy",
  boundary: "permissions boundary",
  role: "uses the role",
  group: "member of the group",
};

export function formatOrigin({ file, line, pluginResource, steps = [] }: ResourceOrigin): string {
  const { name, type, plugin, version } = pluginResource ?? {};
  const madeBy = pluginResource && `${name} (${type}, plugin ${plugin}${version ? ` ${version}` : ""})`;
  const place = line === undefined ? file : `${file}:${line}`;
  return [place, madeBy, steps.length > 0 && `through ${steps.join(", ")}`].filter(Boolean).join("  ");
}

/** Grants are never cut short. */
export function accessLines({ logicalId, type, origin, gained, lost, follows, other }: AccessDiff): string[] {
  return [
    `    ${logicalId} (${type})${origin.file === undefined ? "" : `, from ${formatOrigin(origin)}`}`,
    ...gained.map((grant) => `+       ${formatGrant(grant)}`),
    ...lost.map((grant) => `-       ${formatGrant(grant)}${restricts(grant) ? "  [a restriction goes]" : ""}`),
    ...follows.map((name) => `~       its grants depend on ${name}, which changes`),
    ...(other.length > 0
      ? [
          other.includes(UNREAD)
            ? "?       its grants are not known, as no template here defines it"
            : `~       see also, below: ${other.map(shortPath).join(", ")}`,
        ]
      : []),
  ];
}

const restricts = ({ kind, effect }: AccessGrant): boolean => kind === "boundary" || effect === "Deny";

function formatGrant({
  kind,
  effect,
  actions,
  resources,
  principals,
  condition,
  value,
  attachedTo,
  when,
}: AccessGrant): string {
  const list = (lead: string, items: readonly string[], joint = ", "): string[] =>
    items.length > 0 ? [`${lead} ${items.join(joint)}`] : [];
  return [
    ...(kind === "statement" ? list(effect ?? "", actions) : [`${KINDS[kind]} ${value}`]),
    ...list("on", resources),
    ...list("to", principals),
    ...list("if", condition === undefined ? [] : [condition]),
    ...list("attached to", attachedTo),
    ...list("when", when, " and "),
  ].join("  ");
}
