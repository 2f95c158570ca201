import type { Mapping, Value } from "../documents/value.js";
import type { Connection } from "./aws/connection.js";
import { neededCapabilities } from "./capabilities.js";
import { type DeployedStack, live, maskedOutputs, outputValues, studyDeployed } from "./deployed.js";
import { buildPlan, type PlanFacts } from "./plan/build.js";
import { changesBetween } from "./plan/foresight.js";
import type { StackPlan } from "./plan/model.js";
import { type OutputFate, UNSURE } from "./plan/settled-outputs.js";
import type { Secrets } from "./secrets.js";

export interface Deployed {
  readonly plan: StackPlan;
  /** Absent if there is no stack afterwards. */
  readonly status?: string | undefined;
  /** Masked. */
  readonly outputs: Record<string, string>;
  /** The same for other stacks to use. A plan has only those that applying it would leave as they are. */
  readonly values: ReadonlyMap<string, Value>;
  /** The names that it exports now, each with whether the plan changes or removes it. */
  readonly exports: ReadonlyMap<string, boolean>;
}

/** The plan for a stack that can take no change set yet. */
export async function foresee(
  aws: Connection,
  existing: DeployedStack | undefined,
  { prepared, parameters }: Pick<PlanFacts, "prepared" | "parameters">,
  secrets: Secrets,
): Promise<Deployed> {
  const stack = live(existing);
  const template = stack && (await studyDeployed(aws, stack, secrets));
  const plan = buildPlan(aws, {
    ...{ prepared, parameters, isForeseen: true, capabilities: neededCapabilities(prepared) },
    action: stack ? "update" : existing?.status === "ROLLBACK_COMPLETE" ? "recreate" : "create",
    listed: stack && !template ? [] : changesBetween(template, prepared),
    deployed: stack && { stack, template },
  });
  return outcome(plan, stack, template, secrets, () => UNSURE);
}

export function outcome(
  plan: StackPlan,
  stack: DeployedStack | undefined,
  template: Mapping | undefined,
  secrets: Secrets,
  fateOf: (output: string) => OutputFate,
): Deployed {
  const values = stack ? [...outputValues(stack, template, secrets)] : [];
  return {
    ...{ plan, status: stack?.status, outputs: stack ? maskedOutputs(stack, template, secrets) : {} },
    values: new Map(values.filter(([name]) => fateOf(name).isKept)),
    exports: new Map(
      stack?.outputs.flatMap(({ ExportName, OutputKey = "" }) =>
        ExportName ? [[ExportName, fateOf(OutputKey).losesExport]] : [],
      ),
    ),
  };
}
