import { writeFiles } from "../../documents/write-file.js";
import type { Connection } from "../../stacks/aws/connection.js";
import { unlessStopped } from "../../stacks/aws/pause.js";
import { deployStack, type Manners } from "../../stacks/deploy.js";
import type { Deployed } from "../../stacks/outcome.js";
import { hasDeferreds, noopIn, noteNoop, type Prepared, withDescendants } from "../../stacks/prepared.js";
import { Secrets } from "../../stacks/secrets.js";
import { prepareSubmission } from "../../stacks/submission.js";
import { requireEnvironment, resolveTarget, type Target, type TargetFlags } from "../../stacks/target.js";
import { Validator } from "../../stacks/validation/validator.js";
import { Generator } from "../../templates/generate.js";
import { checkDestinations } from "../destinations.js";
import type { Invocation } from "../invocation.js";
import { readPairs } from "../pairs.js";
import { maskOutput, printDiagnostics, printResult, printStatus } from "../print.js";
import { formatTable } from "../table.js";
import { generateSettings, type TemplateOptions } from "../template-options.js";
import { warnIfListed } from "./listed.js";
import { ConsoleOperator } from "./operator.js";
import { printPlan } from "./plan-text.js";

export interface DeployOptions extends TemplateOptions, TargetFlags {
  tag?: string[];
  saveTemplate?: string;
  validate?: boolean;
  yes?: boolean;
}

interface Command {
  readonly needsEnvironment: boolean;
  manners(context: { target: Target; prepared: Prepared; operator: ConsoleOperator }): Manners;
}

interface Outcome extends Deployed {
  readonly prepared: Prepared;
  /** Whether a template's `noop` turned the deployment into a plan. */
  readonly isNoop: boolean;
}

/** What `plan`, `apply` and `upsert` share: from flags to a deployment. */
export function runDeployment(file: string, invocation: Invocation<DeployOptions>, command: Command): Promise<Outcome> {
  const generator = new Generator(generateSettings(invocation.options), invocation.workspace, invocation.report);
  return deploy(file, generator, invocation, command).finally(() => generator.close());
}

async function deploy(
  file: string,
  generator: Generator,
  { options, workspace, report }: Invocation<DeployOptions>,
  command: Command,
): Promise<Outcome> {
  const { directory, variables } = workspace;
  const { manifest } = await generator.stackSettings(file);
  const target = resolveTarget(file, { ...options, tags: readPairs("--tag", options.tag) }, manifest);
  if (command.needsEnvironment) requireEnvironment(options, manifest);
  warnIfListed(file, manifest, report);
  const secrets = new Secrets();
  maskOutput(secrets.mask);
  const validator = options.validate ? new Validator() : undefined;
  const operator = new ConsoleOperator(options.yes);
  let validation = Promise.resolve();
  try {
    let connecting: Promise<Connection> | undefined;
    const connect = (): Promise<Connection> => {
      connecting ??= import("../../stacks/aws/connection.js").then((loaded) =>
        loaded.Connection.open(target, variables, operator),
      );
      return connecting;
    };
    const submission = await unlessStopped(
      prepareSubmission(file, { generator, secrets, target, connect }, report),
      operator.signal,
    );
    const { prepared, body } = submission;
    // A Deferred may be a plugin's function.
    if (!hasDeferreds(prepared)) await generator.close();
    generator.warnOfUnusedParameters(
      withDescendants(prepared).map(({ generated }) => generated),
      report,
    );
    if (options.saveTemplate !== undefined) {
      const templates = withDescendants(prepared).map(({ generated }) => generated.file);
      checkDestinations([{ from: file, file: options.saveTemplate }], templates, options);
      writeFiles(directory, [[options.saveTemplate, body]]);
    }
    if (validator !== undefined) validation = validator.require(prepared, report);
    validation.catch(() => {});
    const wanted = command.manners({ target, prepared, operator });
    const noop = noopIn(prepared);
    noteNoop(prepared, report);
    const manners = noop === undefined ? wanted : { keepsParameters: wanted.keepsParameters };
    const deployed = await deployStack(
      await connect(),
      { submission, workspace, secrets, validation },
      manners,
      report,
    );
    return { ...deployed, prepared, isNoop: noop !== undefined };
  } catch (error) {
    // A fault in the template is the more useful news, whatever else went wrong.
    if (!operator.signal.aborted) await validation;
    throw error;
  } finally {
    operator.close();
    await validator?.close();
  }
}

/** Warnings belong before a question, not after the deployment. */
export function flushWarnings({ options, report }: Invocation): void {
  printDiagnostics(report.take(), options.verbose === true);
}

export function printOutcome({ plan, status, outputs, isNoop }: Outcome, { options }: Invocation): void {
  if (isNoop) printPlan(plan, options.verbose === true);
  else if (plan.action !== "none") printStatus(`${plan.stack} is ${status}.`);
  if (!isNoop && Object.keys(outputs).length > 0)
    printResult(["", "Outputs:", ...formatTable(Object.entries(outputs), "  ")].join("\n"));
}
