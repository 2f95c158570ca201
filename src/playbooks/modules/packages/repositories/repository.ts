import type { Asking } from "../../../../plugin-api/asks.js";
import type { PackageIndex } from "../package-index.js";
import type { HostFile } from "./host-files.js";
import type { PublicKey } from "./openpgp.js";
import type { KeySources } from "./signing-keys.js";

/** A file that lists repositories, and the task's repository in it. */
export interface SourceFile {
  readonly file: HostFile;
  readonly hasEntry: boolean;
  /** The text that belongs to other repositories. */
  readonly others: string;
  /** The file with this entry in place of the repository's, or with none. Undefined if nothing is left in it. */
  with(entry: string | undefined): string | undefined;
}

/** A repository as it would be, with its files in a temporary folder. */
export interface Trial {
  readonly scratch: string;
  /** The entry, with the paths of the temporary key and credentials. */
  readonly entry: string;
  /** Where the credentials are, if there are any. */
  readonly credentials: string;
  readonly keys: readonly PublicKey[];
  /** The file that is to hold the entry, and all of its new text. */
  readonly path: string;
  readonly text: string;
}

/** What differs from one kind of repository to the next. */
export interface Repository {
  readonly index: PackageIndex;
  /** Shell patterns for all the files in which the package manager looks for repositories. */
  readonly sourcePatterns: readonly string[];
  /** `text` is undefined if the repository needs no such file. */
  readonly credentials?: { readonly path: string; readonly text: string | undefined };
  /** Whether the task has a name and password, wherever they go. */
  readonly hasLogin: boolean;
  readonly isEnabled: boolean;
  /** For an RPM repository: whether the tool imports the key into rpm by itself, or the task must. */
  readonly importer?: "tool" | "task";
  /** The files that have the repository, or else the one that is to have it. */
  find(): Asking<[SourceFile, ...SourceFile[]]>;
  keyPath(sourcePath: string): string;
  entry(keyPaths: readonly string[]): string;
  /** Throws if the package manager could not read its sources after the change. It needs no network. */
  check?(trial: Trial): Asking<void>;
  /** Reads the repository, and changes nothing outside the temporary folder. */
  tryOut(trial: Trial): Asking<void>;
  /** Refreshes the host's index of this repository alone. */
  refresh(sourcePath: string, entry: string): Asking<void>;
  /** Whether the other repositories must be refreshed too, because an install would not fetch what is missing. */
  readonly refreshesAll?: boolean;
}

/** One task's repository, with the keys that every kind has. */
export interface RepositoryTask {
  readonly repository: Repository;
  readonly keys: KeySources;
  readonly remove: boolean;
  readonly updatesCache: boolean;
}
