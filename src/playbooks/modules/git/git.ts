import type { Asking } from "../../../plugin-api/asks.js";
import type { Done, Verdict } from "../../../plugin-api/module.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import type { Attributes } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { ATTRIBUTES, differingBelow, octal, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, CallError, flag, text } from "../contract.js";
import { compare, creating, type Difference, difference, modifying, uncertainInPlan } from "../differences.js";
import { locationOf, readAddress, shownAddress, usesSsh } from "./address.js";
import { Clone, type CloneState, changeWithGit } from "./clone.js";
import { isBehind, requireNothingWithdrawn } from "./history.js";
import { cloneAtPin, commitFor, moveToPin, pinDifferences } from "./pin.js";
import { absoluteAddress, type GitRemote, listRemote, tipOf, transferOptions } from "./remote.js";
import { readSettings, settingOf } from "./settings.js";
import { tagDifferences, tagsToFetch } from "./tags.js";
import { resolveVersion, short, type Version } from "./version.js";

const REF_NAME = "^(?!(refs/heads/)?-)[^\\s~^:?*[\\\\]+$";

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["repo", "path"],
  properties: {
    repo: text("The repository's URL, or its path on the host."),
    path: text("The directory of the working copy."),
    version: { ...text("The branch, tag or commit to check out. HEAD is the default branch."), pattern: REF_NAME },
    branch: { ...text("The branch to check out. It is main unless this or `version` is given."), pattern: REF_NAME },
    update: flag("Follow the branch as it advances, with its tags, or the tag if it moves.", true),
    accept_keys: flag("Accept the key of an SSH server that is not yet known. A changed key is still refused.", true),
    ssh_options: {
      type: "object",
      additionalProperties: { type: "string" },
      description: "Options for ssh, named as in ssh_config, such as IdentityFile.",
    },
    attributes: { ...ATTRIBUTES, description: "Set on the directory and on everything in it." },
  },
} as const;

type GitParams = ValueOf<typeof PROPERTIES>;

export interface GitAction extends GitParams {
  readonly isPlanning: boolean;
  /** What the last query found `version` or `branch` to name. */
  wanted?: Version;
}

// The working directory may be inside a clone, whose settings git clone would not use.
const GIT_OUTSIDE_CLONES = ["git", "-C", "/"];

function* attributeDifferences(path: string, attributes: Attributes): Asking<Difference[]> {
  const { owner, group, mode } = attributes;
  const fields = yield* differingBelow(`${path}/.`, attributes);
  const shown: Record<string, string | undefined> = { owner, group, mode: mode === undefined ? mode : octal(mode) };
  return fields.map((field) => ({ field, diff: `${field}: ${shown[field]} throughout` }));
}

/** Without `state`, there is no clone yet. */
function* remoteOf(task: GitParams, state?: CloneState): Asking<GitRemote> {
  const address = readAddress(task.repo);
  const location = yield* absoluteAddress(address.location);
  const sshCommand =
    state === undefined && usesSsh(location)
      ? settingOf(yield* readSettings(GIT_OUTSIDE_CLONES), "core.sshcommand")
      : state?.sshCommand;
  const { accept_keys: acceptsKeys, ssh_options: sshOptions = {} } = task;
  return { ...address, location, acceptsKeys, sshOptions, sshCommand };
}

const isOtherRepository = ({ origin }: CloneState, { location }: GitRemote): boolean =>
  origin === undefined || locationOf(origin) !== location;

function* wantedBy(task: GitAction, git: readonly string[], remote: GitRemote, state?: CloneState): Asking<Version> {
  const { version, branch = "main", update } = task;
  const trustsClone = !update && state !== undefined && !isOtherRepository(state, remote);
  task.wanted =
    version === undefined
      ? { kind: "branch", name: branch }
      : yield* resolveVersion(version, state, trustsClone, () => listRemote(git, remote));
  return task.wanted;
}

function* queryAbsent(task: GitAction): Asking<Verdict> {
  const { path } = task;
  if ((yield* host.stat(path)) !== null && (yield* host.output(["ls", "-A", asOperand(path)])) !== "") {
    throw new CallError("the path is neither a clone nor an empty directory", { detail: path });
  }
  const remote = yield* remoteOf(task);
  const wanted = yield* wantedBy(task, GIT_OUTSIDE_CLONES, remote);
  const { kind, name } = wanted;
  // For a branch, git clone would take a tag too, and leave a clone that is on no branch.
  const listing =
    wanted.listing ?? (yield* listRemote(GIT_OUTSIDE_CLONES, remote, kind === "branch" ? name : undefined));
  const commit =
    kind === "branch" ? tipOf(listing, name) : yield* commitFor({ ...wanted, listing }, remote, task.isPlanning);
  return creating({ repo: shownAddress(remote.location), [kind]: name, commit: short(commit) });
}

