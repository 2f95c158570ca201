import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import { looseName } from "../../documents/file-names.js";
import type { Workspace } from "../../host/project.js";
import { readJetFile, readShape } from "../language/files.js";
import { NAMES } from "../language/names.js";
import { type Layer, readLayerFile } from "../variables/layer.js";
import { Inventory } from "./inventory.js";

const GROUP = { type: "object", additionalProperties: false, properties: { hosts: NAMES, subgroups: NAMES } } as const;

// Hidden files, and what editors and Windows leave beside the user's own.
const LITTER = /^\.|~$|^#.*#$|^(thumbs\.db|desktop\.ini)$|:zone\.identifier$/i;
const DATA_SUFFIX = /(\.(ya?ml|json))?(\.txt)?$/i;
const COPY_SUFFIX = /\.(bak|old|orig)$/i;

/** Each path is a folder, or a program that prints the inventory. They add to the groups that are `given`. */
export async function readInventory(
  paths: readonly string[],
  workspace: Workspace,
  report: Report,
  { given: inventory = new Inventory(), runsPrograms = true } = {},
): Promise<Inventory> {
  const hasGroups = inventory.groups.size > 1 || inventory.hosts.size > 0;
  const { directory } = workspace;
  for (const path of paths) {
    await report.attempt(async () => {
      const isFolder = isFolderAt(directory, path);
      const isOnlyVariables = hasGroups && !existsSync(resolve(directory, path, "groups"));
      if (isFolder && !isOnlyVariables) await readGroups(inventory, directory, path, report);
      else if (!isFolder && runsPrograms) await (await import("./script.js")).readScript(inventory, path, workspace);
      const root = isFolder ? path : dirname(path);
      await readVariables(inventory.groups, directory, join(root, "group_vars"), "group", report);
      await readVariables(inventory.hosts, directory, join(root, "host_vars"), "host", report);
    });
  }
  report.throwIfFailed();
  return inventory.sealed();
}

function isFolderAt(directory: string, path: string): boolean {
  try {
    return statSync(resolve(directory, path)).isDirectory();
  } catch (error) {
    throw fileFailure("read", path, error);
  }
}

/** The files of a folder, each with the name that it stands for. */
function namedFiles(directory: string, folder: string): [name: string, file: string][] {
  if (!existsSync(resolve(directory, folder))) return [];
  try {
    return readdirSync(resolve(directory, folder))
      .filter((entry) => !LITTER.test(entry))
      .sort()
      .map((entry) => [entry.replace(/\.yml$/, ""), join(folder, entry)]);
  } catch (error) {
    throw fileFailure("read", folder, error);
  }
}

async function readGroups(inventory: Inventory, directory: string, root: string, report: Report): Promise<void> {
  if (!existsSync(resolve(directory, root, "groups"))) {
    throw failure("inventory", `The inventory ${root} has no groups folder.`, {
      hint: `Write each group as a file such as ${join(root, "groups", "web")}, with hosts: [web1, web2].`,
    });
  }
  const files = namedFiles(directory, join(root, "groups"));
  const names = new Set(files.map(([name]) => name));
  for (const [name, file] of files) {
    if (stemOf(name) !== name) warnOfSuffix(`This group is called ${name}`, file, report);
    if (COPY_SUFFIX.test(name) && names.has(stemOf(name.replace(COPY_SUFFIX, "")))) {
      report.warn(
        "inventory",
        `This looks like an old copy, but is read as the group ${name}, so its hosts are in all.`,
        {
          file,
          hint: "Delete it, or move it out of the folder.",
        },
      );
    }
    await report.attempt(() => {
      const about = { code: "inventory", subject: `The group ${name}`, place: { file } };
      const { hosts = [], subgroups = [] } = readShape(
        readJetFile(directory, file, { report }) ?? new Map(),
        GROUP,
        about,
      );
      inventory.group(name);
      for (const host of hosts) inventory.addHost(name, host);
      for (const subgroup of subgroups) inventory.addSubgroup(name, subgroup);
    });
  }
}

/** As in Jet, a file replaces all that was known, and one for an unknown name is left unread. */
async function readVariables(
  owners: ReadonlyMap<string, { variables?: Layer }>,
  directory: string,
  folder: string,
  kind: string,
  report: Report,
): Promise<void> {
  const byLooseName = new Map(Array.from(owners.keys(), (name) => [looseName(name), name]));
  const read = new Map<string, string>();
  for (const [name, file] of namedFiles(directory, folder)) {
    const owner = owners.get(name);
    if (owner === undefined) {
      const meant = byLooseName.get(looseName(stemOf(name)));
      if (owners.has(stemOf(name))) warnOfSuffix("This file is not read", file, report);
      else if (meant !== undefined) {
        const hint = `Rename it to ${meant}.yml.`;
        report.warn("inventory", `This file is not read: the ${kind} is spelt ${meant}.`, { file, hint });
      }
      continue;
    }
    if (read.has(name)) {
      const details = { file: read.get(name), hint: "Move the variables into one of the two." };
      report.warn("inventory", `This file has no effect: ${file} replaces it.`, details);
    }
    read.set(name, file);
    owner.variables = await report.attempt(() => {
      if (!isFolderAt(directory, file)) return readLayerFile(directory, file, `vars of ${kind} ${name}`, report);
      throw failure("cannot-read", `Cannot read ${file}: it is a folder.`, {
        hint: `Put the variables of the ${kind} in one file, ${join(folder, name)}.yml.`,
      });
    });
  }
}

const stemOf = (name: string): string => name.replace(DATA_SUFFIX, "");

function warnOfSuffix(effect: string, file: string, report: Report): void {
  report.warn("inventory", `${effect}: only the suffix .yml is dropped from a name.`, {
    file,
    hint: "Rename it to end in .yml.",
  });
}
