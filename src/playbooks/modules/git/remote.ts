import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { isFallbackFolder } from "../../connections/fallback-folder.js";
import type { ProgramOptions } from "../../connections/host.js";
import { quote } from "../../connections/quote.js";
import { exitFailure, host } from "../asks.js";
import { CallError } from "../contract.js";
import { type Address, type Login, withoutCredentials } from "./address.js";

/** A repository, and how to reach it. */
export interface GitRemote extends Address {
  readonly acceptsKeys: boolean;
  readonly sshOptions: Readonly<Record<string, string>>;
  /** git's `core.sshCommand`, which is shell text. */
  readonly sshCommand: string | undefined;
}

export interface GitTag {
  readonly name: string;
  readonly object: string;
  /** The object that the tag resolves to. For an annotated tag, this differs from `object`. */
  readonly target: string;
}

/** The branches that were asked for and the tags, as the repository has them now. */
export interface RemoteRefs {
  /** The tip of each branch. */
  readonly branches: ReadonlyMap<string, string>;
  readonly defaultBranch: string | undefined;
  readonly tags: readonly GitTag[];
}

export function gitFailure({ rc, out, err }: RunResult): CallError {
  if (err.includes("dubious ownership")) {
    return new CallError("the clone belongs to another user, so git does not trust it", {
      hint: "Run the task as that user with `with.sudo`, or name them in `attributes.owner`.",
    });
  }
  return exitFailure("git", { rc, out: withoutCredentials(out), err: withoutCredentials(err) });
}

/** A relative path would mean something else from inside the clone. */
export function* absoluteAddress(repo: string): Asking<string> {
  if (repo.startsWith("/") || /^[^/]*:/.test(repo)) return repo;
  const folder = (yield* host.output(["pwd", "-P"])).replace(/\/?\n$/, "");
  // In a fallback folder, `stat` of a relative path throws the error that explains the cause.
  if (isFallbackFolder(folder)) yield* host.stat(repo);
  return `${folder}/${repo}`;
}

const CREDENTIAL_HELPER = `!f() { [ "$1" != get ] || printf 'password=%s\\n' "$KOMBUSTION_GIT_PASSWORD"; }; f`;

/**
 * The credentials go in the environment, which other users cannot read. They are for one server, so no redirect gets
 * them.
 */
function credentialsFor({ server, user, password }: Login): Record<string, string> {
  const settings = [
    // The host's own credential helpers would store a password. If the address has none, they may supply it.
    ...(password === undefined ? [] : ["credential.helper="]),
    `credential.${server}.username=${user}`,
    `credential.${server}.helper=${CREDENTIAL_HELPER}`,
  ];
  return { GIT_CONFIG_PARAMETERS: settings.map(quote).join(" "), KOMBUSTION_GIT_PASSWORD: password ?? "" };
}

/** Options with which git never prompts. `overrides` come first, because ssh keeps the first value of an option. */
function nonInteractiveOptions(
  { sshOptions, sshCommand, login }: GitRemote,
  defaults: string[],
  overrides: string[] = [],
): ProgramOptions {
  const own = Object.entries(sshOptions).map(([name, value]) => `${name}=${value}`);
  const options = [...overrides, ...own, "BatchMode=yes", ...defaults].map((option) => `-o ${quote(option)}`);
  return {
    env: {
      GIT_TERMINAL_PROMPT: "0",
      GCM_INTERACTIVE: "never",
      GIT_SSH_COMMAND: `${sshCommand || "ssh"} ${options.join(" ")}`,
      ...(login && credentialsFor(login)),
    },
  };
}

/** For a clone or a fetch, which may record the key of a new server. */
export const transferOptions = (remote: GitRemote): ProgramOptions =>
  nonInteractiveOptions(remote, remote.acceptsKeys ? ["StrictHostKeyChecking=accept-new"] : []);

/** Runs a git command that contacts the repository and changes nothing. It records no host key. */
export function* probeRemote(command: readonly string[], remote: GitRemote): Asking<RunResult> {
  const strict = remote.acceptsKeys ? ["StrictHostKeyChecking=yes"] : [];
  const result = yield* host.probe(command, nonInteractiveOptions(remote, [...strict, "UpdateHostKeys=no"]));
  // ssh says this only of a server that it has no key for. A changed key has a message of its own.
  if (!remote.acceptsKeys || !/No \S+ host key is known/.test(result.err)) return result;
  const forgetful = nonInteractiveOptions(
    remote,
    ["StrictHostKeyChecking=accept-new"],
    ["UserKnownHostsFile=/dev/null"],
  );
  return yield* host.probe(command, forgetful);
}

/** Asks for the tags and for one branch, or for all. `git` is the program with its global options. */
export function* listRemote(git: readonly string[], remote: GitRemote, branch?: string): Asking<RemoteRefs> {
  const heads = branch === undefined ? ["HEAD", "refs/heads/*"] : [`refs/heads/${branch}`];
  const command = [...git, "ls-remote", "--symref", "--", remote.location, ...heads, "refs/tags/*"];
  const result = yield* probeRemote(command, remote);
  if (result.rc !== 0) throw gitFailure(result);
  const refs = new Map(
    Array.from(result.out.matchAll(/^(\w+)\t(.+)$/gm), ([, object = "", ref = ""]) => [ref, object]),
  );
  const branches = new Map<string, string>();
  const tags: GitTag[] = [];
  for (const [ref, object] of refs) {
    const [, space, name = ""] = /^refs\/(heads|tags)\/([^^*:]+)$/.exec(ref) ?? [];
    if (space === "heads") branches.set(name, object);
    if (space === "tags") tags.push({ name, object, target: refs.get(`${ref}^{}`) ?? object });
  }
  return { branches, tags, defaultBranch: /^ref: refs\/heads\/([^\s-]\S*)\tHEAD$/m.exec(result.out)?.[1] };
}

export function tipOf({ branches }: RemoteRefs, branch: string): string {
  const tip = branches.get(branch);
  if (tip !== undefined) return tip;
  throw new CallError("the repository has no such branch", {
    detail: branch,
    hint: "`branch` is main unless it is given. For a tag or a commit, use `version`.",
  });
}
