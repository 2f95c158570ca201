import type { Workspace } from "../project.js";

/** One version of a plugin, found but not yet fetched. */
export interface Release {
  /** Absent if the version is known only from the archive's package.json. */
  readonly version?: string;
  /** The archive's hash, if the source publishes one. */
  readonly integrity?: string | undefined;
  readonly deprecation?: string | undefined;
  download(): Promise<Uint8Array>;
}

/** A place that archives come from. */
export interface Source {
  /** The best release for the manifest's `Version`. */
  choose(name: string, specifier: string | undefined, workspace: Workspace): Promise<Release>;
  /** The release with exactly this version. */
  find(name: string, version: string, workspace: Workspace): Promise<Release>;
}
