import { createHash } from "node:crypto";
import { maxSatisfying, rsort, satisfies, valid, validRange } from "semver";
import { failure, type KombustionError } from "../../diagnostics/diagnostic.js";
import { MEGABYTE } from "../../documents/limits.js";
import { downloadArchive, downloadJson, HttpFailure } from "../network/http.js";
import { loadNpmSettings, type NpmSettings } from "../network/npm-settings.js";
import type { Workspace } from "../project.js";
import type { Release, Source } from "./source.js";

interface PublishedVersion {
  deprecated?: unknown;
  dist?: { tarball?: unknown; integrity?: unknown; shasum?: unknown };
}

interface PackageListing {
  name: string;
  registry: URL;
  settings: NpmSettings;
  versions: Map<string, PublishedVersion | null>;
  tags: Map<string, unknown>;
  /** When each version was published. Only the full listing says. */
  times: Map<string, unknown>;
}

const LISTING_LIMIT = 64 * MEGABYTE;
const ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8";
const FULL = "application/json";

export const source: Source = {
  async choose(name, specifier = "latest", workspace) {
    const cutoff = (await loadNpmSettings(workspace)).cutoffFor(name);
    const listing = await list(name, workspace, cutoff === undefined ? ABBREVIATED : FULL);
    const preferred = release(listing, pickVersion(listing, specifier), specifier);
    if (cutoff === undefined) return preferred;
    return release(listing, pickVersionBefore(cutoff, listing, specifier), specifier);
  },

  async find(name, version, workspace) {
    return release(await list(name, workspace, ABBREVIATED), version, version);
  },
};

async function list(name: string, workspace: Workspace, accept: string): Promise<PackageListing> {
  const settings = await loadNpmSettings(workspace);
  const registry = settings.registryFor(name);
  const url = new URL(name.replace("/", "%2f"), registry);
  const options = { settings, authorize: settings.authorizer(registry), accept, limit: LISTING_LIMIT };
  const { json } = await downloadJson(url, options).catch((error: unknown) => {
    throw explainRefusal(error, name, registry);
  });
  const { versions, "dist-tags": tags, time } = { ...(json as Record<string, object | undefined>) };
  const published = Object.entries(versions ?? {}).filter(([version]) => valid(version) === version);
  return {
    name,
    registry,
    settings,
    versions: new Map(published),
    tags: new Map(Object.entries(tags ?? {})),
    times: new Map(Object.entries(time ?? {})),
  };
}

/** As npm does: the `latest` tag if it is in range, else the highest version, and a deprecated one only if it must. */
function pickVersion({ versions, tags }: PackageListing, specifier: string): unknown {
  if (validRange(specifier) === null) return tags.get(specifier);
  const current = [...versions.keys()].filter((version) => !versions.get(version)?.deprecated);
  const latest = current.find((version) => version === tags.get("latest") && satisfies(version, specifier));
  return latest ?? maxSatisfying(current, specifier) ?? maxSatisfying([...versions.keys()], specifier);
}

/**
 * As npm does: a version with no date counts as old enough, and a tag that is too new gives way to what came before it.
 */
function pickVersionBefore(cutoff: Date, listing: PackageListing, specifier: string): unknown {
  const { name, tags, times } = listing;
  const isTooNew = (version: string): boolean => Date.parse(String(times.get(version))) > cutoff.getTime();
  const older = { ...listing, versions: new Map([...listing.versions].filter(([version]) => !isTooNew(version))) };
  const tagged = validRange(specifier) === null ? String(tags.get(specifier)) : undefined;
  const version = pickVersion(older, tagged !== undefined && isTooNew(tagged) ? `<=${tagged}` : specifier);
  if (version !== null) return version;
  throw failure(
    "no-such-version",
    `No version of ${name} that matches ${specifier} was published by ${cutoff.toISOString()}.`,
    {
      hint: "That limit is npm's setting before or min-release-age. Wait, or list the name under min-release-age-exclude.",
    },
  );
}

function release(
  { name, registry, settings, versions, tags }: PackageListing,
  version: unknown,
  wanted: string,
): Release {
  const { dist, deprecated } = { ...versions.get(String(version)) };
  if (typeof dist?.tarball !== "string" || !URL.canParse(dist.tarball)) {
    const newest = rsort([...versions.keys()]).slice(0, 8);
    throw failure("no-such-version", `No published version of ${name} matches ${wanted}.`, {
      hint:
        newest.length > 0
          ? `The newest are ${newest.join(", ")}. Its tags are ${[...tags.keys()].join(", ")}.`
          : "It has no versions.",
    });
  }
  let url = new URL(dist.tarball);
  // A mirror may pass npm's listing on unchanged, addresses included.
  if (url.hostname === settings.defaultRegistry.hostname) url = new URL(url.pathname.slice(1), registry);
  const integrity = String(dist.integrity).match(/sha512-[A-Za-z0-9+/]{86}==/)?.[0];
  return {
    version: version as string,
    integrity,
    deprecation: typeof deprecated === "string" ? deprecated : undefined,
    async download() {
      const options = { settings, authorize: settings.authorizer(registry) };
      const bytes = await downloadArchive(url, options).catch((error: unknown) => {
        throw explainRefusal(error, `${name}@${version}`, registry);
      });
      if (!integrity && dist.shasum && dist.shasum !== createHash("sha1").update(bytes).digest("hex")) {
        throw failure("integrity", `The download of ${name}@${version} fails the registry's own integrity check.`, {
          hint: "Try again. If it happens again, tell whoever runs the registry.",
        });
      }
      return bytes;
    },
  };
}

function explainRefusal(error: unknown, name: string, registry: URL): KombustionError | unknown {
  if (!(error instanceof HttpFailure)) return error;
  const login = `Check the token for //${registry.host}${registry.pathname} in your .npmrc and any variable that it names, or run npm login.`;
  if (error.status === 401 || error.status === 403) {
    return failure("registry-denied", `The registry refused access to ${name} (HTTP ${error.status}).`, {
      hint: login,
    });
  }
  if (error.status !== 404) return error;
  return failure("no-such-plugin", `${name} was not found in the registry at ${registry.origin} (HTTP 404).`, {
    hint: `Check the name; a first-party plugin starts with kombustion:. A private package also looks missing without credentials. ${login}`,
  });
}
