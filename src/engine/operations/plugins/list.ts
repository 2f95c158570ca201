import { whereCached } from "../../../host/cache.js";
import { projectPlugins } from "../../../host/lock/locked-plugins.js";
import type { Run } from "../../run.js";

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
}

export async function list({ workspace, report }: Run): Promise<ListedPlugin[]> {
  return projectPlugins(workspace, report).map(
    ({ label, name, kind, specifier, version, integrity, alias, grants }) => {
      const isOwnFile = integrity === undefined || kind === "file";
      const stored = isOwnFile ? "local" : whereCached(integrity, workspace);
      return { label, name, source: kind, specifier, version, integrity, alias, allow: grants, stored };
    },
  );
}
