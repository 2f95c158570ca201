import { prerelease, rcompare, satisfies, valid } from "semver";
import { failure } from "../../diagnostics/diagnostic.js";
import { manualPage } from "../../diagnostics/manual.js";
import type { Workspace } from "../project.js";
import { GitHubClient, type GitHubRelease } from "./github-client.js";
import type { Release, Source } from "./source.js";

type VersionedRelease = GitHubRelease & { version: string };

const GO_ASSET = /-(darwin|freebsd|linux|windows)-.*(386|amd64|arm64)\.(tgz|zip)$/;

export const source: Source = {
  async choose(name, specifier = "*", workspace) {
    const client = await GitHubClient.open(name, workspace);
    const releases: VersionedRelease[] = [];
    for await (const release of versionedReleases(client, valid(specifier))) releases.push(release);
    releases.sort((left, right) => rcompare(left.version, right.version));
    // A release marked as a pre-release is taken only when asked for, whatever its tag looks like.
    const matching = releases.filter(
      ({ version, isPrerelease }) =>
        satisfies(version, specifier) && (!isPrerelease || prerelease(version) !== null || valid(specifier) !== null),
    );
    const chosen = matching.find((release) => assetOf(client, release) !== undefined) ?? matching[0];
    if (chosen !== undefined) return toRelease(client, chosen);
    const newest = releases.slice(0, 8).map(({ tag }) => tag);
    const listed =
      newest.length > 0 ? `The newest are ${newest.join(", ")}.` : "It has no release with a tag such as v1.2.0.";
    throw failure("no-such-version", `No release of ${name} matches ${specifier}.`, {
      hint: client.isListTruncated
        ? `${listed} GitHub does not list the oldest: for one of those, give its exact version.`
        : listed,
    });
  },

  async find(name: string, version: string, workspace: Workspace) {
    const client = await GitHubClient.open(name, workspace);
    for await (const release of versionedReleases(client, version)) {
      if (release.version === version) return toRelease(client, release);
    }
    throw failure("no-such-version", `${name} no longer has a release for the locked version ${version}.`, {
      hint: "Restore its archive to cache/, or move on with kombustion update.",
    });
  },
};

/** The listed releases that have a SemVer tag, then the version `exact` if it is too old to be listed. */
async function* versionedReleases(client: GitHubClient, exact: string | null): AsyncGenerator<VersionedRelease> {
  for await (const release of client.releases()) {
    const version = valid(release.tag);
    if (version !== null) yield { ...release, version };
  }
  if (exact === null || !client.isListTruncated) return;
  const release = (await client.releaseByTag(`v${exact}`)) ?? (await client.releaseByTag(exact));
  if (release !== undefined) yield { ...release, version: exact };
}

function assetOf(
  { repository }: GitHubClient,
  { assets, version, tag }: VersionedRelease,
): GitHubRelease["assets"][0] | undefined {
  const wanted = [version, tag].map((ending) => `${repository}-${ending}.tgz`.toLowerCase());
  return assets.find(({ name }) => wanted.includes(name.toLowerCase()));
}

function toRelease(client: GitHubClient, release: VersionedRelease): Release {
  const { version, tag, assets } = release;
  const asset = assetOf(client, release);
  if (asset !== undefined) return { version, download: () => client.downloadAsset(asset) };
  if (assets.some(({ name }) => GO_ASSET.test(name))) {
    throw failure(
      "go-plugin",
      `${client.name} ${tag} is a plugin for the Go kombustion, and .so plugins cannot run here.`,
      {
        hint: `For migration, see ${manualPage("moving-from-kombustion")}.`,
      },
    );
  }
  throw failure(
    "no-such-version",
    `The release ${tag} of ${client.name} has no asset ${client.repository}-${version}.tgz.`,
    {
      hint: "Its author can make that with kombustion plugin pack --out.",
    },
  );
}
