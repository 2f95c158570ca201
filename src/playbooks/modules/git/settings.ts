import type { Asking } from "../../../plugin-api/asks.js";
import { host } from "../asks.js";
import { CallError } from "../contract.js";
import { gitFailure } from "./remote.js";

/** What git writes itself, and common settings that can name neither a program, a file nor a server to go through. */
const HARMLESS = new RegExp(
  `^(${[
    "core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)",
    "core\\.(autocrlf|eol|safecrlf|quotepath|sharedrepository|sparsecheckout|sparsecheckoutcone)",
    // `Clone` overrides these two settings.
    "core\\.(hookspath|fsmonitor)",
    "extensions\\.(objectformat|refstorage)",
    "remote\\.[^:/]+\\.(url|pushurl|fetch|push|tagopt|prune)",
    "branch\\..+\\.(remote|pushremote|merge|rebase|description)",
    "submodule\\..+\\.(url|active|branch)",
    "submodule\\.active|user\\.(name|email)|pull\\.(rebase|ff)|push\\.default|fetch\\.prune|gc\\.auto",
    "lfs\\.repositoryformatversion|(color|advice|alias|safe)\\..+",
  ].join("|")})$`,
);

interface GitSetting {
  /** As in `file:/etc/gitconfig`. */
  readonly origin: string;
  readonly key: string;
  readonly value: string;
}

/** git's configuration, weakest first. `git` is the program with its global options. */
export function* readSettings(git: readonly string[], scope: readonly string[] = []): Asking<GitSetting[]> {
  const result = yield* host.probe([...git, "config", ...scope, "--list", "--null", "--show-origin"]);
  if (result.rc !== 0) throw gitFailure(result);
  const entries = result.out.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g);
  return Array.from(entries, ([, origin = "", key = "", value = ""]) => ({ origin, key, value }));
}

export const settingOf = (settings: readonly GitSetting[], key: string): string | undefined =>
  settings.findLast((setting) => setting.key === key)?.value;

/** Refuses settings that could make git run a program as the task's user, in a clone that another user can edit. */
export function* requireHarmless(
  git: readonly string[],
  settings: readonly GitSetting[],
  isOwn: () => Asking<boolean>,
): Asking<void> {
  // A repository's own file is called config, and any other that it includes shows as the key `include.path`.
  const suspects = settings.filter(({ origin, key }) => origin.endsWith("/config") && !HARMLESS.test(key));
  if (suspects.length === 0 || (yield* isOwn())) return;
  const keys = (yield* readSettings(git, ["--local"])).map(({ key }) => key).filter((key) => !HARMLESS.test(key));
  if (keys.length === 0) return;
  throw new CallError("another user can edit the clone, and its .git/config has settings that could run a program", {
    // The middle of a key may be an address with a password.
    detail: [...new Set(keys.map((key) => key.replace(/\..*[:@].*\./s, ".***.")))].join(", "),
    hint: "Run the task as the clone's owner, with `with.sudo`, or move these settings to the task's user's ~/.gitconfig.",
  });
}