function* branchDifferences(
  { name: branch, listing: known }: Version,
  remote: GitRemote,
  update: boolean,
  clone: Clone,
  state: CloneState,
): Asking<Difference[]> {
  if (state.current === undefined) yield* clone.requireHeadOnSomeRef();
  const differences: Difference[] = [];
  const local = state.commits.get(branch);
  const isOther = isOtherRepository(state, remote);
  let head = local;
  if (update || isOther || local === undefined) {
    const listing = known ?? (yield* listRemote(clone.git, remote, branch));
    const tip = tipOf(listing, branch);
    yield* requireNothingWithdrawn(clone, state, branch, tip, isOther);
    if (local === undefined) head = tip;
    else if (update) {
      if (yield* isBehind(clone, local, tip)) {
        head = tip;
        differences.push(difference("version", short(local), short(tip)));
      }
      differences.push(...tagDifferences(state, yield* tagsToFetch(clone, state, listing.tags, local)));
    }
  }
  if (state.current === branch) return differences;
  const lines = [
    difference("branch", state.current ?? "", branch),
    ...compare("commit", short(state.head ?? ""), short(head ?? "")),
  ];
  return [{ field: "branch", diff: lines.map(({ diff }) => diff).join("\n") }, ...differences];
}

function* query(task: GitAction): Asking<Verdict> {
  const { path } = task;
  if ((yield* host.stat(`${path}/.git`)) === null) return yield* queryAbsent(task);
  const attributes = readAttributes(task.attributes);
  const clone = new Clone(path, attributes);
  const state = yield* clone.state();
  const remote = yield* remoteOf(task, state);
  const wanted = yield* wantedBy(task, clone.git, remote, state);
  const differences =
    wanted.kind === "branch"
      ? yield* branchDifferences(wanted, remote, task.update, clone, state)
      : yield* pinDifferences(wanted, remote, task.isPlanning, clone, state);
  if (state.origin !== remote.location) {
    differences.unshift(difference("repo", shownAddress(state.origin ?? ""), shownAddress(remote.location)));
  }
  return modifying([...differences, ...(yield* attributeDifferences(path, attributes))]);
}

function* bringUpToDate(task: GitAction, clone: Clone, fields: readonly string[]): Asking<void> {
  const wanted = task.wanted as Version;
  const state = yield* clone.state();
  const remote = yield* remoteOf(task, state);
  const setOrigin = (): Asking<void> => clone.setOrigin(remote.location, state.origin !== undefined);
  if (wanted.kind !== "branch") {
    if (fields.includes("version") || fields.includes("tags")) yield* moveToPin(wanted, remote, clone, state);
    if (fields.includes("repo")) yield* setOrigin();
    return;
  }
  const branch = wanted.name;
  const local = state.commits.get(branch);
  const isOther = isOtherRepository(state, remote);
  const advances = fields.includes("version") || local === undefined;
  let head = local;
  if (advances || isOther) {
    const tip = yield* clone.fetch(remote, branch);
    yield* requireNothingWithdrawn(clone, state, branch, tip, isOther);
    yield* clone.noteFetched(branch, tip);
    if (advances) head = tip;
  }
  if (fields.includes("branch")) yield* clone.switchTo(branch, local !== undefined);
  if (fields.includes("version")) yield* clone.fastForward(branch);
  if (fields.includes("repo")) yield* setOrigin();
  if (head !== undefined && (advances || fields.includes("tags"))) {
    const { tags } = yield* listRemote(clone.git, remote, branch);
    yield* clone.fetchTags(remote, yield* tagsToFetch(clone, state, tags, head), state.tags);
  }
}

function* cloneBranch(branch: string, remote: GitRemote, path: string): Asking<void> {
  // Through a hard link, the attributes would reach the files of a local repository.
  const options = ["--quiet", "--no-hardlinks", "--origin=origin", `--branch=${branch}`];
  // A clone that is stopped during its checkout lacks files, and yet seems to be up to date.
  yield* changeWithGit(["git", "clone", ...options, "--", remote.location, asOperand(path)], {
    ...transferOptions(remote),
    mustFinish: true,
  });
}

function* noteSubmodules(path: string): Asking<Done> {
  if ((yield* host.stat(`${path}/.gitmodules`)) === null) return {};
  return { message: "Its submodules were not checked out. Run `git submodule update --init` in a later task." };
}

export const git = builtIn({
  description: "Clones a git repository and keeps it at a branch, tag or commit. It never discards local changes.",
  properties: PROPERTIES,
  check({ repo, version, branch }) {
    if (version !== undefined && branch !== undefined)
      throw new CallError("`version` and `branch` are both given", {
        hint: "Keep `version`, which takes a branch too.",
      });
    readAddress(repo);
    if (repo.startsWith("~")) {
      throw new CallError("`repo` starts with ~, which is not expanded", { hint: "Write the whole path." });
    }
  },
  prepare: async (task, { predicted }): Promise<GitAction> => ({ ...task, isPlanning: predicted !== undefined }),
  query: (task) => uncertainInPlan(query(task)),
  *create(task) {
    const { path } = task;
    const wanted = task.wanted as Version;
    const remote = yield* remoteOf(task);
    const attributes = readAttributes(task.attributes);
    if (wanted.kind === "branch") yield* cloneBranch(wanted.name, remote, path);
    else yield* cloneAtPin(wanted, remote, path, attributes);
    yield* setAttributes(`${path}/.`, attributes, true);
    return yield* noteSubmodules(path);
  },
  *modify(task, fields) {
    const attributes = readAttributes(task.attributes);
    try {
      yield* bringUpToDate(task, new Clone(task.path, attributes), fields);
    } finally {
      // Even a step that failed may have made files.
      yield* setAttributes(`${task.path}/.`, attributes, true);
    }
    return fields.includes("version") || fields.includes("branch") ? yield* noteSubmodules(task.path) : {};
  },
});
