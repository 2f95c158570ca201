import type { Report } from "../diagnostics/report.js";
import { MASK } from "../documents/secret-mask.js";
import type { Connection } from "./aws/connection.js";
import { backoff } from "./aws/pause.js";
import { requireStack, studyDeployed } from "./deployed.js";
import { type Secrets, usesSecret } from "./secrets.js";

export interface Drift {
  readonly logicalId: string;
  readonly type: string;
  readonly physicalId: string | undefined;
  readonly status: "modified" | "deleted";
  readonly properties: { path: string; expected: string | undefined; actual: string | undefined }[];
}

const LONGEST_PAUSE = 3_000;

/** The resources that were changed outside CloudFormation. A check that was only partly done is an error in `report`. */
export async function detectDrift(aws: Connection, secrets: Secrets, report: Report): Promise<Drift[]> {
  const stack = await requireStack(aws);
  const template = await studyDeployed(aws, stack, secrets);
  const { StackDriftDetectionId } = await aws.call("detectStackDrift", { StackName: stack.id });
  for (const pause = backoff(aws.operator.signal, LONGEST_PAUSE); ; await pause()) {
    const { DetectionStatus, DetectionStatusReason } = await aws.call("describeStackDriftDetectionStatus", {
      StackDriftDetectionId,
    });
    if (DetectionStatus === "DETECTION_IN_PROGRESS") continue;
    if (DetectionStatus === "DETECTION_FAILED") {
      const hint = "Reading each resource needs its own service's permissions.";
      report.error("drift", `Not every resource could be checked: ${DetectionStatusReason}`, { hint });
    }
    break;
  }
  const drifts: Drift[] = [];
  const input = { StackName: stack.id, StackResourceDriftStatusFilters: ["MODIFIED" as const, "DELETED" as const] };
  for await (const { StackResourceDrifts = [] } of aws.pages("describeStackResourceDrifts", input)) {
    for (const {
      LogicalResourceId = "",
      ResourceType = "",
      StackResourceDriftStatus: status,
      ...drift
    } of StackResourceDrifts) {
      if (status !== "MODIFIED" && status !== "DELETED") continue;
      const properties = (drift.PropertyDifferences ?? []).map(({ PropertyPath = "", ExpectedValue, ActualValue }) => {
        const parts = PropertyPath.split("/").slice(1);
        const isSecret = usesSecret(template, ["Resources", LogicalResourceId, "Properties", ...parts]);
        return {
          path: parts.join("."),
          expected: isSecret ? MASK : ExpectedValue,
          actual: isSecret ? MASK : ActualValue,
        };
      });
      const facts = { logicalId: LogicalResourceId, type: ResourceType, physicalId: drift.PhysicalResourceId };
      drifts.push({ ...facts, status: status === "DELETED" ? "deleted" : "modified", properties });
    }
  }
  return drifts;
}
