import { readStackTarget, requirePresent } from "../project/targets.js";
import { Secrets } from "../stacks/secrets.js";
import type { TemplateSubject } from "../templates/facts.js";
import type { GeneratedTemplate, Generator } from "../templates/generate.js";
import { parameterUse } from "../templates/parameters.js";
import { openGenerator } from "./generator.js";
import type { OfflineTemplateOptions } from "./options.js";
import type { Run } from "./run.js";

/** Expands the template that a path or a stack's key names, and adds its secrets to the run's mask. */
export async function generateTarget(
  run: Run,
  target: string,
  options: OfflineTemplateOptions,
): Promise<GeneratedTemplate> {
  const { report } = run;
  const secrets = run.mask.addSecrets(new Secrets());
  const generator = openGenerator(run, options);
  const [generated] = (await generator.generate([subjectNamed(target, generator)], report)) as [GeneratedTemplate];
  learnSecrets(secrets, generated);
  await generator.checkSuppliedNames([parameterUse([generated])], report, true);
  return generated;
}

export function learnSecrets(secrets: Secrets, { template, parameters }: GeneratedTemplate): void {
  secrets.learn(template, (name) => [parameters.get(name)?.value]);
  for (const { value } of parameters.values()) if (typeof value !== "string") secrets.add(value);
}

function subjectNamed(name: string, { manifest, workspace, settings }: Generator): TemplateSubject {
  const subject = readStackTarget(name, manifest, workspace.directory);
  if (typeof subject === "object") requirePresent(subject, settings.environment);
  return subject;
}
