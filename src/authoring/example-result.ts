import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { Report } from "../diagnostics/report.js";

export interface ExampleResult {
  readonly name: string;
  readonly status: "passed" | "failed" | "updated";
  /** From the expected output to the actual. */
  readonly diff?: string;
  readonly diagnostics: readonly Diagnostic[];
}

export type ExampleComparison = Partial<Pick<ExampleResult, "status" | "diff">>;

export async function runExample(
  name: string,
  check: (report: Report) => Promise<ExampleComparison>,
): Promise<ExampleResult> {
  const report = new Report();
  const verdict = await report.attempt(() => check(report));
  return {
    name,
    status: report.failed ? "failed" : "passed",
    ...verdict,
    diagnostics: report.diagnostics.map(withFlagHint),
  };
}

/** Examples are expanded without a manifest, so `kombustion add` would not help. */
function withFlagHint(diagnostic: Diagnostic): Diagnostic {
  const hint = diagnostic.hint
    ?.replace(/^Run kombustion add (?=kombustion:)/, "Pass --load-plugin ")
    .replace(/^Add its plugin with kombustion add\./, "Pass its plugin with --load-plugin.");
  return hint === undefined ? diagnostic : { ...diagnostic, hint };
}
