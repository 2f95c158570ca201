import { statSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../diagnostics/diagnostic.js";
import { nearest } from "../diagnostics/suggest.js";
import { isStack } from "../host/manifest/entries.js";
import { selectEntries } from "../project/selection.js";
import { Secrets } from "../stacks/secrets.js";
import type { Subject } from "../templates/facts.js";
import { type GeneratedTemplate, Generator } from "../templates/generate.js";
import type { Invocation } from "./invocation.js";
import { maskOutput } from "./print.js";
import { generateSettings, type TemplateOptions } from "./template-options.js";

/** Expands the template that a path or a stack's key names. Its secrets are masked in all that is printed afterwards. */
export async function generateNamed(
  name: string,
  { options, workspace, report }: Invocation<TemplateOptions>,
): Promise<{ generated: GeneratedTemplate; mask: (text: string) => string }> {
  const secrets = new Secrets();
  maskOutput(secrets.mask);
  const generator = new Generator(generateSettings(options), workspace, report);
  try {
    const [generated] = (await generator.generate([subjectNamed(name, generator)], report)) as [GeneratedTemplate];
    generator.warnOfUnusedParameters([generated], report);
    learnSecrets(secrets, generated);
    return { generated, mask: secrets.mask };
  } finally {
    await generator.close();
  }
}

export function learnSecrets(secrets: Secrets, { template, parameters }: GeneratedTemplate): void {
  secrets.learn(template, (name) => [parameters.get(name)?.value]);
  for (const { value } of parameters.values()) if (typeof value !== "string") secrets.add(value);
}

function subjectNamed(name: string, { manifest, workspace, settings }: Generator): Subject {
  if (manifest === undefined || isReadable(resolve(workspace.directory, name))) return name;
  const entry = manifest.entries.get(name);
  if (entry === undefined) {
    const stacks = [...manifest.entries.values()].filter(isStack).map(({ key }) => key);
    const meant = nearest(name, stacks);
    if (meant === undefined) return name;
    throw failure("unknown-entry", `${name} is neither a file nor among Stacks.`, { hint: `Did you mean ${meant}?` });
  }
  if (!isStack(entry)) {
    throw failure("not-a-template", `${name} is a playbook, so it has no resources.`, {
      ...entry.place,
      hint: "Name a template, or one of the manifest's Stacks.",
    });
  }
  if (selectEntries(manifest, { environment: settings.environment }).present.has(name)) return entry;
  throw failure("unknown-entry", `The stack ${name} is not part of ${settings.environment}.`, {
    ...entry.place,
    hint: "Choose one of its Environments.",
  });
}

/** A stack often has a folder of its own name, which is no template. */
function isReadable(path: string): boolean {
  try {
    return !statSync(path).isDirectory();
  } catch {
    return false;
  }
}
