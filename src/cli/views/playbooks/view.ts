import type { Recap } from "../../../playbooks/run/events.js";
import { hasChanges, type PlaybookPlan, withoutHostText } from "../../../playbooks/run/plan.js";
import type { KindView } from "../kind.js";
import { code } from "../markdown.js";
import { playbookHeadline, playbookLines } from "./plan-text.js";

export const PLAYBOOK_VIEW: KindView<PlaybookPlan, Recap> = {
  text: (plan) => [playbookHeadline(plan), ...playbookLines(plan)],
  markdown: (plan, _whole, lead) => [
    `### ${lead}${playbookHeadline(plan, code)}`,
    { diff: playbookLines(withoutHostText(plan)).slice(1) },
  ],
  verb: () => "to run",
  hasChanges: (plan) => plan.uncertain || hasChanges(plan),
  mayLoseData: () => false,
  // There is nothing more to print, because the transcript was shown during the run.
  showPlan() {},
  showApplied() {},
};
