import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import type { RunOptions } from "../../connections/host.js";
import { quote } from "../../connections/quote.js";
import { exitFailure, host } from "../asks.js";
import { Refusal } from "../contract.js";

/** A branch of a repository, and how to reach it. */
export interface Remote {
  readonly repo: string;
  readonly branch: string;
  readonly accept_keys: boolean;
  readonly ssh_options?: Readonly<Record<string, string>>;
}

/** Hides all before the `@` of a URL, since a token is often given as the user name, and any query. */
export const withoutCredentials = (text: string): string =>
  text.replace(/(:\/\/)[^/\n]*@/g, "$1***@").replace(/(:\/\/[^\s?]*\?)[^\s']+/g, "$1***");

export function gitFailure({ rc, out, err }: RunResult): Refusal {
  if (err.includes("dubious ownership")) {
    return new Refusal("the clone belongs to another user, so git does not trust it", {
      hint: "Run the task as that user with `with.sudo`, or name them in `attributes.owner`.",
    });
  }
  return exitFailure("git", { rc, out: withoutCredentials(out), err: withoutCredentials(err) });
}

/** A relative path would mean something else from inside the clone. */
export function* absoluteAddress(repo: string): Asking<string> {
  if (repo.startsWith("/") || /^[^/]*:/.test(repo)) return repo;
  return `${(yield* host.output(["pwd", "-P"])).replace(/\/?\n$/, "")}/${repo}`;
}

/** ssh keeps the first value that it is given for an option. */
function unattended({ ssh_options = {} }: Remote, defaults: string[], overrides: string[] = []): RunOptions {
  const own = Object.entries(ssh_options).map(([name, value]) => `${name}=${value}`);
  const options = [...overrides, ...own, "BatchMode=yes", ...defaults].map((option) => `-o ${quote(option)}`);
  return { env: { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", GIT_SSH_COMMAND: `ssh ${options.join(" ")}` } };
}

/** For a clone or a fetch, which may record the key of a new server. */
export const transferring = (remote: Remote): RunOptions =>
  unattended(remote, remote.accept_keys ? ["StrictHostKeyChecking=accept-new"] : []);

function* listBranch(git: readonly string[], remote: Remote): Asking<RunResult> {
  const command = [...git, "ls-remote", "--", remote.repo, `refs/heads/${remote.branch}`];
  const strict = remote.accept_keys ? ["StrictHostKeyChecking=yes"] : [];
  const result = yield* host.probe(command, unattended(remote, [...strict, "UpdateHostKeys=no"]));
  // ssh says this only of a server that it has no key for. A changed key has a message of its own.
  if (!remote.accept_keys || !/No \S+ host key is known/.test(result.err)) return result;
  const forgetful = unattended(remote, ["StrictHostKeyChecking=accept-new"], ["UserKnownHostsFile=/dev/null"]);
  return yield* host.probe(command, forgetful);
}

/** Asks for the branch's commit, and records no host key. `git` is the program with its global options. */
export function* branchCommit(git: readonly string[], remote: Remote): Asking<string> {
  const { branch } = remote;
  const listing = yield* listBranch(git, remote);
  if (listing.rc !== 0) throw gitFailure(listing);
  const rows = listing.out.split("\n").map((line) => line.split("\t"));
  const commit = rows.find(([, ref]) => ref === `refs/heads/${branch}`)?.[0];
  if (commit !== undefined) return commit;
  throw new Refusal("the repository has no such branch", {
    detail: branch,
    hint: "`branch` is main unless it is given. It cannot name a tag or a commit.",
  });
}
