import { Inventory } from "../../playbooks/inventory/inventory.js";
import type { Job } from "../../playbooks/runner.js";
import type { Invocation } from "../invocation.js";
import { withSurroundings } from "../surroundings.js";
import type { PlaybookOptions } from "./options.js";
import { PlaybookSession, takeSudoPassword } from "./session.js";

/** For playbooks that are named on the command line, with the hosts of `--inventory`. */
export function withPlaybooks<T>(
  given: Invocation<PlaybookOptions>,
  playbooks: readonly string[],
  work: (session: PlaybookSession, job: Job) => Promise<T>,
): Promise<T> {
  const [invocation, sudoPassword] = takeSudoPassword(given);
  const { options, workspace, report } = invocation;
  return withSurroundings(invocation, async (surroundings) => {
    const session = new PlaybookSession(invocation, surroundings, sudoPassword);
    const inventory =
      options.inventory === undefined
        ? Inventory.local()
        : await (await import("../../playbooks/inventory/read.js")).readInventory(options.inventory, workspace, report);
    return work(session, session.job(playbooks, inventory));
  });
}
