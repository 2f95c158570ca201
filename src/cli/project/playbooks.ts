import { mapping } from "../../documents/value.js";
import { digestOf } from "../../playbooks/language/digest.js";
import { checkGroups } from "../../playbooks/run/select.js";
import { type Job, readAndCheck } from "../../playbooks/runner.js";
import type { PlaybookInput, Playbooks } from "../../project/run.js";
import type { Generator } from "../../templates/generate.js";
import type { Invocation } from "../invocation.js";
import type { PlaybookOptions } from "../playbooks/options.js";
import { PlaybookSession } from "../playbooks/session.js";
import { printResult } from "../print.js";
import type { ConsoleOperator } from "../stacks/operator.js";

/** A project's playbooks use the plugins that its stacks have loaded. */
export function projectPlaybooks(
  invocation: Invocation<PlaybookOptions>,
  { workspace, plugins }: Generator,
  { operator, sudoPassword }: { operator?: ConsoleOperator; sudoPassword?: string | undefined } = {},
): Playbooks {
  const { options } = invocation;
  const facts = mapping({ environment: options.environment || undefined });
  const session = new PlaybookSession(
    invocation,
    { workspace, plugins, facts, isForCloudFormation: false },
    sudoPassword,
  );
  const jobOf = ({ entry, inventory, variables }: PlaybookInput): Job =>
    session.job([entry.file], inventory, variables);
  return {
    async check(input, report) {
      const { plays, sources } = await readAndCheck(jobOf(input), report);
      // An inventory may be a program, whose groups are not known yet.
      if (input.entry.inventory.length === 0) for (const play of plays) checkGroups(play, input.inventory, report);
      report.throwIfFailed();
      const { hosts, variables } = input.entry;
      const computed = Array.from(input.variables.values(), ({ value }) => value);
      return digestOf(
        plays,
        sources,
        input.inventory,
        hosts.early,
        hosts.late,
        variables.early,
        variables.late,
        computed,
      );
    },
    run(input, isPlanning, report) {
      const prints = isPlanning ? "nothing" : options.json ? "failures" : "transcript";
      return (operator as ConsoleOperator).alone(() => {
        if (prints === "transcript") printResult(`\n${input.entry.key}: Run ${input.entry.file}\n`);
        return session.record(jobOf(input), { isPlanning, prints }, report);
      });
    },
  };
}
