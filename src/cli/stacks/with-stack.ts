import { findManifest } from "../../host/project.js";
import { Connection } from "../../stacks/aws/connection.js";
import { Secrets } from "../../stacks/secrets.js";
import { resolveTarget, type TargetFlags } from "../../stacks/target.js";
import type { Invocation } from "../invocation.js";
import { maskOutput } from "../print.js";
import { generateSettings } from "../template-options.js";
import { stackCalled } from "./listed.js";
import { ConsoleOperator } from "./operator.js";

/** For a command about a deployed stack. Its key in the manifest, or its template's path, only names it: no template is opened. */
export async function withStack(
  { args: [file], options, workspace, report }: Invocation<TargetFlags>,
  work: (aws: Connection, secrets: Secrets) => Promise<void>,
  operator = new ConsoleOperator(),
): Promise<void> {
  try {
    let manifest = findManifest(workspace, report);
    const subject = stackCalled(file, manifest, report);
    if (manifest?.withCalls !== undefined) {
      const generator = new (await import("../../templates/generate.js")).Generator(
        generateSettings(options),
        workspace,
        report,
      );
      ({ manifest } = await generator.stackSettings(subject, false).finally(() => generator.close()));
    }
    const target = resolveTarget(subject, options, manifest);
    const secrets = new Secrets();
    maskOutput(secrets.mask);
    await work(await Connection.open(target, workspace.variables, operator), secrets);
  } finally {
    operator.close();
  }
}
