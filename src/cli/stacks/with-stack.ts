import { findManifest } from "../../host/project.js";
import { Connection } from "../../stacks/aws/connection.js";
import { Secrets } from "../../stacks/secrets.js";
import { resolveTarget, type TargetFlags } from "../../stacks/target.js";
import type { Invocation } from "../invocation.js";
import { maskOutput } from "../print.js";
import { generateSettings } from "../template-options.js";
import { ConsoleOperator } from "./operator.js";

/** For a command about a deployed stack. The template's path only names the stack, and is not opened. */
export async function withStack(
  { args: [file], options, workspace, report }: Invocation<TargetFlags>,
  work: (aws: Connection, secrets: Secrets) => Promise<void>,
  operator = new ConsoleOperator(),
): Promise<void> {
  try {
    let manifest = findManifest(workspace, report);
    if (manifest?.withCalls !== undefined) {
      const generator = new (await import("../../templates/generate.js")).Generator(
        generateSettings(options),
        workspace,
        report,
      );
      ({ manifest } = await generator.stackSettings(file, false).finally(() => generator.close()));
    }
    const target = resolveTarget(file, options, manifest);
    const secrets = new Secrets();
    maskOutput(secrets.mask);
    await work(await Connection.open(target, workspace.variables, operator), secrets);
  } finally {
    operator.close();
  }
}
