import type { Asking } from "../../plugin-api/asks.js";
import { exitFailure, host } from "./asks.js";

export const MISSING = "not-found";

const UNIT_SUFFIX = /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;

/** Where systemd looks for a system unit that can be an alias, in its order. */
const UNIT_FOLDERS = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"].map((top) => `${top}/systemd/system`);

const MAX_LINKS = 8;

interface UnitFile {
  readonly name: string;
  /** The state that `systemctl is-enabled` prints. It is `alias` only if the unit behind the alias was not found. */
  readonly state: string;
}

/** The unit that a name stands for. The state `alias` says nothing of whether that unit is enabled. */
export function* findUnitFile(service: string): Asking<UnitFile> {
  let unit = { name: service, state: yield* unitFileState(service) };
  for (let links = 0; unit.state === "alias" && links < MAX_LINKS; links++) {
    const name = yield* aliasTarget(UNIT_SUFFIX.test(unit.name) ? unit.name : `${unit.name}.service`);
    if (name === undefined) break;
    unit = { name, state: yield* unitFileState(name) };
  }
  return unit;
}

export function* unitFileState(service: string): Asking<string> {
  const result = yield* host.probe(["systemctl", "is-enabled", "--", service]);
  const [state] = result.out.match(/\S+/) ?? [];
  if (state !== undefined) return state;
  // Before version 253, systemd prints no state for a unit that does not exist.
  if (result.rc === 1 && /unit file state.*No such file/.test(result.err)) return MISSING;
  throw exitFailure("systemctl", result);
}

function* aliasTarget(alias: string): Asking<string | undefined> {
  const shown = yield* host.probe(["systemctl", "show", "--property=Id", "--", alias]);
  const id = /^Id=(\S+)/m.exec(shown.out)?.[1];
  if (id !== undefined && id !== alias) return id;
  // In an image that is not booted, there is no systemd to ask.
  for (const folder of UNIT_FOLDERS) {
    const link = yield* host.probe(["readlink", `${folder}/${alias}`]);
    const name = link.out.trim().split("/").at(-1);
    if (link.rc === 0 && name !== alias) return name;
  }
  return undefined;
}
