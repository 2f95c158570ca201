import type { RoleFiles } from "./role-files.js";

/** How a source map names the files of `kombustion/plugin-api`, which are left out of traces. */
export const API_SOURCE_PREFIX = "kombustion:";

/** A plugin's code, ready for the sandbox. */
export interface Bundle {
  readonly code: string;
  /** The bundle's path in its package. */
  readonly codeFile: string;
  readonly sourceMap: string | undefined;
  /** Put before a source's path when it is shown: `./plugins/queue/`, or `@acme/queue@1.2.0/`. */
  readonly sourceRoot: string;
  /** The text of each template in the plugin's `examples/` folder. */
  readonly examples: readonly string[];
  readonly roles: RoleFiles;
}
