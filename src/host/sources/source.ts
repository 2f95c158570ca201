import type { Workspace } from "../project.js";

/** One version of a plugin, found but not yet fetched. */
export interface Release {
  /** Absent where only the archive itself can say. */
  readonly version?: string;
  /** What the source says the bytes are, where it says. */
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
