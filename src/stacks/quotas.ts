import type { Report } from "../diagnostics/report.js";
import { writeCompactJson } from "../documents/write-json.js";
import { type PreparedTemplate, withDescendants } from "./prepared.js";

/** CloudFormation's size limits, in bytes. The validator checks the other quotas, such as the number of resources. */
export const QUOTAS = { inlineTemplate: 51_200, template: 1_000_000, parameterValue: 4_096 } as const;

export function checkTemplateSizes(prepared: PreparedTemplate, report: Report): void {
  for (const { template, generated } of withDescendants(prepared)) {
    const size = Buffer.byteLength(writeCompactJson(template));
    if (size <= QUOTAS.template) continue;
    const [actual, limit] = [size, QUOTAS.template].map((bytes) => bytes.toLocaleString("en"));
    const message = `The template is ${actual} bytes as JSON, past CloudFormation's limit of ${limit}.`;
    report.error("quota", message, { file: generated.file, hint: "Split it into several stacks, or nested ones." });
  }
}
