import type { Report } from "../../diagnostics/report.js";
import type { Value } from "../../documents/value.js";
import type { Workspace } from "../../host/project.js";
import { Controller } from "../controller.js";
import { Journal } from "../journal.js";
import { Resolver } from "./resolver.js";

/** `value` with each Deferred in it resolved on the controller. */
export async function resolveHere(value: Value, workspace: Workspace, report: Report): Promise<Value> {
  const journal = new Journal();
  return new Resolver(new Controller(workspace), journal)
    .resolve(value)
    .finally(() => report.add(journal.takeDiagnostics()));
}
