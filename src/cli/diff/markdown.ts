import type { StackDiff } from "../../project/diff/model.js";
import { code, fenced } from "../markdown.js";
import { type Section, stackSections } from "./stack-lines.js";
import { headline, pluginLines, sectionLines, stackHeadline, stackTotals, summary, type View } from "./text.js";

/** For a pull request. Names and values are only ever inside code, so they cannot become markup or mentions. */
export function diffMarkdown(view: View): string {
  const { diff, whole } = view;
  return [
    `## ${headline(view, code)}`,
    summary(diff, code),
    ...block([["Plugins", diff.plugins.flatMap(pluginLines)]]),
    ...diff.stacks.flatMap((stack) => [
      `### ${stackHeadline(stack, code)}`,
      stackTotals(stack),
      ...alerts(stack),
      ...block(stackSections(stack, whole)),
    ]),
  ].join("\n\n");
}

function block(sections: readonly Section[]): string[] {
  const lines = sectionLines(sections).slice(1);
  return lines.length > 0 ? [fenced("diff", lines.join("\n"))] : [];
}

function alerts({ iam, target, vanished, callouts }: StackDiff): string[] {
  const ids = (list: readonly { logicalId: string }[]): string[] => list.map(({ logicalId }) => logicalId);
  const all: Section[] = [
    ["IAM changes", ids(iam)],
    ["A new stack, as this changes", target.map(({ path }) => path)],
    ["Logical IDs that vanish, and hold data", ids(vanished.filter(({ holdsData }) => holdsData))],
    ["Logical IDs that vanish", ids(vanished.filter(({ holdsData }) => !holdsData))],
    ["Made by plugins, and worth reading", callouts.map(({ subject }) => subject)],
  ];
  return all.flatMap(([title, names]) => (names.length > 0 ? [`> **${title}:** ${names.map(code).join(", ")}`] : []));
}
