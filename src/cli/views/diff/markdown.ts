import type { DiffResult } from "../../../engine/results.js";
import type { StackDiff } from "../../../project/diff/model.js";
import { code } from "../markdown.js";
import { formatComment, type MarkdownBlock, nameList } from "../markdown-comment.js";
import { type Section, stackSections } from "./stack-lines.js";
import { headline, pluginLines, sectionLines, stackHeadline, stackTotals, summary } from "./text.js";

/** For a pull request. Names and values are only ever inside code, so they cannot become markup or mentions. */
export function diffMarkdown(diff: DiffResult, whole: boolean): string {
  return formatComment([
    `## ${headline(diff, code)}`,
    summary(diff, code),
    block([["Plugins", diff.plugins.flatMap(pluginLines)]]),
    ...diff.stacks.flatMap((stack) => [
      `### ${stackHeadline(stack, code)}`,
      stackTotals(stack),
      ...alerts(stack),
      block(stackSections(stack, whole)),
    ]),
  ]);
}

const block = (sections: readonly Section[]): MarkdownBlock => ({ diff: sectionLines(sections).slice(1) });

function alerts({ iam, target, vanished, callouts }: StackDiff): string[] {
  const ids = (list: readonly { logicalId: string }[]): string[] => list.map(({ logicalId }) => logicalId);
  const all: Section[] = [
    ["IAM changes", ids(iam)],
    ["A new stack, as this changes", target.map(({ path }) => path)],
    ["Logical IDs that vanish, and hold data", ids(vanished.filter(({ holdsData }) => holdsData))],
    ["Logical IDs that vanish", ids(vanished.filter(({ holdsData }) => !holdsData))],
    ["Made by plugins, and worth reading", callouts.map(({ subject }) => subject)],
  ];
  return all.flatMap(([title, names]) => (names.length > 0 ? [`> **${title}:** ${nameList(names.map(code))}`] : []));
}
