import { relative } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import type { PlaybookEvent } from "../../playbooks/run/events.js";
import { hasChanges, hasFailed, planOf, recapOf, withoutHostText } from "../../playbooks/run/plan.js";
import { type Job, readAndCheck } from "../../playbooks/runner.js";
import type { PlaybookScope } from "../../project/review/playbook-scope.js";
import type { Invocation } from "../invocation.js";
import { checkListed } from "./listed-playbook.js";
import { type PlaybookOptions, sshFlagsIn } from "./options.js";
import { withPlaybooks } from "./with-playbooks.js";

interface Options extends PlaybookOptions {
  format?: string;
  exitCode?: boolean;
  out?: string;
  expect?: string;
}

export async function run(invocation: Invocation<Options>, isPlanning: boolean): Promise<void> {
  const { args, options, report } = invocation;
  if (options.format === "markdown")
    throw failure("bad-flag", "A playbook's plan has no Markdown form by itself.", {
      hint: "Use --format text or json, or list it under Playbooks in the manifest and plan the project.",
    });
  if (/^[{@]|=/.test(options.environment ?? ""))
    throw failure("bad-flag", "Here -e names an environment.", {
      hint: `Give variables as --extra-vars '{"port": 8080}'.`,
    });
  for (const file of args) await checkListed(file, invocation);
  const prints = options.json || options.format === "json" ? "json" : "transcript";
  const planFiles = (options.out ?? options.expect) === undefined ? undefined : await import("../plan-file.js");
  const expected = await planFiles?.readExpectation(invocation);
  const recap = await withPlaybooks(invocation, args, async (session, given) => {
    const job = withHostsChecked(given, invocation);
    if (expected !== undefined) {
      const events = await session.record(job, { isPlanning: true, prints: "failures" }, report);
      if (hasFailed(recapOf(events)))
        throw failure("beyond-plan", "The playbook fails in check mode, so it cannot be compared with the plan.", {
          hint: "Nothing was changed. Mend that failure, or leave out --expect.",
        });
      expected.requirePlaybook(await scopeOf(job, events));
    }
    if (options.out === undefined) return session.perform(job, { isPlanning, prints }, report);
    const events = await session.record(job, { isPlanning, prints }, report);
    if (hasFailed(recapOf(events))) return recapOf(events);
    const scopes = { stacks: [], playbooks: [await scopeOf(job, events)] };
    await planFiles?.writePlanFile(
      invocation,
      options.out,
      withoutHostText(planOf(args[0] as string, events)),
      scopes,
      args,
    );
    return recapOf(events);
  });
  if (hasFailed(recap)) process.exitCode = 1;
  else if (options.exitCode && hasChanges(recap)) process.exitCode = 2;
}

function withHostsChecked(job: Job, { options, givenFlags }: Invocation<Options>): Job {
  const flags = sshFlagsIn(givenFlags);
  if (options.inventory === undefined) return { ...job, unnamedHosts: { flags } };
  const address = flags.find((flag) => flag === "--port" || flag === "--user");
  if (!job.inventory.isLocal || address === undefined) return job;
  throw failure("bad-flag", `${address} is for SSH, and -i localhost means this machine, with no SSH.`, {
    hint: "Leave it out, or list localhost in an inventory, with its jet_ssh_port or jet_ssh_user.",
  });
}

async function scopeOf(job: Job, events: readonly PlaybookEvent[]): Promise<PlaybookScope> {
  const [{ playbookScope }, { digestOf }] = await Promise.all([
    import("../../project/review/playbook-scope.js"),
    import("../../playbooks/language/digest.js"),
  ]);
  const file = relative(job.surroundings.workspace.directory, job.playbooks[0] as string);
  const { plays, sources } = await readAndCheck(job, new Report());
  return playbookScope(file, planOf(file, events), await digestOf(plays, sources, job.inventory));
}
