import type { Asking } from "../../../../plugin-api/asks.js";
import { host } from "../../asks.js";
import { armour, dearmour, hasKey, keysIfAny, type PublicKey } from "./openpgp.js";

export const RPM_KEY_FOLDER = "/etc/pki/rpm-gpg";

// The second folder has SUSE's own keys.
const OTHER_KEYS = `find ${RPM_KEY_FOLDER} /usr/lib/rpm/gnupg/keys -type f ! -path "$1" -exec cat {} +`;

/** Those of `keys` that rpm trusts, each with the name of the package that stands for it. */
export function* importedOf(keys: readonly PublicKey[]): Asking<(PublicKey & { name: string })[]> {
  if (keys.length === 0) return [];
  const { out } = yield* host.probe(["rpm", "--query", "--queryformat", "%{VERSION}-%{RELEASE}\\n", "gpg-pubkey"]);
  const rows = [...out.matchAll(/^([\da-f]{8,})-\w+$/gm)];
  return keys.flatMap((key) =>
    rows.flatMap(([row, id = ""]) =>
      key.fingerprint.endsWith(id.toUpperCase()) ? { ...key, name: `gpg-pubkey-${row}` } : [],
    ),
  );
}

export function* importKeys(keys: readonly PublicKey[]): Asking<void> {
  // rpm cannot read a key from a pipe.
  const script = 'file=$(mktemp) || exit; cat >"$file" && rpm --import "$file"; status=$?; rm -f "$file"; exit $status';
  if (keys.length > 0) yield* host.change(["sh", "-c", script], { input: armour(keys), mustFinish: true });
}

export function* eraseKeys(keys: readonly PublicKey[]): Asking<void> {
  const names = (yield* importedOf(keys)).map(({ name }) => name);
  if (names.length > 0) yield* host.change(["rpm", "--erase", "--allmatches", ...names], { mustFinish: true });
}

/** Those of `keys` that no key file but `own` holds. The others belong to another repository too, or to the system. */
export function* usedNowhereElse(keys: readonly PublicKey[], own: string): Asking<PublicKey[]> {
  if (keys.length === 0) return [];
  const others = dearmour((yield* host.probe(["sh", "-c", OTHER_KEYS, "sh", own])).out).flatMap(keysIfAny);
  return keys.filter((key) => !hasKey(others, key));
}
