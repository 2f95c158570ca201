import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { Connection } from "./aws/connection.js";
import { AwsFailure } from "./aws/requests.js";
import type { EventSecrets } from "./event-secrets.js";
import { describeResource, type PreparedTemplate } from "./prepared.js";

/**
 * Whether a failure came from CloudFormation's early validation. Such a reason names the check and gives no details.
 */
export const namesEarlyValidation = (reason: string): boolean => /EarlyValidation|^Validation failed/im.test(reason);

/** The findings of CloudFormation's early validation. Some are only warnings, such as that a bucket is not empty. */
export async function earlyValidationFindings(
  aws: Connection,
  subject: { StackName: string; ChangeSetName?: string },
  eventSecrets: EventSecrets,
  prepared: PreparedTemplate | undefined,
): Promise<Diagnostic[]> {
  const findings: Diagnostic[] = [];
  let operation: string | undefined;
  try {
    for await (const { OperationEvents = [] } of aws.pages("describeEvents", subject, { isOptional: true })) {
      for (const event of OperationEvents) {
        // A stack's events include earlier operations, so reading stops at the end of the latest one.
        operation ??= event.OperationId;
        if (subject.ChangeSetName === undefined && event.OperationId !== operation) return findings;
        const { LogicalResourceId: id = "", ValidationPath = "", ValidationStatusReason } = event;
        if (ValidationStatusReason === undefined) continue;
        const inside = ValidationPath.split("/").slice(ValidationPath.startsWith("/Resources/") ? 3 : 1);
        const { place, madeBy } = describeResource(prepared, [id], inside);
        findings.push({
          severity: event.ValidationFailureMode === "WARN" ? "warning" : "error",
          code: "early-validation",
          message: `${id} (${event.ResourceType}${madeBy}): ${await eventSecrets.screenReason(ValidationStatusReason, id)}`,
          ...place,
        });
      }
    }
  } catch (error) {
    if (!(error instanceof AwsFailure)) throw error;
    const hint = "Early validation's findings need the permission cloudformation:DescribeEvents.";
    findings.push(...error.asOptionalFailure(hint));
  }
  return findings;
}
