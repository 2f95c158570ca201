import { posix } from "node:path";
import type { Asking } from "../../../../plugin-api/asks.js";
import { exitFailure, host } from "../../asks.js";
import { CallError } from "../../contract.js";
import { withoutCredentials } from "../../git/address.js";
import { inScratch } from "../../scratch.js";
import { aptIndex, aptUpdate, CACHE_IN_MEMORY, confineTo, settings } from "../apt-index.js";
import { stage } from "./host-files.js";
import type { Repository, Trial } from "./repository.js";
import type { Address } from "./values.js";

export const MAIN_LIST = "/etc/apt/sources.list";
export const SOURCES_FOLDER = "/etc/apt/sources.list.d";

/** The options with which apt reads this entry and no other. The extension of `path` tells its format. */
function* only(entry: string, path: string, scratch: string): Asking<string[]> {
  const staged = `${scratch}/only${posix.extname(path)}`;
  yield* stage(staged, entry);
  return settings(`Dir::Etc::sourcelist=${staged}`, "Dir::Etc::sourceparts=-");
}

// The folder $1 has the new file, and gets a link to each of the others.
const READ_SOURCES = `for file in ${SOURCES_FOLDER}/*; do ln -s "$file" "$1/" 2>/dev/null; done
shift; apt-get indextargets --no-release-info "$@" >/dev/null`;

/** apt refuses every command while two entries give one repository different keys. */
function* check({ scratch, path, text }: Trial): Asking<void> {
  const parts = `${scratch}/parts`;
  const [staged, list] =
    path === MAIN_LIST ? [`${parts}/main`, `${parts}/main`] : [`${parts}/${posix.basename(path)}`, MAIN_LIST];
  yield* stage(staged, text);
  const options = [...settings(`Dir::Etc::sourcelist=${list}`, `Dir::Etc::sourceparts=${parts}`), ...CACHE_IN_MEMORY];
  const result = yield* host.probe(["sh", "-c", READ_SOURCES, "sh", parts, ...options]);
  if (result.rc === 127) throw exitFailure("apt-get", result);
  if (result.rc === 0) return;
  throw new CallError("apt could not read its sources with this repository among them", {
    detail: withoutCredentials(result.err.trim().replaceAll(parts, SOURCES_FOLDER)),
    hint: "If another file has the same repository, remove it from there first.",
  });
}

function* tryOut({ scratch, entry, credentials, path }: Trial): Asking<void> {
  const hasLogin = (yield* host.stat(credentials)) !== null;
  const login = hasLogin ? settings(`Dir::Etc::netrc=${credentials}`, `Dir::Etc::netrcparts=${scratch}/lists`) : [];
  const printed = yield* aptUpdate([...(yield* confineTo(scratch)), ...(yield* only(entry, path, scratch)), ...login]);
  // For apt this is only a warning.
  const [, component] = /doesn't have the component '([^']*)'/.exec(printed) ?? [];
  if (component !== undefined) throw new CallError("the repository has no such component", { detail: component });
}

const refresh = (path: string, entry: string): Asking<void> =>
  inScratch(function* (scratch) {
    const keepingOthers = [...settings("APT::Get::List-Cleanup=false"), ...CACHE_IN_MEMORY];
    yield* aptUpdate([...(yield* only(entry, path, scratch)), ...keepingOthers]);
  });

/** apt takes a machine with no scheme to mean https. */
function loginLine({ url, login }: Address): string {
  if (login === undefined) return "";
  const words = { machine: url.replace(/^https:\/\/|\?.*/g, ""), login: login.user, password: login.password };
  const given = Object.entries(words).filter(([, value]) => value !== "");
  return `${given.flat().join(" ")}\n`;
}

/** What the two formats of apt's sources share. `name` names the file for the credentials. */
export function aptSources(
  name: string,
  addresses: readonly Address[],
): Omit<Repository, "find" | "entry" | "isEnabled"> {
  const logins = addresses.map(loginLine).join("");
  return {
    index: aptIndex,
    sourcePatterns: [MAIN_LIST, `${SOURCES_FOLDER}/*.list`, `${SOURCES_FOLDER}/*.sources`],
    credentials: { path: `/etc/apt/auth.conf.d/kombustion-${name}.conf`, text: logins || undefined },
    hasLogin: logins !== "",
    keyPath: (source) => `/etc/apt/keyrings/${posix.parse(source).name.replace(/[^\w.-]/g, "_")}.asc`,
    check,
    tryOut,
    refresh,
    refreshesAll: true,
  };
}
