import type { Invocation } from "../invocation.js";
import { namesPlaybook } from "../playbooks/choose.js";

export async function run(invocation: Invocation<never>): Promise<void> {
  if (namesPlaybook(invocation)) await (await import("../playbooks/plan-or-apply.js")).run(invocation, true);
  else await (await import("../stacks/plan-stack.js")).run(invocation);
}
