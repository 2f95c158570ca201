import { counted } from "../../diagnostics/counted.js";
import { isStack, type PlaybookEntry } from "../../host/manifest/entries.js";
import { outlineProject } from "../../project/outline.js";
import { checkPlaybook } from "../../project/plan-playbooks.js";
import type { Secrets } from "../../stacks/secrets.js";
import { validateTemplate } from "../../stacks/validation/validate.js";
import type { Validator } from "../../stacks/validation/validator.js";
import type { Invocation } from "../invocation.js";
import { projectPlaybooks } from "./playbooks.js";
import { type ProjectOptions, withProject } from "./with-project.js";

/** Checks every template, playbook and link between them, offline. Says what it checked. */
export function validateProject(
  invocation: Invocation<ProjectOptions>,
  checking: { secrets: Secrets; validator: Validator },
): Promise<string> {
  const { report } = invocation;
  return withProject(invocation, async (generator, selection) => {
    await report.attempt(() =>
      outlineProject(
        generator,
        selection,
        async (entry, own) => ({
          ...(await validateTemplate(entry, { ...checking, generator }, own)),
          kept: undefined,
        }),
        report,
      ),
    );
    const entries = [...selection.chosen].filter((entry): entry is PlaybookEntry => !isStack(entry));
    const playbooks = projectPlaybooks(invocation, generator);
    await report.gather(entries, (entry, own) => checkPlaybook(entry, { generator, playbooks }, own));
    return `${counted(selection.chosen.size - entries.length, "stack")} and ${counted(entries.length, "playbook")}`;
  });
}
