import type { AccessDiff, Change, Grant, Origin, StackDiff, Vanished } from "../../project/diff/model.js";
import { groupBy } from "../../project/group-by.js";
import { changeLines, propertyLine, shortPath } from "./value-lines.js";

const MARKS = { add: "+", change: "~", remove: "-" };
const KINDS: Record<Exclude<Grant["kind"], "statement">, string> = {
  "managed policy": "managed policy",
  "policy template": "SAM policy template",
  "unread policy": "policy",
  boundary: "permissions boundary",
  role: "uses the role",
  group: "member of the group",
};

export type Section = [heading: string, lines: string[]];

/** What a reviewer must not miss comes first. */
export function stackSections(stack: StackDiff, whole: boolean): Section[] {
  const values = (changes: readonly Change[]): string[] => changes.flatMap((change) => changeLines(change, "   "));
  const byOrigin = groupBy(
    stack.resources,
    ({ origin, action }) => `${action === "remove" ? "Was at " : ""}${formatOrigin(origin)}`,
  );
  return [
    ["IAM", stack.iam.flatMap(accessLines)],
    ["This is a new stack. The old one stays deployed, with its data, until it is deleted", values(stack.target)],
    [
      stack.action === "remove" ? "Logical IDs that vanish, once the stack is deleted" : "Logical IDs that vanish",
      stack.vanished.flatMap(vanishedLines),
    ],
    [
      "Made by plugins, and worth reading",
      stack.callouts.map(({ kind, subject, madeBy }) => `+   ${kind}: ${subject}, from ${madeBy}`),
    ],
    ...Array.from(
      byOrigin,
      ([heading, resources]): Section => [
        heading,
        resources.flatMap(({ action, logicalId, type, changes }) => [
          `${MARKS[action]}   ${action} ${logicalId} (${type})`,
          ...changes.flatMap((one) => (action === "change" ? changeLines(one, "       ") : propertyLine(one, whole))),
        ]),
      ],
    ),
    ["Parameter values", values(stack.parameters)],
    ...stack.sections.map(({ section, changes }): Section => [section, values(changes)]),
    ["Stack tags", values(stack.tags)],
  ];
}

function formatOrigin({ file, line, pluginResource, steps = [] }: Origin): string {
  const { name, type, plugin, version } = pluginResource ?? {};
  const maker = pluginResource && `${name} (${type}, plugin ${plugin}${version ? ` ${version}` : ""})`;
  const place = line === undefined ? file : `${file}:${line}`;
  return [place, maker, steps.length > 0 && `through ${steps.join(", ")}`].filter(Boolean).join("  ");
}

function accessLines({ logicalId, type, origin, gained, lost, follows, other }: AccessDiff): string[] {
  return [
    `    ${logicalId} (${type}), from ${formatOrigin(origin)}`,
    ...gained.map((grant) => `+       ${formatGrant(grant)}`),
    ...lost.map((grant) => `-       ${formatGrant(grant)}${restricts(grant) ? "  [a restriction goes]" : ""}`),
    ...follows.map((name) => `~       its grants depend on ${name}, which changes`),
    ...(other.length > 0 ? [`~       see also, below: ${other.map(shortPath).join(", ")}`] : []),
  ];
}

const restricts = ({ kind, effect }: Grant): boolean => kind === "boundary" || effect === "Deny";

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
}: Grant): string {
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

function vanishedLines({ logicalId, type, holdsData, oldResource, newType, renamedTo, hint }: Vanished): string[] {
  const notes = [
    holdsData && "holds data",
    oldResource === "retained" && "the old one is retained",
    oldResource === "snapshot" && "a snapshot is taken",
  ].filter(Boolean);
  const subject = newType === undefined ? `-   ${logicalId} (${type})` : `!   ${logicalId} (${type} -> ${newType})`;
  return [
    `${subject}${notes.length > 0 ? `  [${notes.join(", ")}]` : ""}`,
    ...(hint === undefined
      ? []
      : [`        ${renamedTo === undefined ? "" : `Perhaps renamed to ${renamedTo}. `}${hint}`]),
  ];
}
