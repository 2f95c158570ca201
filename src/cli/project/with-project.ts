import { failure } from "../../diagnostics/diagnostic.js";
import type { Manifest } from "../../host/manifest/read.js";
import { type Selection, type SelectionFlags, selectEntries, warnOfSharedStacks } from "../../project/selection.js";
import { Generator } from "../../templates/generate.js";
import type { Invocation } from "../invocation.js";
import { generateSettings, type TemplateOptions } from "../template-options.js";

export type ProjectOptions = TemplateOptions & SelectionFlags;

const FOR_ONE_FILE = new Map([
  ["--stack-name", "Give the stack a StackName in the manifest."],
  ["--save-template", "kombustion generate --format json writes each template."],
  ["--observed", "Name the template that it is for."],
  ["--inventory", "Give the playbook an Inventory in the manifest."],
  ["--retain", "Delete that stack by itself, as in kombustion delete app --retain Uploads."],
]);

/** For a command that covers the manifest's stacks and playbooks. They all share one pool of sandboxes. */
export async function withProject<T>(
  { options, workspace, report, givenFlags }: Invocation<ProjectOptions>,
  work: (generator: Generator, selection: Selection) => Promise<T>,
): Promise<T> {
  const generator = new Generator(generateSettings(options), workspace, report);
  try {
    const selection = selectEntries(generator.manifest, options);
    for (const { name } of givenFlags.filter((flag) => FOR_ONE_FILE.has(flag.name)))
      throw failure("bad-flag", `${name} is for one file, and none was given.`, { hint: FOR_ONE_FILE.get(name) });
    warnOfSharedStacks(selection, generator.manifest as Manifest, report);
    return await work(generator, selection);
  } finally {
    await generator.close();
  }
}
