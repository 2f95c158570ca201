import type { DeletionPlan } from "../../../engine/results.js";
import type { DeletedResource } from "../../../stacks/model.js";
import { oneLine } from "../text.js";

/** The lines of a deletion plan, with each mark in the first column as in a stack's plan. */
export function deletionLines({ name, stack, account, region, resources }: DeletionPlan): string[] {
  const kept = resources.filter(({ action }) => action === "keep").length;
  return [
    `${name === undefined ? "" : `${name}: `}Delete ${stack} (account ${account}, ${region})`,
    ...(resources.length > 0 ? ["", ...resources.map(formatResource)] : []),
    "",
    `${resources.length - kept} to remove${kept > 0 ? `, ${kept} to leave behind` : ""}.`,
  ];
}

function formatResource({ action, logicalId, type, holdsData }: DeletedResource): string {
  const notes = [holdsData && "holds data", action === "snapshot" && "a snapshot is taken"].filter(Boolean);
  const lead = action === "keep" ? "    retain" : "-   remove";
  return `${lead} ${oneLine(logicalId)} (${oneLine(type)})${notes.length > 0 ? `  [${notes.join(", ")}]` : ""}`;
}
