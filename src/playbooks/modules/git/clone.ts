import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import type { Attributes, ProgramOptions } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { type GitRemote, type GitTag, gitFailure, transferOptions } from "./remote.js";
import { readSettings, requireHarmless, settingOf } from "./settings.js";

export function* changeWithGit(command: readonly string[], options?: ProgramOptions): Asking<void> {
  const result = yield* host.attempt(command, options);
  if (result.rc !== 0) throw gitFailure(result);
}

export interface CloneState {
  readonly origin: string | undefined;
  readonly sshCommand: string | undefined;
  /** The branch that is checked out, unless HEAD is detached or has no commit. */
  readonly current: string | undefined;
  /** The commit that is checked out, if there is one. */
  readonly head: string | undefined;
  /** The commit of each local branch. */
  readonly commits: ReadonlyMap<string, string>;
  /** The commit of each of origin's branches, as last fetched. */
  readonly fetched: ReadonlyMap<string, string>;
  readonly tags: ReadonlyMap<string, string>;
}

const OTHERS_MAY_WRITE = 0o022;

// git would otherwise silently overwrite ignored files, such as local settings.
const CHECKOUT = ["checkout", "--quiet", "--no-overwrite-ignore"];

/** A working copy on the host. Nothing here discards a commit or an edit. */
export class Clone {
  /** The git command, with the options that make it work on this clone. */
  readonly git: readonly string[];
  /** Whether the task's attributes may let another user edit the clone. */
  readonly #isShared: boolean;

