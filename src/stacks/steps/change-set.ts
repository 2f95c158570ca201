import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { ChangeSet } from "../change-set.js";
import { type ChangeSetPreview, previewChangeSet } from "../change-set-preview.js";
import { type DeployedStack, isHalfDeployed } from "../deployed.js";
import { EventSecrets } from "../event-secrets.js";
import { explainFailure, leftovers, retainedBy } from "../failure-cause.js";
import { checkStackIdentity } from "../identity.js";
import { NO_OUTPUTS, readOutputs } from "../outputs.js";
import { awaitsOutputs } from "../parameters.js";
import { admittingPlaceholders } from "../placeholders.js";
import type { StackPlan } from "../plan/model.js";
import { KEPT, outputEffects, UNSURE } from "../plan/output-effects.js";
import { planFromChangeSet, planFromTemplates } from "../plan/planner.js";
import { stackResult } from "../result.js";
import { SUCCESSES } from "../stable-stack.js";
import { lossesIn } from "./guard.js";
import { stuckFailure } from "./recover.js";
import type { DeployState } from "./state.js";
import type { ChangeSetStep } from "./step.js";

/** The step that deploys the template. A change set that is not executed is never left behind. */
export async function* changeSetStep(state: DeployState): AsyncGenerator<ChangeSetStep> {
  if (mustBePredicted(state)) return yield await predict(state);
  const { aws, prepared, planInputs, report } = state;
  const { stack, parameters, secrets } = planInputs;
  const changeSet = new ChangeSet(aws, state.existing);
  const known = new Set([...parameters.values].flatMap(([name, value]) => (value === undefined ? [] : name)));
  const eventSecrets = new EventSecrets(aws, stack, secrets, { template: prepared.template, known });
  try {
    const preview = await createChangeSet(state, changeSet, eventSecrets);
    const { plan, template } = await planFromChangeSet(aws, preview, planInputs, report);
    if (isHalfDeployed(stack)) requireResumable(stack as DeployedStack, plan);
    const step = await stepFor(plan, state);
    if (state.isApplying && plan.action !== "none")
      return yield { ...step, execute: () => execute(state, plan, changeSet, eventSecrets) };
    yield step;
    const outputs = stack ? await readOutputs(aws, stack, template, secrets) : NO_OUTPUTS;
    state.result = stackResult(plan, stack, outputs, outputEffects(plan, prepared.template, template));
  } finally {
    await changeSet.discard(report);
  }
}

/** Whether this is a plan for which CloudFormation cannot make a change set yet. */
function mustBePredicted({ isApplying, hasPendingStep, options: { predicts }, planInputs }: DeployState): boolean {
  const waits = predicts === "if-new" || planInputs.parameters.shown.some(awaitsOutputs);
  return !isApplying && (hasPendingStep || predicts === "always" || (waits && planInputs.stack === undefined));
}

async function predict(state: DeployState): Promise<ChangeSetStep> {
  const { aws, planInputs } = state;
  const { stack, secrets } = planInputs;
  await Promise.all([state.validation, state.input.submission.checkBucket(aws)]);
  const { plan, template } = await planFromTemplates(aws, state.existing, planInputs, state.report);
  const outputs = stack ? await readOutputs(aws, stack, template, secrets) : NO_OUTPUTS;
  state.result = stackResult(plan, stack, outputs, () => UNSURE);
  return stepFor(plan, state);
}

async function stepFor(
  plan: StackPlan,
  { aws, input, options, planInputs, report }: DeployState,
): Promise<ChangeSetStep> {
  const context = { ...planInputs, guard: options.guard, workspace: input.workspace };
  return {
    kind: "change-set",
    plan,
    findLosses: async () => lossesIn(plan, planInputs.prepared),
    otherRefusals: await checkStackIdentity(aws, plan, context, report),
  };
}

/** Uploads the files and creates the change set. The validator runs meanwhile, and an error from it ends the wait. */
async function createChangeSet(
  state: DeployState,
  changeSet: ChangeSet,
  eventSecrets: EventSecrets,
): Promise<ChangeSetPreview> {
  const { aws, input, options, prepared, validation } = state;
  const { stack, parameters, tags } = state.planInputs;
  const relaxed = admittingPlaceholders(prepared.template, parameters.unknown);
  const submission = relaxed === prepared.template ? input.submission : await input.submission.withTemplate(relaxed);
  const invalid = new AbortController();
  validation.catch((error: unknown) => invalid.abort(error));
  const request = {
    submission,
    parameters,
    tags,
    eventSecrets,
    signal: AbortSignal.any([aws.io.signal, invalid.signal]),
    isNew: stack === undefined,
    name: options.changeSetName,
    capabilities: options.capabilities,
  };
  return submission
    .upload(aws)
    .then(() => previewChangeSet(aws, changeSet, request, state.report))
    .finally(() => validation);
}

async function execute(
  state: DeployState,
  plan: StackPlan,
  changeSet: ChangeSet,
  eventSecrets: EventSecrets,
): Promise<void> {
  const { aws, prepared } = state;
  const result = await changeSet.execute(eventSecrets);
  const { stack } = result;
  if (!SUCCESSES.includes(stack.status))
    throw new KombustionError(await explainFailure(aws, result, eventSecrets, prepared));
  if (stack.status === "DELETE_COMPLETE") throw failure("stack-failed", `${stack.name} was deleted meanwhile.`);
  state.report.add([...leftovers(result), ...retainedBy(result)]);
  const outputs = await readOutputs(aws, stack, prepared.template, state.input.secrets);
  state.result = stackResult(plan, stack, outputs, () => KEPT);
}

/**
 * Throws if the plan cannot complete a failed deployment. With rollback disabled, CloudFormation fails any replacement,
 * and only half way through the update.
 */
function requireResumable(stack: DeployedStack, { action, changes }: StackPlan): void {
  if (action === "none") throw stuckFailure(stack, " This plan has no change that could complete it.");
  const replaced = changes
    .filter((one) => one.action === "replace" && !one.uncertain)
    .map(({ logicalId }) => logicalId);
  if (replaced.length > 0)
    throw stuckFailure(stack, ` It cannot be updated in a way that replaces ${replaced.join(", ")}.`);
}
