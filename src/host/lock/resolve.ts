import { eq, gt, satisfies, validRange } from "semver";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { downloadRelease, keepInUserCache, obtainArchive, sourceFor } from "../archives.js";
import { findCachedArchive } from "../cache.js";
import type { PluginRequest } from "../manifest/read.js";
import { integrityOf } from "../packages/archive-file.js";
import { findLocalSource } from "../packages/local-source.js";
import { openPackage } from "../packages/open.js";
import type { Workspace } from "../project.js";
import type { Lock, LockEntry } from "./file.js";

/**
 * The lock for a manifest's plugins. A pin in `previous` that satisfies its request stays, unless `shouldUpdate` picks
 * it.
 */
export async function resolveLock(
  requests: readonly PluginRequest[],
  previous: Lock,
  workspace: Workspace,
  report: Report,
  shouldUpdate: (request: PluginRequest) => boolean = () => false,
): Promise<Lock> {
  const entries = await report.gather(requests, async (request, own) => {
    const entry = await own.attempt(
      () => resolveEntry(request, previous, shouldUpdate(request), workspace, own),
      request.place,
    );
    return entry && ([request.label, entry] as const);
  });
  report.throwIfFailed();
  return new Map(entries);
}

export function isSatisfied({ specifier }: PluginRequest, entry: LockEntry): boolean {
  if (entry.version === undefined) return false;
  if (specifier === undefined) return true;
  // A dist-tag may have moved since, and only `update` follows it.
  return validRange(specifier) === null ? specifier === entry.specifier : satisfies(entry.version, specifier);
}

async function resolveEntry(
  request: PluginRequest,
  previous: Lock,
  shouldUpdate: boolean,
  workspace: Workspace,
  report: Report,
): Promise<LockEntry> {
  const { label, name, kind, specifier } = request;
  if (kind === "local") {
    findLocalSource(workspace.directory, name);
    const message = `${label} is local source, so its Version is ignored.`;
    if (specifier !== undefined) report.warn("manifest", message, { ...request.place, hint: "Remove Version." });
    return { name, specifier };
  }
  if (
    specifier !== undefined &&
    validRange(specifier) === null &&
    !(specifier === "latest" || (kind === "npm" && /^[a-z][\w.-]*$/i.test(specifier)))
  ) {
    throw failure("bad-version", `${specifier} is not a SemVer range.`, { hint: "Write one such as ^1.2.0 or 1.2.3." });
  }
  // Other labels count too, so that renaming an entry does not move it.
  const pins = [previous.get(label), ...previous.values()].filter((entry): entry is LockEntry => entry?.name === name);
  // An archive on disk is read again, since the user may have put a new version in its place.
  const kept = shouldUpdate || kind === "file" ? undefined : pins.find((entry) => isSatisfied(request, entry));
  if (kept === undefined) return pinNewest(request, pins, workspace, report);
  if (!workspace.offline) await obtainArchive({ ...request, ...kept }, workspace, report);
  return { ...kept, specifier };
}

function isAhead(pin: LockEntry, version: string | undefined, request: PluginRequest): boolean {
  const isRange = validRange(request.specifier ?? "*") !== null;
  return isRange && version !== undefined && isSatisfied(request, pin) && gt(pin.version as string, version);
}

async function pinNewest(
  request: PluginRequest,
  pins: LockEntry[],
  workspace: Workspace,
  report: Report,
): Promise<LockEntry> {
  const { name, kind, specifier } = request;
  const release = await (await sourceFor(request, workspace)).choose(
    name,
    specifier === "latest" ? undefined : specifier,
    workspace,
  );
  // A moved latest tag or a deprecation can make the source prefer an older version. Only a changed request downgrades.
  const newer = pins.find((pin) => pin.specifier === specifier && isAhead(pin, release.version, request));
  if (newer !== undefined) {
    const message = `${name} stays at ${newer.version}, though its source now prefers ${release.version}.`;
    report.warn("no-downgrade", message, { hint: `To go back, run kombustion add ${name}@${release.version}.` });
    return newer;
  }
  if (release.deprecation)
    report.warn("deprecated", `${name}@${release.version} is deprecated: ${release.deprecation}`);
  const cached = release.integrity && findCachedArchive(release.integrity, workspace, report);
  const archive = cached || (await downloadRelease(release, request, workspace));
  const integrity = integrityOf(archive);
  if (release.integrity !== undefined && release.integrity !== integrity) {
    throw failure("integrity", `The download of ${name}@${release.version} fails the integrity check of its source.`, {
      hint: "Try again. If it happens again, tell whoever publishes it.",
    });
  }
  const opened = openPackage(archive, name);
  const version = release.version ?? opened.version;
  if (!eq(opened.version, version) || (kind === "npm" && opened.name !== name)) {
    throw failure("bad-package", `The archive for ${name}@${version} holds ${opened.name}@${opened.version}.`, {
      hint: "Tell whoever publishes it, and choose another version meanwhile.",
    });
  }
  if (!isSatisfied(request, { name, specifier, version })) {
    throw failure("no-such-version", `${name} is version ${version}, which does not match ${specifier}.`, {
      hint: "Change or remove Version.",
    });
  }
  const changed = pins.find((pin) => pin.version === version && pin.integrity !== integrity);
  // A build from an unreleased commit may have packed other bytes under this version. The locked bytes stay until the
  // version changes.
  if (changed !== undefined && kind === "shipped" && findCachedArchive(changed.integrity ?? "", workspace, report)) {
    return { ...changed, specifier };
  }
  if (changed !== undefined && kind !== "shipped") {
    throw failure("integrity", `The bytes of ${name} ${version} have changed: they fail the integrity in the lock.`, {
      hint: "Changed code needs a new version. To trust these bytes anyway, run kombustion remove, then kombustion add.",
    });
  }
  if (!cached && kind !== "shipped") keepInUserCache(archive, workspace, report);
  return { name, specifier, version, integrity };
}
