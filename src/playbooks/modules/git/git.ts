import type { Asking } from "../../../plugin-api/asks.js";
import type { Done, Verdict } from "../../../plugin-api/module.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import type { Attributes } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { ATTRIBUTES, differingBelow, octal, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, CallError, flag, text } from "../contract.js";
import { creating, type Difference, difference, modifying, uncertainInPlan } from "../differences.js";
import { locationOf, readAddress, shownAddress, usesSsh } from "./address.js";
import { Clone, type CloneState, changeWithGit } from "./clone.js";
import { isBehind, requireNothingWithdrawn } from "./history.js";
import { absoluteAddress, type GitRemote, listRemote, transferOptions } from "./remote.js";
import { readSettings, settingOf } from "./settings.js";
import { tagDifferences, tagsToFetch } from "./tags.js";

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["repo", "path"],
  properties: {
    repo: text("The repository's URL, or its path on the host."),
    path: text("The directory of the working copy."),
    branch: {
      ...text("The branch to check out."),
      default: "main",
      pattern: "^(?!-)[^\\s~^:?*[\\\\]+$",
    },
    update: flag("Fast-forward an existing clone to the tip of the branch, and fetch its tags.", true),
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

// The working directory may be inside a clone, whose settings git clone would not use.
const GIT_OUTSIDE_CLONES = ["git", "-C", "/"];

const short = (commit: string): string => commit.slice(0, 12);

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
  const { branch, accept_keys: acceptsKeys, ssh_options: sshOptions = {} } = task;
  return { ...address, location, branch, acceptsKeys, sshOptions, sshCommand };
}

const isOtherRepository = ({ origin }: CloneState, { location }: GitRemote): boolean =>
  origin === undefined || locationOf(origin) !== location;

function* queryAbsent(task: GitParams): Asking<Verdict> {
  const { path, branch } = task;
  if ((yield* host.stat(path)) !== null && (yield* host.output(["ls", "-A", asOperand(path)])) !== "") {
    throw new CallError("the path is neither a clone nor an empty directory", { detail: path });
  }
  const remote = yield* remoteOf(task);
  // git clone would take a tag too, and leave a clone that is on no branch.
  yield* listRemote(GIT_OUTSIDE_CLONES, remote);
  return creating({ repo: shownAddress(remote.location), branch });
}

function* query(task: GitParams): Asking<Verdict> {
  const { path, branch, update } = task;
  if ((yield* host.stat(`${path}/.git`)) === null) return yield* queryAbsent(task);
  const attributes = readAttributes(task.attributes);
  const clone = new Clone(path, attributes);
  const state = yield* clone.state();
  const remote = yield* remoteOf(task, state);
  const differences: Difference[] = [];
  if (state.origin !== remote.location) {
    differences.push(difference("repo", shownAddress(state.origin ?? ""), shownAddress(remote.location)));
  }
  if (state.current === undefined) yield* clone.requireHeadOnSomeRef();
  if (state.current !== branch) differences.push(difference("branch", state.current ?? "", branch));
  const local = state.commits.get(branch);
  const isOther = isOtherRepository(state, remote);
  const listing = update || isOther || local === undefined ? yield* listRemote(clone.git, remote) : undefined;
  if (local !== undefined && listing !== undefined) {
    const { tip, tags } = listing;
    yield* requireNothingWithdrawn(clone, state, branch, tip, isOther);
    if (update && (yield* isBehind(clone, local, tip)))
      differences.push(difference("version", short(local), short(tip)));
    if (update) differences.push(...tagDifferences(state, yield* tagsToFetch(clone, state, tags, local)));
  }
  return modifying([...differences, ...(yield* attributeDifferences(path, attributes))]);
}

function* bringUpToDate(task: GitParams, clone: Clone, fields: readonly string[]): Asking<void> {
  const { branch } = task;
  const state = yield* clone.state();
  const remote = yield* remoteOf(task, state);
  const local = state.commits.get(branch);
  const isOther = isOtherRepository(state, remote);
  const advances = fields.includes("version") || local === undefined;
  let head = local;
  if (advances || isOther) {
    const tip = yield* clone.fetch(remote);
    yield* requireNothingWithdrawn(clone, state, branch, tip, isOther);
    yield* clone.noteFetched(branch, tip);
    if (advances) head = tip;
  }
  if (fields.includes("branch")) yield* clone.switchTo(branch, local !== undefined);
  if (fields.includes("version")) yield* clone.fastForward(branch);
  if (fields.includes("repo")) yield* clone.setOrigin(remote.location, state.origin !== undefined);
  if (head !== undefined && (advances || fields.includes("tags"))) {
    const { tags } = yield* listRemote(clone.git, remote);
    yield* clone.fetchTags(remote, yield* tagsToFetch(clone, state, tags, head), state.tags);
  }
}

function* noteSubmodules(path: string): Asking<Done> {
  if ((yield* host.stat(`${path}/.gitmodules`)) === null) return {};
  return { message: "Its submodules were not checked out. Run `git submodule update --init` in a later task." };
}

export const git = builtIn({
  description: "Clones a git repository and keeps it at the tip of a branch. It never discards local changes.",
  properties: PROPERTIES,
  check({ repo }) {
    readAddress(repo);
    if (repo.startsWith("~")) {
      throw new CallError("`repo` starts with ~, which is not expanded", { hint: "Write the whole path." });
    }
  },
  query: (task) => uncertainInPlan(query(task)),
  *create(task) {
    const { path, branch } = task;
    const remote = yield* remoteOf(task);
    // Through a hard link, the attributes would reach the files of a local repository.
    const options = ["--quiet", "--no-hardlinks", "--origin=origin", `--branch=${branch}`];
    // A clone that is stopped during its checkout lacks files, and yet seems to be up to date.
    yield* changeWithGit(["git", "clone", ...options, "--", remote.location, asOperand(path)], {
      ...transferOptions(remote),
      mustFinish: true,
    });
    yield* setAttributes(`${path}/.`, readAttributes(task.attributes), true);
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
