import { structuredPatch } from "diff";
import type { Change } from "../../../stacks/compare/model.js";
import { shortPath } from "../../../stacks/plan/labels.js";
import { printable, quoted } from "../text.js";

const WIDEST_NEW_VALUE = 100;
const PATCH = { context: 2, maxEditLength: 1000 };

/** A change, with its mark in the first column. Text of several lines is compared line by line. */
export function changeLines({ path, before, after }: Change, indent: string): string[] {
  const name = `${indent}${shortPath(path)}:`;
  if (before === undefined) return [`+${name} ${quoted(after)}`];
  if (after === undefined) return [`-${name} ${quoted(before)}`];
  const [old, current] = [before, after].map((text) => `${printable(text)}\n`) as [string, string];
  const hasLines = [before, after].some((text) => text.trim().includes("\n"));
  const hunks = hasLines ? structuredPatch("", "", old, current, "", "", PATCH)?.hunks : undefined;
  if (!hunks?.length) return [`~${name} ${quoted(before)} -> ${quoted(after)}`];
  return [
    `~${name}`,
    ...hunks.flatMap(({ newStart, lines }) => [
      ` ${indent}    at line ${newStart}`,
      ...lines.map((line) => `${line.charAt(0)}${indent}    | ${line.slice(1)}`),
    ]),
  ];
}

/** A property of a resource that is added or removed. A long value is cut unless `whole`. */
export function propertyLine({ path, before, after }: Change, whole: boolean): string {
  const text = printable(quoted(after ?? before));
  const isCut = !whole && text.length > WIDEST_NEW_VALUE;
  return `        ${shortPath(path)}: ${isCut ? `${text.slice(0, WIDEST_NEW_VALUE)}…` : text}`;
}
