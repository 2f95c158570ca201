import { Report } from "../../diagnostics/report.js";
import { mapping, Sensitive } from "../../documents/value.js";
import type { FunctionContext } from "../../functions/context.js";
import type { PlaybookEntry } from "../../host/manifest/entries.js";
import { computedSourcesDigest } from "../../playbooks/language/computed-sources.js";
import { playbookDigest } from "../../playbooks/language/digest.js";
import { checkImplicitLocalhost } from "../../playbooks/run/implicit-localhost.js";
import type { PlaybookJob } from "../../playbooks/run/job.js";
import { hasFailed, type PlaybookPlan, unplanned, withoutHostText } from "../../playbooks/run/plan.js";
import { checkGroups } from "../../playbooks/run/select.js";
import { checkAllNames, readAndCheck } from "../../playbooks/runner.js";
import type { Outputs } from "../../project/outputs.js";
import {
  checkVariableSecrets,
  namesHosts,
  type PlaybookInput,
  playbookInput,
  withoutOutputs,
} from "../../project/playbook-input.js";
import type { Scopes } from "../../project/review/plan-file.js";
import { playbookScope } from "../../project/review/playbook-scope.js";
import type { ApplyContext, Deployment, EntryPlan, EntryResult, PlanContext, Request } from "../kinds/kind.js";
import type { ProjectContext } from "../project-context.js";
import { entryPlan, entryResult, SCHEDULING } from "./results.js";
import type { PlaybookSession } from "./session.js";
import { sshFlagsIn } from "./settings.js";

/** A project's playbooks use the plugins that its stacks have loaded. */
export function functionContextOf({ generator: { workspace, plugins }, selection }: ProjectContext): FunctionContext {
  return { workspace, plugins, facts: mapping({ environment: selection.environment }), isForCloudFormation: false };
}

/** One of the manifest's `Playbooks`. Its hosts and variables may come from stacks' outputs. */
export class PlaybookEntryDeployment implements Deployment {
  readonly kind = SCHEDULING.kind;
  readonly stage = SCHEDULING.stage;
  readonly isExclusive = SCHEDULING.isExclusive;
  readonly key: string;
  readonly file: string;
  /** A digest of its files and variables, which `check` makes. */
  #digest = "";
  /** It may read many files, so it is made only for a plan file. */
  #computedSources: (() => Promise<string | undefined>) | undefined;
  #planned: PlaybookPlan | undefined;

  constructor(
    private readonly entry: PlaybookEntry,
    private readonly project: ProjectContext,
    private readonly session: PlaybookSession,
    private readonly request: Request,
  ) {
    this.key = entry.key;
    this.file = entry.file;
  }

