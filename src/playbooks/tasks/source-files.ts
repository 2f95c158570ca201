import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { SourceText } from "../../diagnostics/source-text.js";
import { nearest } from "../../diagnostics/suggest.js";
import { fileFailure } from "../../diagnostics/system-error.js";
import { readText } from "../../documents/files.js";
import type { RoleFiles } from "../../host/packages/role-files.js";
import type { Content } from "../connections/host.js";
import { othersMayRead } from "../connections/public-file.js";
import { parseTemplate, type Template } from "../handlebars/index.js";
import { pathIn } from "../language/files.js";
import type { TaskBase } from "../language/model.js";
import { contentOf, streamedContentOf } from "./content.js";
import type { HashCache, SourceTree } from "./source-tree.js";

const MAX_CACHED_BYTES = 256 * 1024;

type SourceFolder = "files" | "templates" | "modules";

/** The files that tasks send to hosts. Each is read once, unless a task changes it. */
export class SourceFiles {
  /** Each file that `find` has returned. */
  readonly found = new Set<string>();
  readonly #contents = new Map<string, Promise<Content>>();
  readonly #hashes: HashCache = new Map();
  readonly #templates = new Map<string, Template>();
  /** A package never changes, so each of its folders is hashed once for all hosts. */
  readonly #packagedTrees = new Map<string, SourceTree>();
  /** The package of each found file that is in one. */
  readonly #packages = new Map<string, RoleFiles | undefined>();

  constructor(private readonly directory: string) {}

  find(name: string, kind: SourceFolder, base: TaskBase): string {
    const folders = kind === "modules" ? base.moduleFolders : [join(base.folder, kind)];
    const candidates = [...new Set(folders.map((folder) => pathIn(folder, name)))];
    const roles = base.plugin?.running.bundle.roles;
    const found = candidates.find((file) => roles?.has(file) ?? existsSync(resolve(this.directory, file)));
    if (found !== undefined) {
      this.#packages.set(found, roles);
      this.found.add(found);
      return found;
    }
    if (roles !== undefined) {
      const meant = nearest(basename(name), roles.list(dirname(candidates[0] as string)));
      const hint = meant ? `Did you mean ${meant}?` : `A shared role looks in its own ${kind}/.`;
      throw failure("no-such-source", `There is no file ${candidates[0]}.`, { hint });
    }
    const beside = resolve(this.directory, dirname(candidates[0] as string));
    const meant =
      statSync(beside, { throwIfNoEntry: false })?.isDirectory() && nearest(basename(name), readdirSync(beside));
    const advice =
      kind === "modules"
        ? "Add its folder with --modules."
        : isAbsolute(name)
          ? "src is a path on this machine. For an archive on the host, give !unarchive remote_src: true."
          : `A relative src is looked for in ${kind}/ beside the playbook, or in the role.`;
    throw failure("no-such-source", `There is no file ${candidates.join(" or ")}.`, {
      hint: meant ? `Did you mean ${meant}?` : advice,
    });
  }

  content(file: string): Promise<Content> {
    const { path, size, version, isPrivate } = this.inspect(file);
    const bytes = this.#packages.get(file)?.bytes(file);
    const read = async (): Promise<Content> => ({
      ...(!bytes && size > MAX_CACHED_BYTES ? await streamedContentOf(path) : contentOf(bytes ?? readFileSync(path))),
      isPrivate,
    });
    if (!this.#contents.has(version))
      this.#contents.set(
        version,
        read().catch((error) => Promise.reject(fileFailure("read", file, error))),
      );
    return this.#contents.get(version) as Promise<Content>;
  }

  isFolder(file: string): boolean {
    const roles = this.#packages.get(file);
    if (roles !== undefined) return roles.find(file) === undefined;
    return statSync(resolve(this.directory, file), { throwIfNoEntry: false })?.isDirectory() === true;
  }

  /** A folder is listed each time, since a task may add to it. */
  async tree(folder: string): Promise<SourceTree> {
    const { packagedTree, readTree } = await import("./source-tree.js");
    const roles = this.#packages.get(folder);
    if (roles === undefined) return readTree(resolve(this.directory, folder), folder, this.#hashes);
    const version = `${roles.digest} ${folder}`;
    if (!this.#packagedTrees.has(version)) this.#packagedTrees.set(version, packagedTree(roles, folder));
    return this.#packagedTrees.get(version) as SourceTree;
  }

  template(file: string): Template {
    const { version } = this.inspect(file);
    if (!this.#templates.has(version)) {
      const source = new SourceText(file, readText(this.#packages.get(file) ?? this.directory, file));
      this.#templates.set(
        version,
        parseTemplate(source.text, (offset) => source.placeAt(offset)),
      );
    }
    return this.#templates.get(version) as Template;
  }

  /** Throws unless the path is a regular file. `base` is for a file that `find` has not returned. */
  inspect(file: string, base?: TaskBase): { path: string; size: number; version: string; isPrivate: boolean } {
    const path = resolve(this.directory, file);
    const roles = base === undefined ? this.#packages.get(file) : base.plugin?.running.bundle.roles;
    const packed = roles?.find(file);
    if (packed !== undefined)
      return {
        path,
        size: packed.bytes.length,
        version: `${roles?.digest} ${file}`,
        isPrivate: !othersMayRead(packed.mode),
      };
    const found = roles ? undefined : statSync(path, { throwIfNoEntry: false });
    if (found?.isFile()) {
      const { size, ctimeMs, mode } = found;
      return { path, size, version: `${ctimeMs} ${size} ${path}`, isPrivate: !othersMayRead(mode) };
    }
    throw failure("cannot-read", `Cannot read ${file}: it is not a file.`, {
      hint: "Only !copy sends a folder. For several files, list them under with.items.",
    });
  }
}
