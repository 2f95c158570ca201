import type { Place } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { nearMiss, suggest } from "../../diagnostics/suggest.js";
import type { Inventory } from "../inventory/inventory.js";
import { SSH_NAMES } from "../inventory/ssh-variables.js";
import type { Play, Task } from "../language/model.js";
import { assignmentsOf } from "../variables/definitions.js";
import type { Layer } from "../variables/layer.js";

const ANSIBLE_NAMES = Object.entries({
  ansible_host: "jet_ssh_hostname",
  ansible_port: "jet_ssh_port",
  ansible_user: "jet_ssh_user",
});

/** The variables that a play and its roles define. */
export function variablesOf({ defaults, vars, steps }: Play): Layer[] {
  return [...new Set([defaults, ...vars, ...steps.flatMap(({ use }) => (use ? [use.role.defaults, use.vars] : []))])];
}

export const namesSetBy = (task: Task): string[] => assignmentsOf(task)?.map(([name]) => name) ?? [];

/** Refuses a `jet_ssh_` variable that would be ignored, because its host would then be reached at the wrong address. */
export function checkSshNames(
  plays: readonly Play[],
  inventory: Inventory,
  extraVariables: readonly Layer[],
  report: Report,
): void {
  if (inventory.isLocal) return;
  const checked = new Set(SSH_NAMES);
  const checkSpelling = (name: string, origin: () => string, place?: Place): void => {
    if (checked.has(name)) return;
    checked.add(name);
    const meant = /^.?j/i.test(name) ? nearMiss(name, SSH_NAMES) : undefined;
    if (meant === undefined && !/^jet[-_]?ssh[-_]/i.test(name)) return;
    report.error("bad-variables", `${name} (${origin()}) is not one of the variables that say how to reach a host.`, {
      ...place,
      hint: name === "jet_ssh_host" ? "Did you mean jet_ssh_hostname?" : suggest(meant ?? name, SSH_NAMES),
    });
  };
  for (const layer of [...inventory.allLayers(), ...extraVariables, ...plays.flatMap(variablesOf)])
    for (const [name, { origin }] of layer) checkSpelling(name, origin);
  for (const [theirs, ours] of ANSIBLE_NAMES) {
    const variable = inventory
      .allLayers()
      .find((layer) => layer.has(theirs) && !layer.has(ours))
      ?.get(theirs);
    if (variable === undefined) continue;
    const message = `${theirs} (${variable.origin()}) has no part in how a host is reached.`;
    report.error("bad-variables", message, { hint: `Write ${ours} in its place, or beside it.` });
  }
  const steps = plays.flatMap((play) => play.steps);
  for (const { task } of steps) for (const name of namesSetBy(task)) checkSpelling(name, () => "!set", task.place);
  for (const use of new Set(steps.flatMap((step) => step.use ?? []))) {
    for (const name of SSH_NAMES) {
      const variable = use.vars.get(name) ?? use.role.defaults.get(name);
      if (variable === undefined) continue;
      // A role's default is only a warning. The role may need it for a template, such as the port in a firewall's
      // rules.
      const severity = use.vars.has(name) ? "error" : "warning";
      const message = `${name} (${variable.origin()}) belongs to a role, so it has no part in how a host is reached.`;
      report.add([{ severity, code: "bad-variables", message, hint: "Move it to the inventory or the play." }]);
    }
  }
}
