import type { RoleDocs } from "../../../engine/operations/plugins/docs-model.js";
import { formatTable } from "../table.js";

/** One block of lines for each role. */
export function formatRoles(roles: Record<string, RoleDocs>): string[][] {
  return Object.entries(roles).map(([name, { description, defaults }]) => [
    `${name} (role)`,
    ...(description ? description.trimEnd().split("\n") : []).map((line) => `  ${line}`),
    ...formatTable(
      Object.entries(defaults).map(([variable, value]) => [variable, `default ${JSON.stringify(value)}`]),
      "    ",
    ),
  ]);
}
