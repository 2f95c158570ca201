import { childMapping } from "../../documents/value.js";
import { writeFiles } from "../../documents/write-file.js";
import { requirePresent } from "../../project/targets.js";
import type { Connection } from "../../stacks/aws/connection.js";
import { unlessStopped } from "../../stacks/aws/pause.js";
import { type DeployOptions, deployStack } from "../../stacks/deploy.js";
import type { Deployed } from "../../stacks/outcome.js";
import { type AllowedToDestroy, guardFor } from "../../stacks/plan/guard.js";
import { hasDeferreds, noopIn, noteNoop, type Prepared, withDescendants } from "../../stacks/prepared.js";
import { Secrets } from "../../stacks/secrets.js";
import { prepareSubmission } from "../../stacks/submission.js";
import { resolveTarget, type Target, type TargetFlags } from "../../stacks/target.js";
import { type Inputs, offlineInputs } from "../../stacks/validation/inputs.js";
import { Validator } from "../../stacks/validation/validator.js";
import type { Subject } from "../../templates/facts.js";
import { Generator } from "../../templates/generate.js";
import { parameterUse } from "../../templates/parameters.js";
import { checkDestinations } from "../destinations.js";
import type { Invocation } from "../invocation.js";
import { readPairs } from "../pairs.js";
import { maskSecrets, printDiagnostics, printPrepared, printStatus, withoutControls } from "../print.js";
import { formatTable } from "../table.js";
import { generateSettings, type TemplateOptions } from "../template-options.js";
import { ConsoleOperator } from "./operator.js";
import { printPlan } from "./plan-text.js";
import { findSubject } from "./subject.js";

export interface DeploymentFlags extends TemplateOptions, TargetFlags {
  tag?: string[];
  saveTemplate?: string;
  validate?: boolean;
  yes?: boolean;
  keepParameters?: boolean;
  allowEmpty?: string[];
}

interface Command {
  readonly name: "plan" | "apply" | "upsert";
  readonly allowed: AllowedToDestroy;
  options(context: { target: Target; prepared: Prepared; operator: ConsoleOperator }): Partial<DeployOptions>;
}

interface Outcome extends Deployed {
  readonly prepared: Prepared;
  /** Whether a template's `noop` turned the deployment into a plan. */
  readonly isNoop: boolean;
}

/** What `plan`, `apply` and `upsert` share: from flags to a deployment. */
export function runDeployment(invocation: Invocation<DeploymentFlags>, command: Command): Promise<Outcome> {
  const generator = new Generator(generateSettings(invocation.options), invocation.workspace, invocation.report);
  return deploy(generator, invocation, command).finally(() => generator.close());
}

async function deploy(
  generator: Generator,
  invocation: Invocation<DeploymentFlags>,
  command: Command,
): Promise<Outcome> {
  const { options, workspace, report } = invocation;
  const subject = (await findSubject(invocation, {
    manifest: generator.manifest,
    settle: async (named) => (await generator.stackSettings(named, false)).manifest,
    needsEnvironment: command.name === "upsert" ? "if-named" : "always",
  })) as Subject;
  const entry = typeof subject === "object" ? subject : undefined;
  if (entry !== undefined) requirePresent(entry, options.environment);
  const { manifest } = await generator.stackSettings(subject);
  const target = resolveTarget(subject, { ...options, tags: readPairs("--tag", options.tag) }, manifest);
  const secrets = new Secrets();
  maskSecrets(secrets);
  const validator = options.validate ? new Validator() : undefined;
  const operator = new ConsoleOperator(options.yes);
  let validation: Promise<void> | undefined;
  let validate: ((inputs?: Inputs) => Promise<void>) | undefined;
  try {
    let connecting: Promise<Connection> | undefined;
    const connect = (): Promise<Connection> => {
      connecting ??= import("../../stacks/aws/connection.js").then((loaded) =>
        loaded.Connection.open(target, workspace, operator),
      );
      return connecting;
    };
    const submission = await unlessStopped(
      prepareSubmission(subject, { generator, secrets, target, connect }, report),
      operator.signal,
    );
    const { prepared, body } = submission;
    const templates = withDescendants(prepared).map(({ generated }) => generated);
    for (const { file } of templates) secrets.spare(file);
    await generator.checkSuppliedNames([parameterUse(templates)], report);
    const late =
      entry &&
      (await (
        await import("../../project/lone-entry.js")
      ).prepareEntry(
        entry,
        prepared,
        { generator, secrets, operator, flags: options, isOnlyPlanning: command.name === "plan" },
        report,
      ));
    // A Deferred may be a plugin's function.
    if (late === undefined && !hasDeferreds(prepared)) await generator.close();
    if (options.saveTemplate !== undefined) {
      const files = templates.map(({ file }) => file);
      checkDestinations([{ from: prepared.generated.file, file: options.saveTemplate }], files, options);
      writeFiles(workspace.directory, [[options.saveTemplate, body]]);
    }
    validate = (inputs) => {
      validation ??= validator?.require(prepared, report, inputs ?? unknownInputs(prepared)) ?? Promise.resolve();
      return validation;
    };
    const isNoop = noopIn(prepared) !== undefined;
    noteNoop(prepared, report);
    const deployOptions: DeployOptions = {
      keeps: options.keepParameters ? "all" : entry === undefined && command.name !== "upsert" ? "overrides" : "none",
      allowedEmpty: options.allowEmpty ?? [],
      guard: {
        allowed: entry ? guardFor(entry.key, command.allowed).allowed : command.allowed,
        command: command.name === "upsert" ? "upsert" : "apply",
      },
      ...(isNoop ? {} : command.options({ target, prepared, operator })),
    };
    const deployed = await deployStack(
      await connect(),
      { submission, late, workspace, secrets, validate },
      deployOptions,
      report,
    );
    return { ...deployed, prepared, isNoop };
  } catch (error) {
    // A fault in the template is the more useful news, whatever else went wrong.
    if (!operator.signal.aborted) await validate?.();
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
    printPrepared(withoutControls(["", "Outputs:", ...formatTable(Object.entries(outputs), "  ")].join("\n")));
}

/** Before the stack has been looked at, a parameter that is not supplied may have any value. */
function unknownInputs(prepared: Prepared): Inputs {
  const { parameters, region } = offlineInputs(prepared);
  const declared = [...childMapping(prepared.template, "Parameters").keys()];
  return { region, parameters: new Map(declared.map((name) => [name, parameters.get(name)])) };
}
