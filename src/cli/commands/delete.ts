import type { DeleteOptions } from "../../engine/options.js";
import { withAllowedIds } from "../allow-destroy.js";
import { command, type Invocation } from "../command.js";
import { collect } from "../flags.js";
import { withAllowDestroy, withProject, withRole, withStack } from "../stack-flags.js";

export const deleteStacks = command({
  usage: "delete [template]",
  summary: "show what a stack holds, ask, and delete it; or all of the project's",
  examples: [
    "delete stacks/app.yaml -e staging",
    "delete app -e staging --yes --allow-destroy Uploads",
    "delete --stack-name Shop-app-staging --retain Uploads",
    "delete --all -e staging",
  ],
  flags: (parser) =>
    withProject(
      withAllowDestroy(withRole(withStack(parser)), "deleting").option(
        "--all",
        "delete the project's stacks, in reverse order",
      ),
    )
      .option("-y, --yes", "do not ask; required without a terminal")
      .option("--retain <ids>", "after a failed delete, leave these resources behind; repeatable", collect)
      .option("--force", "after a failed delete, leave behind whatever cannot be deleted"),
  async run(invocation: Invocation<DeleteOptions>) {
    const retain = invocation.options.retain?.flatMap((ids) => ids.split(","));
    return invocation.engine.delete({ ...(await withAllowedIds(invocation)), retain });
  },
  view: async () => (await import("../views/delete.js")).DeleteView,
});
