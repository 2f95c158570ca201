import { failure } from "../../diagnostics/diagnostic.js";

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/cannot start ssh.*ENOENT/, "Install the OpenSSH client (on Debian, openssh-client), and put it on PATH."],
  [/EMFILE|Too many open files/, "Lower --max-connections, or raise `ulimit -n`."],
  [
    /IDENTIFICATION HAS CHANGED/,
    "The host's key has changed. Only if you know why, remove the old key with `ssh-keygen -R` and connect once with ssh.",
  ],
  [
    /Host key verification failed/,
    "The host's key is not known. Connect once with ssh to check and accept it, or add it to known_hosts.",
  ],
  [
    /Permission denied \(|Too many authentication failures/,
    "Check the user (--user) and the key: add it to the agent or set jet_ssh_private_key_file. For a password, use --ask-login-password.",
  ],
  [/agent has no|authentication agent/, "Add the key with `ssh-add`. `ssh-add -L` shows each key's comment."],
  [/Could not resolve hostname/, "Check the host's name, or set jet_ssh_hostname."],
  [/Connection refused|timed out|No route to host|unreachable/, "Check that the host is up, and its address and port."],
  [/Bad configuration|bad configuration|Can't open user config/, "Correct the OpenSSH configuration file."],
];

/** Whether sshd hung up before its greeting, as it does when too many are logging in. */
export const isRejectedAsBusy = (words: string): boolean =>
  /exchange_identification: .*(closed|reset)|Exceeded MaxStartups|Not allowed at this time/i.test(words) &&
  !/open failed|Permission denied|verification failed|resolve hostname|refused|timed out/.test(words);

export function sshFailure(name: string, words: string): Error {
  const hint = HINTS.find(([pattern]) => pattern.test(words))?.[1] ?? "Check that `ssh HOST sh` gives a shell there.";
  const text = words.replace(/^@+\n/gm, "") || "the login ended without a word";
  return failure("unreachable", `cannot connect to ${name}: ${text}`, { hint });
}
