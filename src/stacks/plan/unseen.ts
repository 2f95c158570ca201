import { Report } from "../../diagnostics/report.js";
import type { Connection } from "../aws/connection.js";
import { STACK_TYPE } from "../events.js";
import { type PreparedTemplate, templateAt } from "../prepared.js";
import { listContents } from "../resources.js";
import { isOnlyAutomatic, type ListedChange, pathOf } from "./read-changes.js";

/** Marks each nested stack that would be updated, and in which the change set does not show all that would happen. */
export async function withUnseen(
  aws: Connection,
  listed: readonly ListedChange[],
  prepared: PreparedTemplate,
  report: Report,
): Promise<ListedChange[]> {
  async function reasonFor(one: ListedChange): Promise<string | undefined> {
    const { ResourceType, Action, ChangeSetId, PhysicalResourceId } = one.change;
    if (ResourceType !== STACK_TYPE || (Action !== "Modify" && Action !== "Dynamic")) return undefined;
    // A local template's URL contains its hash, so with the same URL and parameters the nested stack is unchanged.
    if (!ChangeSetId && isOnlyAutomatic(one.change) && templateAt(prepared, pathOf(one).split("/"))) return undefined;
    if (one.failure !== undefined || ChangeSetId) return one.failure;
    const contents = PhysicalResourceId && (await new Report().attempt(() => listContents(aws, PhysicalResourceId)));
    if (!contents || contents.length === 0 || contents.some(({ holdsData }) => holdsData))
      return "CloudFormation made no change set for it.";
    report.warn("nested-preview", `Changes inside ${pathOf(one)} are not shown. Nothing in it holds data.`);
    return undefined;
  }
  const marked: ListedChange[] = [];
  for (const one of listed) marked.push({ ...one, unseen: await reasonFor(one) });
  return marked;
}
