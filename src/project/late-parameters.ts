import type { Report } from "../diagnostics/report.js";
import type { StackEntry } from "../host/manifest/entries.js";
import type { PreparedTemplate } from "../stacks/prepared.js";
import type { Secrets } from "../stacks/secrets.js";
import { entryParameters } from "../templates/entry-parameters.js";
import type { Generator } from "../templates/generate.js";
import { lateNames, type SuppliedParameter, type SuppliedParameters } from "../templates/parameters.js";
import type { Outputs } from "./outputs.js";

/** The values of the parameters that are made from other stacks' outputs, where those outputs are known by now. */
export async function lateParameters(
  entry: StackEntry,
  { generated, parameters, template }: PreparedTemplate,
  outputs: Outputs,
  { generator: { workspace, plugins }, secrets }: { generator: Generator; secrets: Secrets },
  report: Report,
): Promise<SuppliedParameters> {
  const waiting = lateNames(parameters);
  const { known } = await outputs.fill(entry.parameters, (name) => waiting.has(name));
  const functionContext = { workspace, plugins, facts: generated.facts };
  const { value: values } = await entryParameters(known, () => true, functionContext, report);
  const secret = [...values].filter(([, value]) => typeof value !== "string");
  for (const [, value] of secret) secrets.add(value);
  secrets.learn(template, (name) => [values.get(name)]);
  if (secret.length > 0) {
    const { checkSecretParameters } = await import("../templates/calls/secret-parameters.js");
    checkSecretParameters(
      generated,
      secret.map(([name]) => name),
      [],
      report,
    );
    report.throwIfFailed();
  }
  return new Map(
    Array.from(values, ([name, value]) => [name, { ...(parameters.get(name) as SuppliedParameter), value }]),
  );
}
