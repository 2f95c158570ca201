import type { UpsertOptions } from "../../engine/operations/apply.js";
import type { ApplyResult } from "../../engine/results.js";
import { withAllowedIds } from "../allow-destroy.js";
import { command, type Invocation } from "../command.js";
import { collect, withEnvironment } from "../flags.js";
import { withAllowDestroy, withDeployment } from "../stack-flags.js";

export const upsert = command({
  usage: "upsert <template>",
  summary: "create or update a stack without asking, as the Go kombustion did",
  examples: ["upsert stacks/app.yaml -e production --iam"],
  flags: (parser) =>
    withAllowDestroy(withDeployment(withEnvironment(parser)), "removing or replacing")
      .option("-i, --iam", "acknowledge CAPABILITY_NAMED_IAM")
      .option("--capability <name>", "acknowledge a capability; repeatable", collect)
      .option("--confirm", "ask before changing the stack"),
  run: async (invocation: Invocation<UpsertOptions>): Promise<ApplyResult> =>
    invocation.engine.upsert(await withAllowedIds(invocation)),
  view: async () => (await import("../views/upsert.js")).UpsertView,
});
