import type { ListedPlugin } from "../../engine/operations/plugins/list.js";
import { formatRoles } from "./docs/roles.js";
import { formatTable } from "./table.js";
import { View } from "./view.js";

export class ListView extends View<ListedPlugin[]> {
  override show(plugins: ListedPlugin[]): void {
    const { terminal } = this;
    if (this.wantsJson) terminal.printJson(plugins);
    else if (plugins.length === 0)
      terminal.printStatus("The project has no plugins. Try kombustion add kombustion:storage.");
    else terminal.printText(formatPlugins(plugins));
  }
}

function formatPlugins(plugins: readonly ListedPlugin[]): string {
  const rows = plugins.map(({ label, name, specifier, version, alias, allow, stored }) =>
    [label, name, specifier, version, alias, allow.join(","), stored].map((cell) => cell || "-"),
  );
  const table = formatTable([["LABEL", "NAME", "WANTED", "LOCKED", "ALIAS", "ALLOW", "STORED"], ...rows]);
  return [table, ...plugins.flatMap(({ roles = {} }) => formatRoles(roles))]
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