  /** Checks the playbook without connecting to a host or reading a stack's outputs. */
  async check(report: Report): Promise<void> {
    const { entry } = this;
    const { generator } = this.project;
    const { tags, limitHosts, limitGroups } = this.request;
    const input = await playbookInput(entry, { generator, purpose: "check", ...withoutOutputs(entry) }, report);
    const { inventory } = input;
    const job = this.#jobOf(input);
    const { plays, sources } = await readAndCheck(job, report);
    // An inventory may be a program, whose groups are not known yet.
    if (entry.inventory.length === 0 || inventory.isLocal)
      for (const play of plays) checkGroups(play, inventory, report);
    checkImplicitLocalhost(plays, job, report);
    // If tasks are left out, only the run itself knows which names it needs.
    if (!tags && !limitHosts && !limitGroups) checkAllNames(job, { plays, sources }, report);
    report.throwIfFailed();
    let digest: Promise<string | undefined> | undefined;
    this.#computedSources = () => (digest ??= computedSourcesDigest(plays, sources, generator.workspace.directory));
    const { hosts, variables } = entry;
    const computed = Array.from(input.variables.values(), ({ value }) => value);
    this.#digest = await playbookDigest(
      plays,
      sources,
      inventory,
      hosts.early,
      hosts.late,
      variables.early,
      variables.late,
      computed,
    );
  }

  async plan({ upstream, isOptional }: PlanContext, report: Report): Promise<EntryPlan> {
    const changing = [...upstream].filter(([, { details }]) => ["changes", "uncertain"].includes(details.outcome));
    const stacks = changing.filter(([, { changesStack }]) => changesStack);
    const awaited = [...new Set([...stacks, ...changing])].map(([key]) => key);
    const expectedFailure =
      awaited.length > 0 ? `it fails in check mode before ${awaited.join(", ")} is applied` : undefined;
    // Check mode takes as long as applying, so it is skipped if this playbook is all that the run can change.
    const found = isOptional
      ? unplanned(this.file, "it is run without a check first")
      : await this.#preview(this.project.outputs.planned, expectedFailure, report);
    const plan = { ...found, uncertain: found.uncertain || stacks.length > 0 };
    this.#planned = plan;
    return entryPlan(plan, () => this.#scopesOf(plan));
  }

  resolveSecrets(report: Report): Promise<void> {
    const context = { generator: this.project.generator, allowedEmpty: this.request.allowEmpty ?? [] };
    return checkVariableSecrets(this.entry, context, report);
  }

  async apply({ approval, changed, flush }: ApplyContext, report: Report): Promise<EntryResult> {
    const { key } = this;
    const outputs = this.project.outputs.applied;
    const mayDiffer = changed.size > 0 || this.#planned?.unplanned !== undefined;
    if (mayDiffer && approval.expected?.hasPlanned(key))
      await approval.requireExpected(async () => this.#scopesOf(await this.#preview(outputs, undefined, report)));
    const input = (await this.#inputFor("apply", outputs, report)) as PlaybookInput;
    flush();
    return entryResult(await this.session.perform(this.#jobOf(input), { mode: "apply", entry: key }, report));
  }

  /**
   * Runs the playbook in check mode. `expectedFailure` says why it may fail for now, as when its hosts' stack is not
   * applied yet. If that is given, a failure is only a warning.
   */
  async #preview(outputs: Outputs, expectedFailure: string | undefined, report: Report): Promise<PlaybookPlan> {
    const own = new Report();
    const found = await own.attempt(async () => {
      const input = await this.#inputFor("plan", outputs, own);
      if (Array.isArray(input)) return unplanned(this.file, `its hosts come from ${input.join(", ")}, known at apply`);
      const { plan, recap } = await this.session.check(this.#jobOf(input), { mode: "preview", entry: this.key }, own);
      if (hasFailed(recap) && !own.failed) own.error("interrupted", recap.stopped ?? "It failed.");
      // File contents are dropped from the plan, because they may hold an older secret that this run cannot mask.
      const hasSecrets = [...input.variables.values()].some(({ value }) => value instanceof Sensitive);
      return hasSecrets ? withoutHostText(plan) : plan;
    });
    const isExpected = own.failed && expectedFailure !== undefined && !this.session.run.isStopped;
    if (isExpected) report.addAsWarnings(own.diagnostics);
    else report.add(own.diagnostics);
    report.throwIfFailed();
    return isExpected ? unplanned(this.file, expectedFailure) : (found as PlaybookPlan);
  }

  /**
   * The playbook's hosts and variables or, if the hosts are not known yet, the names of the outputs that they wait for.
   */
  async #inputFor(purpose: "plan" | "apply", outputs: Outputs, report: Report): Promise<PlaybookInput | string[]> {
    const { entry, request } = this;
    const [hosts, variables] = [await outputs.fill(entry.hosts), await outputs.fill(entry.variables)];
    if (hosts.unknown.size > 0) return [...new Set([...hosts.unknown.values()].flat())];
    const context = {
      generator: this.project.generator,
      signal: this.session.run.signal,
      purpose,
      hosts,
      variables,
      allowedEmpty: request.allowEmpty ?? [],
      allowsLocalHost: request.allowLocalhostDelegation === true,
    };
    return playbookInput(entry, context, report);
  }

  #jobOf({ entry, inventory, variables }: PlaybookInput): PlaybookJob {
    const { key, file, place } = entry;
    const all = [...(this.project.generator.manifest?.playbooks.values() ?? [])];
    // SSH flags apply to every entry. If another entry has hosts, they do not show that this one was meant to use SSH.
    const flags = all.some(namesHosts) ? [] : sshFlagsIn(this.request);
    return {
      ...this.session.job([file], inventory, variables),
      implicitLocalhost: namesHosts(entry) ? undefined : { flags, entry: place },
      entry: { key, others: all.map((one) => one.key).filter((other) => other !== key) },
    };
  }

  async #scopesOf(plan: PlaybookPlan): Promise<Scopes> {
    return { playbooks: [playbookScope(this.key, plan, this.#digest, await this.#computedSources?.())] };
  }
}
