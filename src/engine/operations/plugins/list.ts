import { Report } from "../../../diagnostics/report.js";
import { whereCached } from "../../../host/cache.js";
import { type LockedPlugin, projectPlugins } from "../../../host/lock/locked-plugins.js";
import { withPluginHost } from "../../../host/plugin-host.js";
import { hasRoles } from "../../../host/plugins.js";
import type { Workspace } from "../../../host/project.js";
import type { Run } from "../../run.js";
import type { RoleDocs } from "./docs-model.js";

export interface ListedPlugin {
  readonly label: string;
  readonly name: string;
  /** The kind of place that it comes from. */
  readonly source: string;
  /** What the manifest asks for. */
  readonly specifier: string | undefined;
  readonly version: string | undefined;
  readonly integrity: string | undefined;
  readonly alias: string | undefined;
  readonly allow: readonly string[];
  /** Which cache holds its archive, or `local`. */
  readonly stored: string | undefined;
  /** Only for a plugin that has roles, and that is on this machine. */
  readonly roles?: Record<string, RoleDocs> | undefined;
}

export async function list({ workspace, report }: Run): Promise<ListedPlugin[]> {
  const listed: ListedPlugin[] = [];
  for (const plugin of projectPlugins(workspace, report)) {
    const { label, name, kind, specifier, version, integrity, alias, grants } = plugin;
    const isOwnFile = integrity === undefined || kind === "file";
    const stored = isOwnFile ? "local" : whereCached(integrity, workspace);
    const roles = await rolesOf(plugin, { ...workspace, offline: true });
    listed.push({ label, name, source: kind, specifier, version, integrity, alias, allow: grants, stored, roles });
  }
  return listed;
}

/** A plugin that is missing or broken is still listed. The commands that use it say what is wrong. */
function rolesOf(plugin: LockedPlugin, workspace: Workspace): Promise<ListedPlugin["roles"]> {
  const ignored = new Report();
  return ignored.attempt(async () => {
    if (!(await hasRoles(plugin, workspace, ignored))) return undefined;
    const { describeRoles } = await import("./role-docs.js");
    return (await withPluginHost(workspace, (host) => host.load([plugin], ignored))).map(describeRoles)[0];
  });
}
