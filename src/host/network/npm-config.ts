import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import Config from "@npmcli/config";
import npmOptions from "@npmcli/config/lib/definitions/index.js";
import { homeFolder } from "../home.js";
import type { Workspace } from "../project.js";

export const DEFAULT_REGISTRY = npmOptions.definitions.registry.default;

/**
 * The only settings that reach `flat`. npm's code for some others, such as `omit`, writes to the process's variables.
 */
const FLAT_SETTINGS = [
  "proxy",
  "https-proxy",
  "noproxy",
  "ca",
  "cafile",
  "strict-ssl",
  "before",
  "min-release-age",
  "min-release-age-exclude",
];

const PATH_SETTINGS = ["cafile", "userconfig", "globalconfig", "prefix"];

/** npm's reader of `.npmrc` files, held to one workspace's directory and variables. */
export class NpmConfig extends Config {
  constructor({ directory, variables }: Workspace) {
    super({
      ...npmOptions,
      flatten: (layer: object, flat: object) =>
        npmOptions.flatten(
          Object.fromEntries(Object.entries(layer).filter(([key]) => FLAT_SETTINGS.includes(key))),
          flat,
        ),
      // Where npm's built-in settings would be. There are none here.
      npmPath: join(directory, "node_modules", "npm"),
      cwd: directory,
      // With no home folder at all, npm's reader fails.
      env: { ...variables, HOME: homeFolder(variables) ?? devNull },
      argv: [],
    });
  }

  // npm finds a project by its package.json, which an infrastructure project need not have.
  override async loadLocalPrefix(): Promise<void> {
    if (existsSync(join(this.cwd, ".npmrc"))) this.localPrefix = this.cwd;
    else await super.loadLocalPrefix();
  }

  // npm would resolve a relative path against the working directory of the process.
  override parseField(value: unknown, key: string, isListItem?: boolean): unknown {
    if (typeof value !== "string" || !PATH_SETTINGS.includes(key)) return super.parseField(value, key, isListItem);
    // Parsing the path as `tag`, a text setting, fills in its variables and does nothing else.
    const path = super.parseField(value, "tag") as string;
    return /^~[/\\]/.test(path) ? super.parseField(value, key) : resolve(this.cwd, path);
  }

  // npm prepares variables for the scripts that it runs. None are run here.
  override setEnvs(): void {}
}
