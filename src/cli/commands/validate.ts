import { counted } from "../../diagnostics/counted.js";
import { withDescendants } from "../../stacks/prepared.js";
import { Secrets } from "../../stacks/secrets.js";
import { validateTemplate } from "../../stacks/validation/validate.js";
import { Validator } from "../../stacks/validation/validator.js";
import { Generator } from "../../templates/generate.js";
import { parameterUse } from "../../templates/parameters.js";
import type { Invocation } from "../invocation.js";
import { isPlaybookFile } from "../playbooks/choose.js";
import type { PlaybookOptions } from "../playbooks/options.js";
import { maskSecrets, printJson, printStatus } from "../print.js";
import { withKeysAsOnly } from "../project/keys.js";
import { generateSettings, type TemplateOptions } from "../template-options.js";

type Options = TemplateOptions & PlaybookOptions;

interface Checking {
  readonly secrets: Secrets;
  readonly validator: Validator;
}

export async function run(given: Invocation<Options>): Promise<void> {
  const invocation = await withKeysAsOnly(given);
  const { args, options, report } = invocation;
  const checking = { secrets: new Secrets(), validator: new Validator() };
  maskSecrets(checking.secrets);
  const check = args.length > 0 ? validateFiles : (await import("../project/validate-project.js")).validateProject;
  const checked = await report.attempt(() => check(invocation, checking)).finally(() => checking.validator.close());
  if (options.json)
    printJson({ valid: !report.failed, diagnostics: report.take().filter(({ severity }) => severity !== "note") });
  else if (!report.failed) printStatus(`No errors in ${checked}.`);
}

async function validateFiles(invocation: Invocation<Options>, checking: Checking): Promise<string> {
  const { args, workspace, report } = invocation;
  const [templates, playbooks]: [string[], string[]] = [[], []];
  for (const file of new Set(args))
    await report.attempt(() => (isPlaybookFile(workspace.directory, file) ? playbooks : templates).push(file));
  if (templates.length > 0) await report.attempt(() => validateTemplates(templates, invocation, checking));
  if (playbooks.length > 0) await (await import("../playbooks/validate.js")).validatePlaybooks(playbooks, invocation);
  const kinds = Object.entries({ template: templates.length, playbook: playbooks.length });
  return kinds.flatMap(([kind, count]) => (count > 0 ? counted(count, kind) : [])).join(" and ");
}

async function validateTemplates(
  files: readonly string[],
  { options, workspace, report }: Invocation<TemplateOptions>,
  checking: Checking,
): Promise<void> {
  const generator = new Generator(generateSettings(options), workspace, report);
  const prepared = await report
    .gather(files, (file, own) => validateTemplate(file, { ...checking, generator }, own))
    .finally(() => generator.close());
  const uses = prepared.map((one) => parameterUse(withDescendants(one).map(({ generated }) => generated)));
  if (prepared.length === files.length) await generator.checkSuppliedNames(uses, report);
}
