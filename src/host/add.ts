import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Report } from "../diagnostics/report.js";
import { type Lock, type LockEntry, readLock } from "./lock/file.js";
import { lockedPlugins } from "./lock/locked-plugins.js";
import { resolveLock } from "./lock/resolve.js";
import { saveLock } from "./lock/save.js";
import { chooseLabel, type PluginNaming, readAddition } from "./manifest/additions.js";
import { ManifestDraft } from "./manifest/edit.js";
import type { PluginRequest } from "./manifest/read.js";
import { defaultProjectName, starterManifest } from "./manifest/starter.js";
import { withPluginHost } from "./plugin-host.js";
import type { LoadedPlugin } from "./plugins.js";
import { checkPrefix } from "./prefixes.js";
import { DEFAULT_MANIFEST, type Workspace } from "./project.js";

interface AddResult {
  readonly plugins: LoadedPlugin[];
  readonly previous: Lock | undefined;
  readonly lock: Lock;
  /** The project's `Name`, if the manifest had to be created. */
  readonly newName: string | undefined;
}

const VERSIONED = ["npm", "github", "shipped"];

/**
 * Adds plugins, each given as `NAME` or `NAME@VERSION`. Nothing is written unless all of the project's plugins load.
 */
export async function addPlugins(
  words: readonly string[],
  naming: PluginNaming,
  workspace: Workspace,
  report: Report,
): Promise<AddResult> {
  const { directory, manifestFile } = workspace;
  if (naming.alias !== undefined) checkPrefix(naming.alias);
  const name = defaultProjectName(directory);
  const isNew = !manifestFile && !existsSync(join(directory, DEFAULT_MANIFEST));
  const starter = starterManifest({ name, environments: new Map() });
  const draft = new ManifestDraft(directory, manifestFile ?? DEFAULT_MANIFEST, manifestFile ? undefined : starter);
  const present = draft.parse(report).plugins.map(({ label }) => label);
  const previous = readLock(directory);
  /** The version asked for, by label. Undefined keeps an existing plugin at its locked version. */
  const versions = new Map<string, string | undefined>();
  for (const addition of words.map((word) => readAddition(word, directory))) {
    const label = chooseLabel(addition, naming, draft.parse().plugins);
    const Version =
      addition.version ?? (VERSIONED.includes(addition.kind) && !present.includes(label) ? "latest" : undefined);
    draft.setPlugin(label, { Name: addition.name, Version, Alias: naming.alias });
    versions.set(label, Version);
  }
  // The added plugins get no place, because their lines are not in the file yet.
  const requests = (): PluginRequest[] =>
    draft.parse().plugins.map((request) => (versions.has(request.label) ? { ...request, place: {} } : request));
  const shouldUpdate = ({ label }: PluginRequest): boolean => versions.get(label) !== undefined;
  const lock = new Map(await resolveLock(requests(), previous ?? new Map(), workspace, report, shouldUpdate));
  for (const [label, version] of versions) {
    const entry = lock.get(label) as LockEntry;
    if (version !== "latest" || entry.version === undefined) continue;
    draft.setPlugin(label, { Version: `^${entry.version}` });
    lock.set(label, { ...entry, specifier: `^${entry.version}` });
  }
  const manifest = { ...draft.parse(), plugins: requests() };
  const loaded = await withPluginHost(workspace, (host) => host.load(lockedPlugins(manifest, lock), report));
  await saveLock({ plugins: manifest.plugins, draft, previous, lock }, workspace, report);
  return {
    plugins: loaded.filter(({ label }) => versions.has(label)),
    previous,
    lock,
    newName: isNew ? name : undefined,
  };
}