  constructor(
    private readonly path: string,
    private readonly attributes: Attributes,
    program: readonly string[] = ["git"],
  ) {
    const { owner, mode } = attributes;
    this.#isShared = owner !== undefined || ((mode ?? 0) & OTHERS_MAY_WRITE) !== 0;
    this.git = [
      ...program,
      "-C",
      asOperand(path),
      // git does not discover a repository that another user owns, so it is named. That user's hooks must not run.
      ...(this.#isShared ? ["--git-dir=.git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor="] : []),
      // Each submodule has settings and hooks of its own.
      ...(this.#isShared ? ["-c", "submodule.recurse=false", "-c", "fetch.recurseSubmodules=false"] : []),
      // The task's own chmod is not a local change.
      ...(mode === undefined ? [] : ["-c", "core.fileMode=false"]),
      // Maintenance in the background would make files after the attributes are set.
      "-c",
      "gc.autoDetach=false",
      "-c",
      "merge.autoStash=false",
    ];
  }

  private probe(args: readonly string[], input?: string): Asking<RunResult> {
    // In a partial clone, looking for a commit would fetch it.
    return host.probe([...this.git, ...args], { env: { GIT_NO_LAZY_FETCH: "1" }, input });
  }

  private *output(args: readonly string[], input?: string): Asking<string> {
    const result = yield* this.probe(args, input);
    if (result.rc !== 0) throw gitFailure(result);
    return result.out;
  }

  /** Stopped halfway, git would leave a lock, or the files of two commits. */
  private change(...args: string[]): Asking<void> {
    return changeWithGit([...this.git, ...args], { mustFinish: true });
  }

  private *isOnlyOurs(): Asking<boolean> {
    const { owner = "", mode = 0 } = this.attributes;
    if ((mode & OTHERS_MAY_WRITE) !== 0) return false;
    return (yield* host.output(["id", /^\d+$/.test(owner) ? "-u" : "-un"])).trim() === owner;
  }

  *state(): Asking<CloneState> {
    const settings = yield* readSettings(this.git);
    if (this.#isShared) yield* requireHarmless(this.git, settings, () => this.isOnlyOurs());
    const format = "--format=%(HEAD)%(objectname) %(refname)";
    const listed = yield* this.output(["for-each-ref", format, "refs/heads", "refs/remotes/origin", "refs/tags"]);
    const below = (prefix: string): Map<string, string> => {
      const rows = listed.matchAll(new RegExp(`^[* ](\\w+) refs/${prefix}/(.+)$`, "gm"));
      return new Map(Array.from(rows, ([, object = "", name = ""]) => [name, object]));
    };
    const [, tip, current] = /^\*(\w+) refs\/heads\/(.+)$/m.exec(listed) ?? [];
    return {
      origin: settingOf(settings, "remote.origin.url"),
      sshCommand: settingOf(settings, "core.sshcommand"),
      current,
      head: tip ?? ((yield* this.probe(["rev-parse", "--verify", "--quiet", "HEAD"])).out.trim() || undefined),
      commits: below("heads"),
      fetched: below("remotes/origin"),
      tags: below("tags"),
    };
  }

  /** This clone, with any object that git fetches going to `folder`. */
  *withNewObjectsIn(folder: string): Asking<Clone> {
    const own = (yield* this.output(["rev-parse", "--git-path", "objects"])).trimEnd();
    const variables = [`GIT_OBJECT_DIRECTORY=${folder}`, `GIT_ALTERNATE_OBJECT_DIRECTORIES=${own}`];
    const noUpkeep = ["gc.auto=0", "maintenance.auto=false", "fetch.writeCommitGraph=false"];
    const program = ["env", ...variables, "git", ...noUpkeep.flatMap((setting) => ["-c", setting])];
    return new Clone(this.path, this.attributes, program);
  }

  /** The commit whose hash starts so. Unlike a plain rev-parse, this never takes the digits for the name of a ref. */
  *findCommit(hash: string): Asking<string | undefined> {
    const objects = yield* this.output(["rev-parse", `--disambiguate=${hash}`]);
    if (objects === "") return undefined;
    const peeled = yield* this.output(["cat-file", "--batch-check"], objects.replaceAll("\n", "^{commit}\n"));
    const [commit, other] = new Set(peeled.match(/^\w+(?= commit )/gm));
    if (other === undefined) return commit;
    throw new CallError("more than one commit has a hash that starts so", { detail: hash, hint: "Give more digits." });
  }

  *commitOfTag(name: string): Asking<string> {
    return (yield* this.output(["rev-parse", "--verify", `refs/tags/${name}^{commit}`])).trim();
  }

  /** The merge base of two commits. It is empty if there is none, and undefined if one commit has not been fetched. */
  *mergeBase(one: string, other: string): Asking<string | undefined> {
    if (one === other) return one;
    const result = yield* this.probe(["merge-base", one, other]);
    if (result.rc <= 1) return result.out.trim();
    if (/not a valid (commit|object) name/i.test(result.err)) return undefined;
    throw gitFailure(result);
  }

  /** Those of `objects` that are `commit` or one of its ancestors. */
  *withinHistory(commit: string, objects: readonly string[]): Asking<Set<string>> {
    const lines = (texts: readonly string[]): string => texts.map((text) => `${text}\n`).join("");
    if (objects.length === 0) return new Set();
    const known = (yield* this.output(["cat-file", "--batch-check"], lines(objects))).match(/^\w+(?= commit )/gm);
    if (known === null) return new Set();
    const outside = new Set((yield* this.output(["rev-list", "--stdin"], lines([...known, `^${commit}`]))).split("\n"));
    return new Set(known.filter((object) => !outside.has(object)));
  }

  *requireHeadOnSomeRef(): Asking<void> {
    const hasCommit = (yield* this.probe(["rev-parse", "--verify", "--quiet", "HEAD"])).rc !== 1;
    if (hasCommit && (yield* this.output(["for-each-ref", "--count=1", "--contains", "HEAD"])) === "") {
      throw new CallError("HEAD has commits that are on no branch, and switching would lose them", {
        hint: "Put them on a branch on the host.",
      });
    }
  }

  /** Gives the branch's tip, and moves no ref, so that a refusal afterwards leaves the clone as it was. */
  *fetch(remote: GitRemote, branch: string): Asking<string> {
    yield* this.fetchRefs(remote, [`refs/heads/${branch}`]);
    return (yield* this.output(["rev-parse", "--verify", "FETCH_HEAD"])).trim();
  }

  noteFetched(branch: string, tip: string): Asking<void> {
    return this.change("update-ref", tracking(branch), tip);
  }

  /** A tag that is replaced may have been made on the host, so it is kept under another ref. */
  *fetchTags(remote: GitRemote, tags: readonly GitTag[], present: CloneState["tags"]): Asking<void> {
    for (const { name } of tags) {
      const old = present.get(name);
      if (old !== undefined) yield* this.change("update-ref", `refs/replaced-tags/${name}-${old.slice(0, 12)}`, old);
    }
    const refspecs = tags.map(({ name }) => `+refs/tags/${name}:refs/tags/${name}`);
    if (refspecs.length > 0) yield* this.fetchRefs(remote, refspecs);
  }

  fetchRefs(remote: GitRemote, refspecs: readonly string[]): Asking<void> {
    const command = [...this.git, "fetch", "--quiet", "--no-tags", "--", remote.location, ...refspecs];
    return changeWithGit(command, transferOptions(remote));
  }

  *switchTo(branch: string, isLocal: boolean): Asking<void> {
    if (isLocal) return yield* this.change(...CHECKOUT, branch, "--");
    // --track would fail in a clone that was made for a single branch.
    yield* this.change(...CHECKOUT, "--no-track", "-b", branch, tracking(branch), "--");
    yield* this.change("config", `branch.${branch}.remote`, "origin");
    yield* this.change("config", `branch.${branch}.merge`, `refs/heads/${branch}`);
  }

  /** The ref tells this commit from one that was made on the host, even when no branch or tag reaches it. */
  *detachAt(commit: string): Asking<void> {
    yield* this.change("update-ref", `refs/pinned/${commit}`, commit);
    yield* this.change(...CHECKOUT, "--detach", commit, "--");
  }

  fastForward(branch: string): Asking<void> {
    return this.change("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", tracking(branch));
  }

  setOrigin(repo: string, exists: boolean): Asking<void> {
    return this.change("remote", exists ? "set-url" : "add", "--", "origin", repo);
  }
}

const tracking = (branch: string): string => `refs/remotes/origin/${branch}`;
