import { mapping } from "../../documents/value.js";
import { isStack, type PlaybookEntry } from "../../host/manifest/entries.js";
import { digestOf } from "../../playbooks/language/digest.js";
import { checkUnnamedHosts } from "../../playbooks/run/forgotten-hosts.js";
import { checkGroups } from "../../playbooks/run/select.js";
import { checkAllNames, type Job, readAndCheck } from "../../playbooks/runner.js";
import { namesHosts } from "../../project/playbook-input.js";
import type { PlaybookInput, Playbooks } from "../../project/run.js";
import type { Generator } from "../../templates/generate.js";
import type { Invocation } from "../invocation.js";
import { type PlaybookOptions, sshFlagsIn } from "../playbooks/options.js";
import { PlaybookSession } from "../playbooks/session.js";
import { printResult } from "../print.js";
import type { ConsoleOperator } from "../stacks/operator.js";

/** A project's playbooks use the plugins that its stacks have loaded. */
export function projectPlaybooks(
  invocation: Invocation<PlaybookOptions>,
  { workspace, plugins, manifest }: Generator,
  { operator, sudoPassword }: { operator?: ConsoleOperator; sudoPassword?: string | undefined } = {},
): Playbooks {
  const { options } = invocation;
  const facts = mapping({ environment: options.environment || undefined });
  const session = new PlaybookSession(
    invocation,
    { workspace, plugins, facts, isForCloudFormation: false },
    sudoPassword,
  );
  const entries = [...(manifest?.entries.values() ?? [])].filter((one): one is PlaybookEntry => !isStack(one));
  // The flags are for every entry, so they say nothing of one if another has hosts.
  const flags = entries.some(namesHosts) ? [] : sshFlagsIn(invocation.givenFlags);
  const jobOf = ({ entry, inventory, variables }: PlaybookInput): Job => {
    const { key, file, place } = entry;
    const others = entries.filter((one) => one.key !== key).map((one) => one.key);
    return {
      ...session.job([file], inventory, variables),
      unnamedHosts: namesHosts(entry) ? undefined : { flags, entry: place },
      entry: { key, others },
    };
  };
  return {
    async check(input, report) {
      const job = jobOf(input);
      const { plays, sources } = await readAndCheck(job, report);
      // An inventory may be a program, whose groups are not known yet.
      if (input.entry.inventory.length === 0 || input.inventory.isLocal)
        for (const play of plays) checkGroups(play, input.inventory, report);
      checkUnnamedHosts(plays, job, report);
      // Of a run that leaves tasks out, only the run itself knows which names it needs.
      if (!options.tags && !options.limitHosts && !options.limitGroups) checkAllNames(job, { plays, sources }, report);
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
