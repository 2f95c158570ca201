import type { Lock } from "../../../host/lock/file.js";
import type { LoadedPlugin } from "../../../host/plugins.js";
import type { Run } from "../../run.js";

export function notifyLockChanges(run: Run, previous: Lock | undefined, lock: Lock): void {
  for (const [label, { name, version = "(local source)" }] of lock) {
    const old = previous?.get(label);
    if (old?.name !== name) run.notifyStatus(`${label}: ${name} ${version}`);
    else if (old.version !== undefined && old.version !== version)
      run.notifyStatus(`${label}: ${name} ${old.version} -> ${version}`);
  }
  for (const label of previous?.keys() ?? []) if (!lock.has(label)) run.notifyStatus(`${label}: removed`);
}

/** Lines that say what a plugin's modules and roles need and have not been granted. Only the user may edit the manifest for that. */
export function describeMissingGrants({ label, grants, running }: LoadedPlugin): string[] {
  const kinds = Object.entries({
    modules: Object.keys(running.description.modules),
    roles: running.bundle.roles.names,
  });
  const present = kinds.filter(([, names]) => names.length > 0);
  if (present.length === 0 || grants.includes("commands")) return [];
  const [what, names] = [present.map(([kind]) => kind).join(" and "), present.flatMap(([, members]) => members)];
  return [
    `  The ${what} of ${label} (${names.join(", ")}) need the grant "commands": your full authority on each host.`,
    "  It has not been given. To give it, add Allow: [commands] to the plugin's entry in the manifest.",
  ];
}
