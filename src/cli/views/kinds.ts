import type { KindName } from "../../engine/results.js";
import type { KindView } from "./kind.js";
import { PLAYBOOK_VIEW } from "./playbooks/view.js";
import { STACK_VIEW } from "./stacks/view.js";

/** The view for a kind. Its methods take the plans and results of that same kind. */
export function viewOf(kind: KindName): KindView<object, object> {
  return { stack: STACK_VIEW, playbook: PLAYBOOK_VIEW }[kind];
}
