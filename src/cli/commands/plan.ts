import type { Invocation } from "../invocation.js";
import { namesPlaybook } from "../playbooks/choose.js";
import { withKeysAsOnly } from "../project/keys.js";

export async function run(given: Invocation<never>): Promise<void> {
  const invocation = await withKeysAsOnly(given);
  if (invocation.args.length === 0) await (await import("../project/plan-project.js")).run(invocation);
  else if (namesPlaybook(invocation)) await (await import("../playbooks/plan-or-apply.js")).run(invocation, true);
  else await (await import("../stacks/plan-stack.js")).run(invocation);
}
