import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import type { Attributes, RunOptions } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { Refusal } from "../contract.js";
import { gitFailure } from "./remote.js";

export function* changeWithGit(command: readonly string[], options?: RunOptions): Asking<void> {
  const result = yield* host.attempt(command, options);
  if (result.rc !== 0) throw gitFailure(result);
}

export interface CloneState {
  readonly origin: string | undefined;
  /** The branch that is checked out, unless HEAD is detached or has no commit. */
  readonly current: string | undefined;
  /** Of each local branch. */
  readonly commits: ReadonlyMap<string, string>;
}

/** A working copy on the host. Nothing here discards a commit or an edit. */
export class Clone {
  /** The program, with the options that make it work on this clone. */
  readonly git: readonly string[];

  constructor(path: string, { owner, mode }: Attributes) {
    this.git = [
      ...["git", "-C", asOperand(path)],
      // git will not discover a repository that the task gave away, so it is named. Its owner's hooks must not run.
      ...(owner === undefined ? [] : ["--git-dir=.git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="]),
      // The task's own chmod is not a local change.
      ...(mode === undefined ? [] : ["-c", "core.fileMode=false"]),
      // Maintenance in the background would make files after the attributes are set.
      ...["-c", "gc.autoDetach=false", "-c", "merge.autoStash=false"],
    ];
  }

  private probe(...args: string[]): Asking<RunResult> {
    // In a partial clone, looking for a commit would fetch it.
    return host.probe([...this.git, ...args], { env: { GIT_NO_LAZY_FETCH: "1" } });
  }

  private change(...args: string[]): Asking<void> {
    return changeWithGit([...this.git, ...args]);
  }

  *state(): Asking<CloneState> {
    const branches = yield* this.probe("for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads");
    if (branches.rc !== 0) throw gitFailure(branches);
    const origin = yield* this.probe("config", "--local", "--get", "remote.origin.url");
    const rows = [...branches.out.matchAll(/^([* ])(\w+) refs\/heads\/(.+)$/gm)];
    return {
      origin: origin.rc === 0 ? origin.out.replace(/\n$/, "") : undefined,
      current: rows.find(([, mark]) => mark === "*")?.[3],
      commits: new Map(rows.map(([, , commit = "", name = ""]) => [name, commit])),
    };
  }

  /** Whether `local` lacks something of `remote`. It refuses if each is known to have what the other lacks. */
  *isBehind(local: string, remote: string): Asking<boolean> {
    if (local === remote) return false;
    const { rc, out } = yield* this.probe("merge-base", local, remote);
    const isFetched = rc <= 1;
    if (!isFetched || out.trim() === local) return true;
    if (out.trim() === remote) return false;
    throw new Refusal("the local branch and the repository's have diverged", {
      hint: "Merge or reset it on the host, or remove the clone.",
    });
  }

  *requireHeadOnSomeRef(): Asking<void> {
    const { rc, out } = yield* this.probe("for-each-ref", "--count=1", "--contains", "HEAD");
    if (rc === 0 && out === "") {
      throw new Refusal("HEAD has commits that are on no branch, and switching would lose them", {
        hint: "Put them on a branch on the host.",
      });
    }
  }

  fetch(repo: string, branch: string, options: RunOptions): Asking<void> {
    return changeWithGit(
      [...this.git, "fetch", "--quiet", "--", repo, `+refs/heads/${branch}:${tracking(branch)}`],
      options,
    );
  }

  *switchTo(branch: string, isLocal: boolean): Asking<void> {
    // Ignored files, such as local settings, are otherwise overwritten without a word.
    const checkout = ["checkout", "--quiet", "--no-overwrite-ignore"];
    if (isLocal) return yield* this.change(...checkout, branch, "--");
    // --track would fail in a clone that was made for a single branch.
    yield* this.change(...checkout, "--no-track", "-b", branch, tracking(branch), "--");
    yield* this.change("config", `branch.${branch}.remote`, "origin");
    yield* this.change("config", `branch.${branch}.merge`, `refs/heads/${branch}`);
  }

  fastForward(branch: string): Asking<void> {
    return this.change("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", tracking(branch));
  }

  setOrigin(repo: string, exists: boolean): Asking<void> {
    return this.change("remote", exists ? "set-url" : "add", "--", "origin", repo);
  }
}

const tracking = (branch: string): string => `refs/remotes/origin/${branch}`;
