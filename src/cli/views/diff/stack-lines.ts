import { groupBy } from "../../../documents/group-by.js";
import type { CodeDiff, RemovedResource, StackDiff } from "../../../project/diff/model.js";
import type { Change } from "../../../stacks/compare/model.js";
import { accessLines, formatOrigin } from "../access.js";
import { changeLines, propertyLine } from "./value-lines.js";

const MARKS = { add: "+", change: "~", remove: "-" };
const MOST_FILES = 20;

export type Section = [heading: string, lines: string[]];

/** The sections of a stack's diff, with the riskiest first. */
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
    ["Local code", stack.code.flatMap((one) => codeLines(one, whole))],
    ["Parameter values", values(stack.parameters)],
    ...stack.sections.map(({ section, changes }): Section => [section, values(changes)]),
    ["Stack tags", values(stack.tags)],
  ];
}

function codeLines({ path, files }: CodeDiff, whole: boolean): string[] {
  const shown = files.filter((file) => file !== path).slice(0, whole ? undefined : MOST_FILES);
  const more = whole || files.length <= MOST_FILES ? [] : [`and ${files.length - MOST_FILES} more`];
  return [`~   ${path}`, ...[...shown, ...more].map((line) => `        ${line}`)];
}

function vanishedLines({
  logicalId,
  type,
  holdsData,
  oldResource,
  newType,
  renamedTo,
  hint,
}: RemovedResource): string[] {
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
