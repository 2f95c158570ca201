import type { Asking } from "../../../../plugin-api/asks.js";
import type { PredictedChanges } from "../../../run/predicted-changes.js";
import { host } from "../../asks.js";
import { CallError, type ModuleContext } from "../../contract.js";
import { curl, isLoopback, parseUrl, shownUrl } from "../../curl.js";
import { inspect } from "../../files/plan-checks.js";
import { fingerprintsOf, hasKey, type PublicKey, readKeys } from "./openpgp.js";

const MAX_KEY_BYTES = 1024 * 1024;

export const SIGNING_KEY = {
  type: ["string", "array"],
  minLength: 1,
  minItems: 1,
  items: { type: "string", minLength: 1 },
  description: "The signing key: a URL, armoured text, a file in files/, or an absolute path on the host. Or a list.",
} as const;

const FINGERPRINT_PATTERN = "^(0x)?( *[0-9A-Fa-f]){40}(( *[0-9A-Fa-f]){24})?$";

export const FINGERPRINT = {
  type: ["string", "array"],
  pattern: FINGERPRINT_PATTERN,
  minItems: 1,
  items: { type: "string", pattern: FINGERPRINT_PATTERN },
  description: "The whole fingerprint of the primary key, or a list of them. No other key is trusted.",
} as const;

/** Where a task's keys come from. */
export interface KeySources {
  readonly urls: readonly string[];
  /** Files on the host, which are used where they are. */
  readonly paths: readonly string[];
  /** The keys that the playbook itself holds. */
  readonly given: readonly PublicKey[];
  readonly pins: readonly string[];
}

export type OneOrMore = string | readonly string[] | undefined;

export const listOf = (given: OneOrMore): string[] => [given ?? []].flat();

function checkUrl(text: string, isPinned: boolean): void {
  const { protocol, hostname } = parseUrl(text);
  if (protocol === "http:" && !isPinned && !isLoopback(hostname)) {
    throw new CallError("anyone on the way could replace a key that is fetched over http", {
      hint: "Use https, or give the key's `fingerprint`.",
    });
  }
}

/** Sorts the task's keys by kind, and throws for a fault that needs no host. `files` are names in the playbook. */
export function sortKeys(keys: OneOrMore, fingerprints: OneOrMore): KeySources & { files: string[] } {
  const pins = listOf(fingerprints).map((pin) => pin.replace(/^0x| /g, "").toUpperCase());
  const sorted = { urls: [] as string[], paths: [] as string[], files: [] as string[], given: [] as PublicKey[], pins };
  if (pins.length > 0 && listOf(keys).length === 0)
    throw new CallError("`fingerprint` has no key to check", { hint: "Give the key too." });
  for (const key of listOf(keys)) {
    if (key.includes("-----BEGIN ")) sorted.given.push(...readKeys(Buffer.from(key)));
    else if (/\$\{?(releasever|basearch|arch)/.test(key)) {
      throw new CallError("the package manager's variables are not expanded in the address of a key", {
        hint: "Use a fact, such as {{ jet_os_release_version_id }}.",
      });
    } else if (/^(file:)?\//.test(key)) {
      const path = key.replace(/^file:(\/\/)?/, "");
      if (!/^\/[\w./+@~-]+$/.test(path))
        throw new CallError("the path of a key may have only letters, digits and . / + @ ~ - _", { detail: path });
      sorted.paths.push(path);
    } else if (key.includes("://")) {
      checkUrl(key, pins.length > 0);
      sorted.urls.push(key);
    } else sorted.files.push(key);
  }
  return sorted;
}

export async function readKeySources(keys: OneOrMore, pins: OneOrMore, task: ModuleContext): Promise<KeySources> {
  const { files, given, ...rest } = sortKeys(keys, pins);
  const all = [...given];
  for (const name of files) {
    const content = await task.file(name);
    if (content.size > MAX_KEY_BYTES) throw new CallError("the key's file is over the limit of 1 MB", { detail: name });
    const chunks: Uint8Array[] = [];
    for await (const chunk of content.chunks()) chunks.push(chunk);
    all.push(...readKeys(Buffer.concat(chunks)));
  }
  return { ...rest, given: all };
}

function* download(urls: readonly string[]): Asking<PublicKey[]> {
  const keys: PublicKey[] = [];
  for (const url of urls) {
    const { status, body } = yield* curl({ url, writes: false, maxBytes: MAX_KEY_BYTES });
    if (status !== 200) throw new CallError(`the key's server answered ${status}`, { detail: shownUrl(parseUrl(url)) });
    keys.push(...readKeys(body));
  }
  return keys;
}

function* readOnHost(paths: readonly string[], predicted: PredictedChanges | undefined): Asking<PublicKey[]> {
  const keys: PublicKey[] = [];
  for (const path of paths) {
    if ((yield* inspect(path, predicted)) === null) {
      throw new CallError("the host has no such key file", {
        detail: path,
        hint: "An absolute path is on the host. For a file of the playbook, give its name in files/.",
      });
    }
    keys.push(...readKeys(yield* host.read(path)));
  }
  return keys;
}

export interface ChosenKeys {
  /** The keys for the repository's own key file. */
  readonly stored: readonly PublicKey[];
  readonly onHost: readonly PublicKey[];
  readonly notes: readonly string[];
}

/** The keys to trust. `installed` are those in the repository's key file now. */
export function* chooseKeys(
  { urls, paths, given, pins }: KeySources,
  installed: readonly PublicKey[],
  predicted: PredictedChanges | undefined,
): Asking<ChosenKeys> {
  const onHost = yield* readOnHost(paths, predicted);
  const isPinned = ({ fingerprint }: PublicKey): boolean => pins.length === 0 || pins.includes(fingerprint);
  const hasPins = (keys: readonly PublicKey[]): boolean => pins.every((fingerprint) => hasKey(keys, { fingerprint }));
  const notes: string[] = [];
  let fetched: readonly PublicKey[];
  try {
    fetched = yield* download(urls);
  } catch (error) {
    // A server that is down is no reason to fail a host that has its key.
    if (!(error instanceof CallError) || installed.length === 0 || !hasPins([...installed, ...given, ...onHost]))
      throw error;
    fetched = installed;
    notes.push(`The installed key was kept, and not compared with the one at its URL: ${error.message}.`);
  }
  const unknown = fetched.filter((key) => !hasKey(installed, key));
  if (pins.length === 0 && installed.length > 0 && unknown.length > 0) {
    throw new CallError("the key at the URL is not the one that the host trusts", {
      detail: `trusted: ${fingerprintsOf(installed)}\nat the URL: ${fingerprintsOf(fetched)}`,
      hint: "If the repository's owner has announced the new key, give it under `fingerprint`.",
    });
  }
  const offered = [...given, ...fetched];
  if (!hasPins([...offered, ...onHost]) || !onHost.every(isPinned)) {
    throw new CallError("the key does not have the task's `fingerprint`", {
      detail: `wanted: ${pins.join(", ")}\nfound: ${fingerprintsOf([...offered, ...onHost])}`,
      hint: "Compare both with what the repository's owner has published. A file on the host may hold no other key.",
    });
  }
  const stored = offered.filter((key, at) => isPinned(key) && !hasKey(offered.slice(0, at), key));
  return { stored, onHost, notes };
}
