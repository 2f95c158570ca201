import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import type { Workspace } from "../../host/project.js";
import { readJetFile, readShape } from "../language/files.js";
import { NAMES } from "../language/names.js";
import { readLayerFile } from "../variables/layer.js";
import { checkGroupFile, checkSubgroups, checkUnreadFiles, misnamedFolders, type UnreadFile } from "./check-files.js";
import { Inventory, LOCALHOST } from "./inventory.js";
import { replaceVariables } from "./ssh-variables.js";

const GROUP = { type: "object", additionalProperties: false, properties: { hosts: NAMES, subgroups: NAMES } } as const;

// Hidden files, and the files that editors and Windows leave behind.
const IGNORED_FILES = /^\.|~$|^#.*#$|^(thumbs\.db|desktop\.ini)$|:zone\.identifier$/i;

interface InventoryOptions {
  /** Groups that are known already. The paths add to them. */
  readonly given?: Inventory | undefined;
  /** If false, a dynamic inventory is not run, and the result is marked `isPartial`. */
  readonly runsPrograms?: boolean | undefined;
  /** Kills a dynamic inventory that is running. */
  readonly signal?: AbortSignal | undefined;
}

/**
 * Each path is a folder, or a program that prints the inventory. The single path `localhost` means this machine, unless
 * a file or folder has that name.
 */
export async function readInventory(
  paths: readonly string[],
  workspace: Workspace,
  report: Report,
  { given: inventory = new Inventory(), runsPrograms = true, signal }: InventoryOptions = {},
): Promise<Inventory> {
  const hasGroups = inventory.groups.size > 1 || inventory.hosts.size > 0;
  const { directory } = workspace;
  if (!hasGroups && paths.length === 1 && paths[0] === LOCALHOST && !existsSync(resolve(directory, LOCALHOST)))
    return Inventory.local();
  const files = new InventoryFiles(inventory, directory, report);
  for (const path of paths) {
    await report.attempt(async () => {
      const isFolder = isFolderAt(directory, path);
      const isOnlyVariables = hasGroups && !existsSync(resolve(directory, path, "groups"));
      if (isFolder && !isOnlyVariables) await files.readGroups(path);
      else if (!isFolder && runsPrograms)
        await (await import("./script.js")).readScript(inventory, path, workspace, signal);
      await files.readVariables(isFolder ? path : dirname(path));
    });
  }
  report.throwIfFailed();
  // A program that was not run may list the names that seem to be missing.
  if (runsPrograms || paths.every((path) => isFolderAt(directory, path))) files.checkNames();
  else inventory.isPartial = true;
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

/** Reads inventory folders into one `Inventory`. */
class InventoryFiles {
  readonly #unread: UnreadFile[] = [];
  readonly #subgroups = new Map<string, string>();
  /** The groups that were given, or that have a file. */
  readonly #defined: Set<string>;

  constructor(
    private readonly inventory: Inventory,
    private readonly directory: string,
    private readonly report: Report,
  ) {
    this.#defined = new Set(inventory.groups.keys());
  }

  async readGroups(root: string): Promise<void> {
    const { inventory, directory, report } = this;
    if (!existsSync(resolve(directory, root, "groups"))) {
      throw failure("inventory", `The inventory ${root} has no groups folder.`, {
        hint: `Write each group as a file such as ${join(root, "groups", "web")}, with hosts: [web1, web2].`,
      });
    }
    const files = this.#namedFiles(join(root, "groups"));
    const names = files.map(([name]) => name);
    for (const [name, file] of files) {
      checkGroupFile(name, file, names, report);
      await report.attempt(() => {
        const about = { code: "inventory", subject: `The group ${name}`, place: { file } };
        const written = readJetFile(directory, file, { report }) ?? new Map();
        const { hosts = [], subgroups = [] } = readShape(written, GROUP, about);
        inventory.group(name);
        this.#defined.add(name);
        for (const host of hosts) inventory.addHost(name, host);
        for (const subgroup of subgroups) {
          inventory.addSubgroup(name, subgroup);
          this.#subgroups.set(subgroup, file);
        }
      });
    }
  }

  async readVariables(root: string): Promise<void> {
    for (const [written, meant] of misnamedFolders(this.#namedFiles(root).map(([name]) => name))) {
      const details = { file: join(root, written), hint: `Rename it to ${meant}.` };
      if (isFolderAt(this.directory, details.file)) this.report.error("inventory", "This folder is not read.", details);
    }
    await this.#readVariablesOf("group", join(root, "group_vars"));
    await this.#readVariablesOf("host", join(root, "host_vars"));
  }

  /** Reports misnamed files and subgroups. Call this once every inventory has been read. */
  checkNames(): void {
    checkUnreadFiles(this.#unread, this.inventory, this.report);
    checkSubgroups(this.#subgroups, this.#defined, this.inventory, this.report);
  }

  async #readVariablesOf(kind: UnreadFile["kind"], folder: string): Promise<void> {
    const { inventory, directory, report } = this;
    const read = new Map<string, string>();
    for (const [name, file] of this.#namedFiles(folder)) {
      const owner = (kind === "group" ? inventory.groups : inventory.hosts).get(name);
      if (owner === undefined) this.#unread.push({ kind, name, file });
      else if (read.has(name)) {
        const details = { file: read.get(name), hint: "Move the variables into one of the two." };
        report.error("inventory", `This file has no effect: ${file} replaces it.`, details);
      } else {
        read.set(name, file);
        await report.attempt(() => {
          if (!isFolderAt(directory, file))
            return replaceVariables(owner, readLayerFile(directory, file, `vars of ${kind} ${name}`, report), file);
          throw failure("cannot-read", `Cannot read ${file}: it is a folder.`, {
            hint: `Put the variables of the ${kind} in one file, ${join(folder, name)}.yml.`,
          });
        });
      }
    }
  }

  /** The files of a folder, each with the name that it stands for. */
  #namedFiles(folder: string): [name: string, file: string][] {
    const path = resolve(this.directory, folder);
    if (!existsSync(path)) return [];
    try {
      return readdirSync(path)
        .filter((entry) => !IGNORED_FILES.test(entry))
        .sort()
        .map((entry) => [entry.replace(/\.yml$/, ""), join(folder, entry)]);
    } catch (error) {
      throw fileFailure("read", folder, error);
    }
  }
}
