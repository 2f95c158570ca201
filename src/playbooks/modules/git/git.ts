import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import type { Attributes } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { ATTRIBUTES, differingBelow, octal, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, flag, Refusal, text } from "../contract.js";
import { creating, type Difference, difference, modifying, provisionally } from "../differences.js";
import { Clone, changeWithGit } from "./clone.js";
import { absoluteAddress, branchCommit, transferring, withoutCredentials } from "./remote.js";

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
    update: flag("Fast-forward an existing clone to the tip of the branch.", true),
    accept_keys: flag("Accept the key of an SSH server that is not yet known. A changed key is still refused.", true),
    ssh_options: {
      type: "object",
      additionalProperties: { type: "string" },
      description: "Options for ssh, named as in ssh_config, such as IdentityFile.",
    },
    attributes: { ...ATTRIBUTES, description: "Set on the directory and on everything in it." },
  },
} as const;

type Task = ValueOf<typeof PROPERTIES>;

const short = (commit: string): string => commit.slice(0, 12);

function* attributeDifferences(path: string, attributes: Attributes): Asking<Difference[]> {
  const { owner, group, mode } = attributes;
  const fields = yield* differingBelow(`${path}/.`, attributes);
  const shown: Record<string, string | undefined> = { owner, group, mode: mode === undefined ? mode : octal(mode) };
  return fields.map((field) => ({ field, diff: `${field}: ${shown[field]} throughout` }));
}

function* query(task: Task): Asking<Verdict> {
  const { path, branch, update } = task;
  const repo = yield* absoluteAddress(task.repo);
  if ((yield* host.stat(`${path}/.git`)) === null) {
    if ((yield* host.probe(["ls", "-A", asOperand(path)])).out !== "") {
      throw new Refusal("the path is neither a clone nor an empty directory", { detail: path });
    }
    // git clone would take a tag too, and leave a clone that is on no branch.
    yield* branchCommit(["git"], { ...task, repo });
    return creating({ repo: withoutCredentials(repo), branch });
  }
  const attributes = readAttributes(task.attributes);
  const clone = new Clone(path, attributes);
  const state = yield* clone.state();
  const differences: Difference[] = [];
  if (state.origin !== repo) {
    differences.push(difference("repo", withoutCredentials(state.origin ?? ""), withoutCredentials(repo)));
  }
  if (state.current === undefined) yield* clone.requireHeadOnSomeRef();
  if (state.current !== branch) differences.push(difference("branch", state.current ?? "", branch));
  const local = state.commits.get(branch);
  const remote = update || local === undefined ? yield* branchCommit(clone.git, { ...task, repo }) : undefined;
  if (local !== undefined && remote !== undefined && (yield* clone.isBehind(local, remote))) {
    differences.push(difference("version", short(local), short(remote)));
  }
  return modifying([...differences, ...(yield* attributeDifferences(path, attributes))]);
}

export const git = builtIn({
  description: "Clones a git repository and keeps it at the tip of a branch. It never discards local changes.",
  properties: PROPERTIES,
  query: (task) => provisionally(query(task)),
  *create(task) {
    const { path, branch } = task;
    const repo = yield* absoluteAddress(task.repo);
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
