import { type Asking, ask } from "../../../plugin-api/asks.js";
import type { Attributes } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { ATTRIBUTES, differingBelow, octal, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, flag, Refusal, text } from "../contract.js";
import { creating, type Difference, difference, modifying } from "../differences.js";
import { Clone, changeWithGit } from "./clone.js";
import { absoluteAddress, branchCommit, listBranch, transferring, withoutCredentials } from "./remote.js";

const short = (commit: string): string => commit.slice(0, 12);

function* attributeDifferences(path: string, attributes: Attributes): Asking<Difference[]> {
  const { owner, group, mode } = attributes;
  const fields = yield* ask.all([{ owner }, { group }, { mode }].map((one) => differingBelow(`${path}/.`, one)));
  const shown: Record<string, string | undefined> = { owner, group, mode: mode === undefined ? mode : octal(mode) };
  return fields.flat().map((field) => ({ field, diff: `${field}: ${shown[field]} throughout` }));
}

export const git = builtIn({
  description: "Clones a git repository and keeps it at the tip of a branch. It never discards local changes.",
  properties: {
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
      update: flag("Fast-forward an existing clone to the tip of the branch.", true),
      accept_keys: flag("Accept the key of an SSH server that is not yet known. A changed key is still refused.", true),
      ssh_options: {
        type: "object",
        additionalProperties: { type: "string" },
        description: "Options for ssh, named as in ssh_config, such as IdentityFile.",
      },
      attributes: { ...ATTRIBUTES, description: "Set on the directory and on everything in it." },
    },
  },
  *query(task) {
    const { path, branch, update } = task;
    const repo = yield* absoluteAddress(task.repo);
    const attributes = readAttributes(task.attributes);
    const clone = new Clone(path, attributes);
    const [gitDirectory, state, wrongAttributes, listing] = yield* ask.all([
      host.stat(`${path}/.git`),
      clone.state(),
      attributeDifferences(path, attributes),
      ...(update ? [listBranch(clone.git, { ...task, repo })] : []),
    ]);
    // An earlier task may install git or make the repository, so their failures do not count yet.
    if (gitDirectory === null) return creating({ repo: withoutCredentials(repo), branch });
    if (state instanceof Refusal) throw state;

    const differences: Difference[] = [];
    if (state.origin !== repo) {
      differences.push(difference("repo", withoutCredentials(state.origin ?? ""), withoutCredentials(repo)));
    }
    if (state.current === undefined) yield* clone.requireHeadOnSomeRef();
    if (state.current !== branch) differences.push(difference("branch", state.current ?? "", branch));
    const local = state.commits.get(branch);
    const remote = listing && branchCommit(listing, branch);
    if (local !== undefined && remote !== undefined && (yield* clone.isBehind(local, remote))) {
      differences.push(difference("version", short(local), short(remote)));
    }
    return modifying([...differences, ...wrongAttributes]);
  },
  *create(task) {
    const { path, branch } = task;
    const repo = yield* absoluteAddress(task.repo);
    // --branch takes a tag too, which would leave a clone that is on no branch.
    branchCommit(yield* listBranch(["git"], { ...task, repo }), branch);
    // Through a hard link, the attributes would reach the files of a local repository.
    const options = ["--quiet", "--no-hardlinks", "--origin=origin", `--branch=${branch}`];
    yield* changeWithGit(["git", "clone", ...options, "--", repo, asOperand(path)], transferring(task));
    yield* setAttributes(`${path}/.`, readAttributes(task.attributes), true);
  },
  *modify(task, fields) {
    const { path, branch } = task;
    const repo = yield* absoluteAddress(task.repo);
    const attributes = readAttributes(task.attributes);
    const clone = new Clone(path, attributes);
    const state = yield* clone.state();
    if (state instanceof Refusal) throw state;
    const isLocal = state.commits.has(branch);
    try {
      if (fields.includes("version") || !isLocal) yield* clone.fetch(repo, branch, transferring(task));
      if (fields.includes("branch")) yield* clone.switchTo(branch, isLocal);
      if (fields.includes("version")) yield* clone.fastForward(branch);
      if (fields.includes("repo")) yield* clone.setOrigin(repo, state.origin !== undefined);
    } finally {
      // Even a step that failed may have made files.
      yield* setAttributes(`${path}/.`, attributes, true);
    }
  },
});
