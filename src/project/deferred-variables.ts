import type { Report } from "../diagnostics/report.js";
import { Deferred, isContainer, type Mapping, type Value } from "../documents/value.js";
import { Controller } from "../functions/controller.js";
import { originOf } from "../functions/deferred/origins.js";
import { DeferredResolver } from "../functions/deferred/resolver.js";
import { Journal } from "../functions/journal.js";
import type { Workspace } from "../host/project.js";
import { describeDeferred, emptySecret, findEmpty, isOptional } from "../stacks/empty-secrets.js";

/** A playbook's `Vars`, with each Deferred resolved on the controller. One that gives empty text is an error. */
export async function resolveVariables(
  variables: Mapping,
  workspace: Workspace,
  allowedEmpty: readonly string[],
  report: Report,
): Promise<Mapping> {
  const journal = new Journal();
  const resolver = new DeferredResolver(new Controller(workspace), journal);
  const resolved = await resolver.resolve(variables).finally(() => report.add(journal.takeDiagnostics()));
  for (const [name, value] of variables) {
    for (const deferred of allowedEmpty.includes(name) ? [] : outermost(value)) {
      const empty = isOptional(deferred) ? undefined : await findEmpty(deferred, resolver);
      if (empty === undefined) continue;
      const message = `${describeDeferred(empty)} gave empty text for ${name}.`;
      report.add([emptySecret(name, message, originOf(deferred).frame.place())]);
    }
  }
  return resolved as Mapping;
}

function outermost(value: Value): Deferred<Value>[] {
  return isContainer(value) ? [...value.values()].flatMap(outermost) : value instanceof Deferred ? [value] : [];
}
