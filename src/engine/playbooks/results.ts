import type { Recap } from "../../playbooks/run/events.js";
import { hasChanges, hasFailed, type PlaybookPlan, withoutHostText } from "../../playbooks/run/plan.js";
import type { Scopes } from "../../project/review/plan-file.js";
import type { EntryPlan, EntryResult } from "../kinds/kind.js";

/** Playbooks are planned after all stacks. They may share hosts, so they take turns. */
export const SCHEDULING = { kind: "playbook", stage: 1, isExclusive: true } as const;

export function entryPlan(plan: PlaybookPlan, scopes: () => Promise<Scopes>): EntryPlan {
  return {
    details: { outcome: plan.uncertain ? "uncertain" : hasChanges(plan) ? "changes" : "unchanged", plan },
    result: { ...plan, failed: [], pending: [] },
    published: withoutHostText(plan),
    // Even a playbook that changes nothing may run commands.
    hasWork: true,
    changesStack: false,
    mark: "change",
    scopes,
  };
}

export function entryResult(recap: Recap): EntryResult {
  return {
    details: { outcome: hasChanges(recap) ? "changed" : "unchanged", recap },
    result: recap,
    hasFailed: hasFailed(recap),
  };
}
