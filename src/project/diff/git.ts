import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { failure } from "../../diagnostics/diagnostic.js";
import { errorCode } from "../../diagnostics/system-error.js";
import type { Workspace } from "../../host/project.js";

// Writing even a temporary index would otherwise run hooks, start a daemon, or leave files in the repository.
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

// Git sets these for a hook, and they are right only for the folder that the hook was started in.
const INHERITED = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
const OFFLINE = { GIT_NO_LAZY_FETCH: "1", GIT_LFS_SKIP_SMUDGE: "1" };

/** Git, as run in one folder. Commands block, so that no signal is handled while git is still writing files. */
export class Git {
  constructor(
    readonly directory: string,
    private readonly workspace: Workspace,
  ) {}

  at(directory: string): Git {
    return new Git(directory, this.workspace);
  }

  run(args: readonly string[], index?: string): { output: string | undefined; stderr: string } {
    const { variables, offline } = this.workspace;
    const { error, status, stdout, stderr } = spawnSync("git", [...SETTINGS, ...args], {
      cwd: this.directory,
      env: { ...variables, ...INHERITED, ...(offline && OFFLINE), GIT_INDEX_FILE: index, LC_ALL: "C" },
      encoding: "utf8",
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    if (error === undefined) return { output: status === 0 ? stdout : undefined, stderr: stderr.trim() };
    throw failure(
      "no-git",
      `git cannot be run: ${errorCode(error) === "ENOENT" ? "it is not on the PATH" : error.message}.`,
      {
        hint: "Install git, which diff needs for the old side.",
      },
    );
  }

  /** The entries that a command prints with `-z`. Throws if it fails. */
  list(args: readonly string[], index?: string): string[] {
    const { output, stderr } = this.run(args, index);
    if (output === undefined) throw failure("git", `git ${args[0]} failed: ${stderr}`);
    return output.split("\0").filter(Boolean);
  }

  /** The top of the working tree. */
  root(): string {
    const { output, stderr } = this.run(["rev-parse", "--show-toplevel"]);
    if (output !== undefined) return output.replace(/\n$/, "");
    if (!stderr.includes("not a git repository")) throw failure("git", `git cannot read this folder: ${stderr}`);
    throw failure("no-repository", "This folder is not in a git repository, so there is no revision to compare with.", {
      hint: "Run git init, and commit the project.",
    });
  }

  commitOf(revision: string): string | undefined {
    const resolve = (name: string): string | undefined =>
      this.run(["rev-parse", "--verify", "--quiet", "--end-of-options", name]).output?.match(/^[0-9a-f]+(?=\n$)/)?.[0];
    // In two steps, since a suffix would become part of the text in :/text.
    const object = resolve(revision);
    return object && resolve(`${object}^{commit}`);
  }

  requireCommit(revision: string): string {
    const commit = this.commitOf(revision);
    if (commit !== undefined) return commit;
    if (this.run(["rev-list", "--all", "--max-count=1"]).output === "")
      throw failure("unknown-revision", "The repository has no commits to compare with.", {
        hint: "Commit the project first.",
      });
    const isShallow = this.run(["rev-parse", "--is-shallow-repository"]).output === "true\n";
    throw failure("unknown-revision", `The repository has no revision "${revision}".`, {
      hint: isShallow
        ? "This is a shallow clone. Fetch the revision, or clone with all history (fetch-depth: 0 in GitHub Actions)."
        : "Give one branch, tag or commit. A shallow or single-branch clone may have to fetch it first.",
    });
  }
}
