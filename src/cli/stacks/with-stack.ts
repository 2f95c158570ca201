import { Report } from "../../diagnostics/report.js";
import { survey } from "../../documents/survey.js";
import type { Manifest } from "../../host/manifest/read.js";
import { findManifest } from "../../host/project.js";
import { Connection } from "../../stacks/aws/connection.js";
import { Secrets } from "../../stacks/secrets.js";
import { resolveTarget, type TargetFlags } from "../../stacks/target.js";
import type { Subject } from "../../templates/facts.js";
import type { StackSettings } from "../../templates/generate.js";
import { valuesOf } from "../../templates/parameters.js";
import type { Invocation } from "../invocation.js";
import { readPairs } from "../pairs.js";
import { maskSecrets } from "../print.js";
import { generateSettings } from "../template-options.js";
import { ConsoleOperator } from "./operator.js";
import { findSubject } from "./subject.js";

type Options = TargetFlags & { param?: string[] };

/** For a command about a deployed stack. Its key in the manifest, or its template's path, only names it: no template is opened. */
export async function withStack(
  invocation: Invocation<Options>,
  { operator = new ConsoleOperator(), changesStack = false },
  work: (aws: Connection, secrets: Secrets) => Promise<void>,
): Promise<void> {
  const { options, workspace, report } = invocation;
  try {
    const written = findManifest(workspace, report);
    let settling: Promise<Manifest | undefined> | undefined;
    const settle = async (subject: Subject | undefined): Promise<Manifest | undefined> => {
      settling ??= written?.withCalls && settingsOf(subject, false, invocation).then(({ manifest }) => manifest);
      return settling ?? written;
    };
    const subject = await findSubject(invocation, {
      manifest: written,
      settle,
      needsEnvironment: changesStack ? "always" : "never",
    });
    const target = resolveTarget(subject, options, await settle(subject));
    // A secret that the manifest computes can be masked only if it is known. Without it, more is withheld.
    const hasCalls =
      written?.withCalls !== undefined || (typeof subject === "object" && survey(subject.parameters.early).expression);
    const quiet = { ...invocation, report: new Report() };
    const computed = hasCalls ? await quiet.report.attempt(() => settingsOf(subject, true, quiet)) : undefined;
    const parameters = new Map([
      ...target.parameters,
      ...valuesOf(computed?.parameters ?? new Map()),
      ...readPairs("--param", options.param),
    ]);
    const secrets = new Secrets();
    maskSecrets(secrets);
    await work(await Connection.open({ ...target, parameters }, workspace, operator), secrets);
  } finally {
    operator.close();
  }
}

async function settingsOf(
  subject: Subject | undefined,
  needsParameters: boolean,
  { options, workspace, report }: Invocation<Options>,
): Promise<StackSettings> {
  const { Generator } = await import("../../templates/generate.js");
  const generator = new Generator(generateSettings(options), workspace, report);
  return generator.stackSettings(subject, needsParameters).finally(() => generator.close());
}
