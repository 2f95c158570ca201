import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Value } from "../documents/value.js";
import type { DeployedStack } from "./deployed.js";
import type { StackOutputs } from "./outputs.js";
import type { StackPlan } from "./plan/model.js";
import type { OutputEffect } from "./plan/output-effects.js";

export interface StackResult {
  readonly plan: StackPlan;
  /** Why applying the plan would be refused. A deployment that is refused throws them instead. */
  readonly refusals: readonly Diagnostic[];
  /** Absent if there is no stack afterwards. */
  readonly status?: string | undefined;
  /** The outputs, with secrets masked. */
  readonly outputs: Record<string, string>;
  /** The real outputs, for other stacks to use. A plan has only those that applying it would not change. */
  readonly values: ReadonlyMap<string, Value>;
  /** The names that the stack exports now, each with whether the plan changes or removes it. */
  readonly exports: ReadonlyMap<string, boolean>;
}

export function stackResult(
  plan: StackPlan,
  stack: DeployedStack | undefined,
  outputs: StackOutputs,
  effectOn: (output: string) => OutputEffect,
): Omit<StackResult, "refusals"> {
  return {
    plan,
    status: stack?.status,
    outputs: outputs.shown,
    values: new Map([...outputs.values].filter(([name]) => effectOn(name).isKept)),
    exports: new Map(
      stack?.outputs.flatMap(({ ExportName, OutputKey = "" }) =>
        ExportName ? [[ExportName, effectOn(OutputKey).losesExport]] : [],
      ),
    ),
  };
}
