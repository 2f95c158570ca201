import { counted } from "../../diagnostics/counted.js";
import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import type { Needs } from "../../project/order.js";
import { deleteStack, planStackDeletion, type StackDeletion } from "../../stacks/delete.js";
import { CHECK_THE_NAME, describeMissing } from "../../stacks/deployed.js";
import { anotherTemplatesResources } from "../../stacks/identity.js";
import { Secrets } from "../../stacks/secrets.js";
import { allowedIn } from "../../stacks/steps/guard.js";
import { refusalsOf } from "../../stacks/steps/step.js";
import { Approval, allowedToDestroy } from "../approval.js";
import type { DeleteOptions } from "../options.js";
import type { DeleteResult, DeletionPlan } from "../results.js";
import type { Run } from "../run.js";
import { attemptEntry, DEFAULT_PARALLEL, schedule } from "../schedule.js";
import { openConnections } from "../stacks/connections.js";
import { openDeployedStack } from "../stacks/deployed.js";
import { flagOf, givenOptions } from "../targets.js";

interface Deletions {
  /** The stacks that exist, by key, in deletion order: each comes before those that it needs. */
  readonly stacks: ReadonlyMap<string, StackDeletion>;
  readonly needs: Needs;
}

/** Shows what the stacks hold, asks, and deletes them. If a deletion fails, the stacks that it needs are kept. */
export async function deleteStacks(run: Run, options: DeleteOptions): Promise<DeleteResult> {
  const { all, environment, parallel = DEFAULT_PARALLEL } = options;
  const approval = await Approval.open(run, options);
  const { stacks, needs } = await (all ? planAll(run, options) : planOne(run, options));
  if (stacks.size === 0) return { environment, stacks: [] };
  const plans = new Map(Array.from(stacks, ([key, one]) => [key, describe(one, all ? key : undefined)]));
  run.flush();
  run.notify({ type: "deletion-plan", stacks: [...plans.values()] });
  const refusals = (await Promise.all(Array.from(stacks.values(), (one) => refusalsOf(one, one.options.guard)))).flat();
  if (refusals.length > 0) throw new KombustionError(refusals);
  const [first] = plans.values();
  await approval.confirm(
    `Delete ${all ? `${counted(stacks.size, "stack")} of ${environment ?? "the project"}` : first?.stack}?`,
  );
  const tasks = Array.from(stacks, ([key, deletion]) => ({ key, deletion }));
  const states = await schedule(
    { tasks, needs, parallel, isStopped: () => run.isStopped },
    async ({ key, deletion }) => {
      const work = (report: Report): Promise<void> => deleteStack(deletion, report);
      if (all) return !(await attemptEntry(run, key, work)).failed;
      await run.report.attempt(() => work(run.report));
      return !run.report.failed;
    },
  );
  const results = Array.from(plans, ([key, plan]) => {
    const state = states.get(key) ?? "cancelled";
    return { ...plan, outcome: state === "done" ? ("deleted" as const) : state };
  });
  if (results.some(({ outcome }) => outcome !== "deleted")) run.markFailed();
  return { environment, stacks: results };
}

async function planOne(run: Run, options: DeleteOptions): Promise<Deletions> {
  for (const name of givenOptions(options, ["only", "skip", "parallel"]))
    throw failure("bad-flag", `${flagOf(name)} is for --all.`, { hint: "Add --all, or name one stack." });
  if (!options.targets?.length && !options.stackName) {
    throw failure("stack-name", "No stack was named.", {
      hint: "Give its key under Stacks, its template's path, or --stack-name. To delete every stack, use delete --all.",
    });
  }
  const { aws, secrets } = await openDeployedStack(run, options, { willChange: true });
  const { subject, stackName } = aws.target;
  const allowed = allowedIn(typeof subject === "object" ? subject.key : undefined, allowedToDestroy(options));
  const { retain, force } = options;
  const deletion = await planStackDeletion(aws, { guard: { allowed, command: "delete" }, retain, force }, secrets);
  if (deletion === undefined) {
    run.report.warn("no-stack", describeMissing(aws), { hint: CHECK_THE_NAME });
    return { stacks: new Map(), needs: new Map() };
  }
  const logicalIds = deletion.resources.map(({ logicalId }) => logicalId);
  const otherRefusals = await anotherTemplatesResources(aws, logicalIds, run.workspace);
  return { stacks: new Map([[stackName, { ...deletion, otherRefusals }]]), needs: new Map([[stackName, []]]) };
}

async function planAll(run: Run, options: DeleteOptions): Promise<Deletions> {
  if (options.targets?.length)
    throw failure("bad-flag", "--all takes no template.", { hint: "To choose stacks, use --only or --skip." });
  const [{ selectOnline }, { planDeletions }] = await Promise.all([
    import("../selection.js"),
    import("../../project/deletion-order.js"),
  ]);
  const { generator, selection } = selectOnline(run, options);
  const context = {
    connect: openConnections(run, generator, options).connect,
    secrets: run.mask.addSecrets(new Secrets()),
    parallel: options.parallel ?? DEFAULT_PARALLEL,
    optionsFor: (key: string) => ({
      force: options.force,
      guard: { allowed: allowedIn(key, allowedToDestroy(options)), command: "delete" as const, key },
    }),
  };
  return planDeletions(selection, context, run.report);
}

function describe({ aws, stack, resources }: StackDeletion, name: string | undefined): DeletionPlan {
  return { name, stack: stack.name, account: aws.account, region: aws.settings.region, resources };
}
