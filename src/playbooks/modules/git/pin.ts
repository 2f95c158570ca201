import type { Asking } from "../../../plugin-api/asks.js";
import type { Attributes } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { type Difference, difference } from "../differences.js";
import { inScratch } from "../scratch.js";
import { Clone, type CloneState, changeWithGit } from "./clone.js";
import { type GitRemote, type GitTag, gitFailure, probeRemote, type RemoteRefs, transferOptions } from "./remote.js";
import { tagDifferences } from "./tags.js";
import { isWholeHash, short, type Version } from "./version.js";

// A tag or a commit is checked out with a detached HEAD, so no branch of the clone is moved.

// The clone's own tags stay as they are, and so does its record of what each branch has received.
const EVERY_REF = ["+refs/heads/*:refs/fetched/heads/*", "+refs/tags/*:refs/fetched/tags/*"];

const tagOf = ({ kind, name, listing }: Version): GitTag | undefined =>
  kind === "tag" ? listing?.tags.find((tag) => tag.name === name) : undefined;

const tipsOf = (listing: RemoteRefs | undefined): string[] => [
  ...(listing?.branches.values() ?? []),
  ...(listing?.tags.map(({ target }) => target) ?? []),
];

const initOptions = ({ name, listing }: Version): string[] => [
  "--quiet",
  ...((tipsOf(listing)[0] ?? name).length === 64 ? ["--object-format=sha256"] : []),
];

/** With `isDryRun`, git fetches the objects and writes no ref. */
function* fetchCommit(clone: Clone, remote: GitRemote, hash: string, isDryRun: boolean): Asking<string> {
  // Only its whole hash fetches a commit that no branch or tag reaches, and not every server allows that.
  for (const refspecs of [...(isWholeHash(hash) ? [[hash]] : []), EVERY_REF]) {
    const options = ["--quiet", "--no-tags", "--no-recurse-submodules", isDryRun ? "--dry-run" : "--prune"];
    const command = [
      ...clone.git,
      "-c",
      "fetch.pruneTags=false",
      "fetch",
      ...options,
      "--",
      remote.location,
      ...refspecs,
    ];
    const result = yield* isDryRun ? probeRemote(command, remote) : host.attempt(command, transferOptions(remote));
    if (result.rc !== 0 && refspecs === EVERY_REF) throw gitFailure(result);
    const commit = result.rc === 0 ? yield* clone.findCommit(hash) : undefined;
    if (commit !== undefined) return commit;
  }
  throw new CallError("the repository has no such branch, tag or commit", {
    detail: hash,
    hint: "Check that it has been pushed. A commit that no branch or tag reaches needs its whole hash.",
  });
}

/** The commit that a tag or a hash stands for, if that is known without fetching. */
function* knownCommit(version: Version, clone?: Clone): Asking<string | undefined> {
  if (version.kind === "tag") return tagOf(version)?.target ?? (yield* (clone as Clone).commitOfTag(version.name));
  const local = clone && (yield* clone.findCommit(version.name));
  return local ?? tipsOf(version.listing).find((tip) => tip.startsWith(version.name));
}

/** The commit to check out. A plan fetches one that is not known into a temporary folder, and an apply does so later. */
export function* commitFor(version: Version, remote: GitRemote, isPlanning: boolean, clone?: Clone): Asking<string> {
  const known = yield* knownCommit(version, clone);
  if (known !== undefined || !isPlanning) return known ?? version.name;
  return yield* inScratch(function* (scratch) {
    if (clone === undefined) yield* host.output(["git", "init", ...initOptions(version), scratch]);
    const trial = clone === undefined ? new Clone(scratch, {}) : yield* clone.withNewObjectsIn(scratch);
    return yield* fetchCommit(trial, remote, version.name, true);
  });
}

export function* pinDifferences(
  version: Version,
  remote: GitRemote,
  isPlanning: boolean,
  clone: Clone,
  state: CloneState,
): Asking<Difference[]> {
  if (version.kind === "commit" && state.head?.startsWith(version.name)) return [];
  const commit = yield* commitFor(version, remote, isPlanning, clone);
  const tag = tagOf(version);
  const tags = tagDifferences(state, tag && state.tags.get(tag.name) !== tag.object ? [tag] : []);
  if (commit === state.head) return tags;
  if (state.current === undefined) yield* clone.requireHeadOnSomeRef();
  const from = `${short(state.head ?? "")}${state.current === undefined ? "" : ` (branch ${state.current})`}`;
  const to = `${short(commit)}${version.kind === "tag" ? ` (tag ${version.name})` : ""}`;
  return [difference("version", from, to), ...tags];
}

/** Fetches the tag or the commit if the clone lacks it, and gives the commit. */
function* obtain(version: Version, remote: GitRemote, clone: Clone, state: CloneState): Asking<string> {
  const { kind, name } = version;
  if (kind === "commit") return (yield* clone.findCommit(name)) ?? (yield* fetchCommit(clone, remote, name, false));
  const tag = tagOf(version);
  if (tag && state.tags.get(name) !== tag.object) yield* clone.fetchTags(remote, [tag], state.tags);
  return yield* clone.commitOfTag(name);
}

export function* moveToPin(version: Version, remote: GitRemote, clone: Clone, state: CloneState): Asking<void> {
  const commit = yield* obtain(version, remote, clone, state);
  if (commit !== state.head) yield* clone.detachAt(commit);
}

/** git clone takes no commit, and the files of its default branch must never appear in place of the pinned ones. */
export function* cloneAtPin(version: Version, remote: GitRemote, path: string, attributes: Attributes): Asking<void> {
  const existed = (yield* host.stat(path)) !== null;
  const clone = new Clone(path, attributes);
  let commit: string;
  yield* changeWithGit(["git", "init", ...initOptions(version), "--", asOperand(path)]);
  try {
    yield* clone.setOrigin(remote.location, false);
    yield* clone.fetchRefs(remote, ["+refs/heads/*:refs/remotes/origin/*", "refs/tags/*:refs/tags/*"]);
    commit = yield* obtain(version, remote, clone, yield* clone.state());
  } catch (error) {
    yield* host.change(["rm", "-rf", asOperand(`${path}/.git`)]);
    if (!existed) yield* host.attempt(["rmdir", asOperand(path)]);
    throw error;
  }
  yield* clone.detachAt(commit);
}
