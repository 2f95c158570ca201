import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

const INVENTORY_NAME = /inventor(y|ies)|^hosts$/i;
const ENVIRONMENTS_NAME = /^env(ironment)?s?$/i;
// An Ansible inventory cannot be read, but shows that other hosts are meant.
const ANSIBLE_INVENTORY = /^(inventory(\.ini|\.ya?ml)?|hosts\.ini)$/;
const GROUP_KEY = /(^|[{,])\s*"?(hosts|subgroups)"?\s*:/m;

/** The inventories in the working directory and beside the playbooks, as paths for `--inventory`. No program is run. */
export function inventoriesNear(playbooks: readonly string[], directory: string): string[] {
  const folders = playbooks.flatMap((file) => {
    const folder = dirname(resolve(directory, file));
    return /^play(book)?s$/.test(basename(folder)) ? [folder, dirname(folder)] : [folder];
  });
  const found = [...new Set([directory, ...folders])].flatMap((folder) => inventoriesIn(folder, 2, false));
  return [...new Set(found)].map((path) => relative(directory, path) || ".");
}

/**
 * Any executable counts as a dynamic inventory in a folder that is named for inventories, or that has their variables.
 */
function inventoriesIn(folder: string, depth: number, isNamedSo: boolean): string[] {
  const names = entriesOf(folder);
  if (names.includes("groups") && hasGroups(join(folder, "groups"))) return [folder];
  const takesPrograms = isNamedSo || names.includes("group_vars") || names.includes("host_vars");
  return names.flatMap((name) => {
    const path = join(folder, name);
    const isNamed = INVENTORY_NAME.test(name);
    const status = statusOf(path);
    if (status?.isFile() && ANSIBLE_INVENTORY.test(name)) return [path];
    if (status?.isFile()) return (isNamed || takesPrograms) && isProgram(name, status) ? [path] : [];
    if (!status?.isDirectory()) return [];
    if (depth > 0 && (isNamed || isNamedSo || ENVIRONMENTS_NAME.test(name)))
      return inventoriesIn(path, depth - 1, isNamed || isNamedSo);
    return hasGroups(join(path, "groups")) ? [path] : [];
  });
}

// Some file systems mark every file as executable.
const isProgram = (name: string, { mode }: Stats): boolean => (mode & 0o111) !== 0 && !/\.(ya?ml|md|txt)$/.test(name);

function hasGroups(folder: string): boolean {
  return entriesOf(folder).some((name) => {
    const file = join(folder, name);
    try {
      return statSync(file).isFile() && GROUP_KEY.test(readFileSync(file, "utf8"));
    } catch {
      // A file that cannot be read may list hosts.
      return true;
    }
  });
}

function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith("."))
      .sort();
  } catch {
    return [];
  }
}

function statusOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
