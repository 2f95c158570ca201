import { relative, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { Report } from "../../diagnostics/report.js";
import type { PlaybookJob } from "../../playbooks/run/job.js";
import { hasFailed, type PlaybookPlan } from "../../playbooks/run/plan.js";
import { readAndCheck } from "../../playbooks/runner.js";
import type { Scopes } from "../../project/review/plan-file.js";
import type { ApplyContext, Deployment, EntryPlan, EntryResult, PlanContext } from "../kinds/kind.js";
import type { PlaybookOptions } from "../options.js";
import { entryPlan, entryResult, SCHEDULING } from "./results.js";
import type { PlaybookSession } from "./session.js";
import { sshFlagsIn } from "./settings.js";

/** A playbook that is named by its path. Its hosts come from the options, and it is run without a question. */
export class PlaybookFile implements Deployment {
  readonly kind = SCHEDULING.kind;
  readonly stage = SCHEDULING.stage;
  readonly key: string;
  readonly #job: PlaybookJob;

  constructor(
    readonly file: string,
    private readonly session: PlaybookSession,
    job: PlaybookJob,
    options: PlaybookOptions,
  ) {
    this.key = file;
    this.#job = withHostsChecked(job, options);
  }

  async plan(_context: PlanContext, report: Report): Promise<EntryPlan> {
    const { plan, recap } = await this.session.check(this.#job, { mode: "check" }, report);
    return {
      ...entryPlan(plan, () => this.#scopesOf(plan)),
      result: { ...plan, ...recap },
      hasFailed: hasFailed(recap),
    };
  }

  async apply({ approval }: ApplyContext, report: Report): Promise<EntryResult> {
    await approval.requireExpected(async () => {
      const { plan, recap } = await this.session.check(this.#job, { mode: "preview" }, report);
      if (!hasFailed(recap)) return this.#scopesOf(plan);
      throw failure("beyond-plan", "The playbook fails in check mode, so it cannot be compared with the plan.", {
        hint: "Nothing was changed. Mend that failure, or leave out --expect.",
      });
    });
    return entryResult(await this.session.perform(this.#job, { mode: "apply" }, report));
  }

  async #scopesOf(plan: PlaybookPlan): Promise<Scopes> {
    const [{ playbookScope }, { playbookDigest }, { computedSourcesDigest }] = await Promise.all([
      import("../../project/review/playbook-scope.js"),
      import("../../playbooks/language/digest.js"),
      import("../../playbooks/language/computed-sources.js"),
    ]);
    const { directory } = this.session.run.workspace;
    const { plays, sources } = await readAndCheck(this.#job, new Report());
    const digest = await playbookDigest(plays, sources, this.#job.inventory);
    const computed = await computedSourcesDigest(plays, sources, directory);
    return { playbooks: [playbookScope(relative(directory, resolve(directory, this.file)), plan, digest, computed)] };
  }
}

function withHostsChecked(job: PlaybookJob, options: PlaybookOptions): PlaybookJob {
  const flags = sshFlagsIn(options);
  if (options.inventory === undefined) return { ...job, implicitLocalhost: { flags } };
  const address = flags.find((flag) => flag === "--port" || flag === "--user");
  if (!job.inventory.isLocal || address === undefined) return job;
  throw failure("bad-flag", `${address} is for SSH, and -i localhost means this machine, with no SSH.`, {
    hint: "Leave it out, or list localhost in an inventory, with its jet_ssh_port or jet_ssh_user.",
  });
}
