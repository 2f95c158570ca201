import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import type { Workspace } from "../../host/project.js";
import { readJetFile, readShape } from "../language/files.js";
import { NAMES } from "../language/names.js";
import { type Layer, readLayerFile } from "../variables/layer.js";
import { Inventory } from "./inventory.js";

const GROUP = { type: "object", additionalProperties: false, properties: { hosts: NAMES, subgroups: NAMES } } as const;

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
      .filter((entry) => !entry.startsWith(".") && !entry.endsWith("~"))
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
  for (const [name, file] of namedFiles(directory, join(root, "groups"))) {
    if (name.endsWith(".yaml")) warnOfSuffix(`This group is called ${name}`, file, report);
    await report.attempt(() => {
      const about = { code: "inventory", subject: `The group ${name}`, place: { file } };
      const { hosts = [], subgroups = [] } = readShape(readJetFile(directory, file) ?? new Map(), GROUP, about);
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
  for (const [name, file] of namedFiles(directory, folder)) {
    const owner = owners.get(name);
    if (owner !== undefined)
      owner.variables = await report.attempt(() => readLayerFile(directory, file, `vars of ${kind} ${name}`, report));
    else if (owners.has(name.replace(/\.yaml$/, ""))) warnOfSuffix("This file is not read", file, report);
  }
}

function warnOfSuffix(effect: string, file: string, report: Report): void {
  report.warn("inventory", `${effect}: only the suffix .yml is dropped from a name.`, {
    file,
    hint: "Rename it to end in .yml.",
  });
}
