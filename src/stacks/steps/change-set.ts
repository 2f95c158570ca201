import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { ChangeSet } from "../change-set.js";
import { type DeployedStack, isHalfDeployed } from "../deployed.js";
import { EventSecrets } from "../event-secrets.js";
import { explainFailure, leftovers, retainedBy } from "../failure-cause.js";
import { mistakenIdentity } from "../identity.js";
import { NO_OUTPUTS, readOutputs } from "../outputs.js";
import { awaitsOutputs } from "../parameters.js";
import { admittingPlaceholders } from "../placeholders.js";
import type { StackPlan } from "../plan/model.js";
import { planFromChangeSet, planFromTemplates } from "../plan/planner.js";
import { KEPT, outputFates, UNSURE } from "../plan/settled-outputs.js";
import { type Proposal, propose } from "../proposal.js";
import { stackResult } from "../result.js";
import { SUCCESSES } from "../settle.js";
import { lossesIn } from "./guard.js";
import { stuckFailure } from "./recover.js";
import type { DeployState } from "./state.js";
import type { ChangeSetStep } from "./step.js";

/** The step that deploys the template. A change set that is not executed is never left behind. */
export async function* changeSetStep(state: DeployState): AsyncGenerator<ChangeSetStep> {
  if (mustBePredicted(state)) return yield await predict(state);
  const { aws, prepared, planning, report } = state;
  const { stack, parameters, secrets } = planning;
  const changeSet = new ChangeSet(aws, state.existing);
  const known = new Set([...parameters.values].flatMap(([name, value]) => (value === undefined ? [] : name)));
  const eventSecrets = new EventSecrets(aws, stack, secrets, { template: prepared.template, known });
  try {
    const proposal = await createChangeSet(state, changeSet, eventSecrets);
    const { plan, template } = await planFromChangeSet(aws, proposal, planning, report);
    if (isHalfDeployed(stack)) requireResumable(stack as DeployedStack, plan);
    const step = await stepFor(plan, state);
    if (state.isApplying && plan.action !== "none")
      return yield { ...step, execute: () => execute(state, plan, changeSet, eventSecrets) };
    yield step;
    const outputs = stack ? await readOutputs(aws, stack, template, secrets) : NO_OUTPUTS;
    state.result = stackResult(plan, stack, outputs, outputFates(plan, prepared.template, template));
  } finally {
    await changeSet.discard(report);
  }
}

/** Whether this is a plan for which CloudFormation cannot make a change set yet. */
function mustBePredicted({ isApplying, hasPendingStep, options: { predicts }, planning }: DeployState): boolean {
  const waits = predicts === "if-new" || planning.parameters.shown.some(awaitsOutputs);
  return !isApplying && (hasPendingStep || predicts === "always" || (waits && planning.stack === undefined));
}

async function predict(state: DeployState): Promise<ChangeSetStep> {
  const { aws, planning } = state;
  const { stack, secrets } = planning;
  await Promise.all([state.validation, state.input.submission.checkBucket(aws)]);
  const { plan, template } = await planFromTemplates(aws, state.existing, planning, state.report);
  const outputs = stack ? await readOutputs(aws, stack, template, secrets) : NO_OUTPUTS;
  state.result = stackResult(plan, stack, outputs, () => UNSURE);
  return stepFor(plan, state);
}

async function stepFor(
  plan: StackPlan,
  { aws, input, options, planning, report }: DeployState,
): Promise<ChangeSetStep> {
  const context = { ...planning, guard: options.guard, workspace: input.workspace };
  return {
    kind: "change-set",
    plan,
    findLosses: async () => lossesIn(plan, planning.prepared),
    objections: await mistakenIdentity(aws, plan, context, report),
  };
}

/** The validator runs meanwhile, and an error from it cuts the wait short. */
async function createChangeSet(
  state: DeployState,
  changeSet: ChangeSet,
  eventSecrets: EventSecrets,
): Promise<Proposal> {
  const { aws, input, options, prepared, validation } = state;
  const { stack, parameters, tags } = state.planning;
  const relaxed = admittingPlaceholders(prepared.template, parameters.unknown);
  const submission = relaxed === prepared.template ? input.submission : await input.submission.withTemplate(relaxed);
  const invalid = new AbortController();
  validation.catch((error: unknown) => invalid.abort(error));
  const request = {
    submission,
    parameters,
    tags,
    eventSecrets,
    signal: AbortSignal.any([aws.operator.signal, invalid.signal]),
    isNew: stack === undefined,
    name: options.changeSetName,
    capabilities: options.capabilities,
  };
  return submission
    .upload(aws)
    .then(() => propose(aws, changeSet, request, state.report))
    .finally(() => validation);
}

async function execute(
  state: DeployState,
  plan: StackPlan,
  changeSet: ChangeSet,
  eventSecrets: EventSecrets,
): Promise<void> {
  const { aws, prepared } = state;
  const ended = await changeSet.execute(eventSecrets);
  const { stack } = ended;
  if (!SUCCESSES.includes(stack.status))
    throw new KombustionError(await explainFailure(aws, ended, eventSecrets, prepared));
  if (stack.status === "DELETE_COMPLETE") throw failure("stack-failed", `${stack.name} was deleted meanwhile.`);
  state.report.add([...leftovers(ended), ...retainedBy(ended)]);
  const outputs = await readOutputs(aws, stack, prepared.template, state.input.secrets);
  state.result = stackResult(plan, stack, outputs, () => KEPT);
}

/** With rollback switched off, CloudFormation fails a replacement half way through the update. */
function requireResumable(stack: DeployedStack, { action, changes }: StackPlan): void {
  if (action === "none") throw stuckFailure(stack, " This plan has no change that could complete it.");
  const replaced = changes
    .filter((one) => one.action === "replace" && !one.uncertain)
    .map(({ logicalId }) => logicalId);
  if (replaced.length > 0)
    throw stuckFailure(stack, ` It cannot be updated in a way that replaces ${replaced.join(", ")}.`);
}
