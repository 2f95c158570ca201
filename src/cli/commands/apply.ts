import type { Invocation } from "../invocation.js";
import { namesPlaybook } from "../playbooks/choose.js";

export async function run(invocation: Invocation<never>): Promise<void> {
  if (namesPlaybook(invocation)) await (await import("../playbooks/plan-or-apply.js")).run(invocation, false);
  else await (await import("../stacks/apply-stack.js")).run(invocation);
}
