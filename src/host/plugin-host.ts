import { basename, resolve } from "node:path";
import type { Report } from "../diagnostics/report.js";
import type { PluginRequest } from "./manifest/read.js";
import type { LoadedPlugin, PluginToLoad } from "./plugins.js";
import type { Workspace } from "./project.js";
import type { WorkerPool } from "./runtime/pool.js";
import { isArchivePath } from "./sources/names.js";

/** Owns a command's one pool of sandboxes. Until it is started it costs nothing, not even loading their code. */
export class PluginHost {
  #pool: WorkerPool | undefined;
  #closing: Promise<void> | undefined;

  constructor(readonly workspace: Workspace) {}

  /** Call it early where plugins are likely, so that the first thread boots beside other work. */
  async start(): Promise<WorkerPool> {
    const [{ WorkerPool }, { runtimeSettings }] = await Promise.all([
      import("./runtime/pool.js"),
      import("./runtime/settings.js"),
    ]);
    this.#pool ??= new WorkerPool(runtimeSettings(this.workspace.variables));
    // Loaded now: the thread is about to change V8's flags, after which their bytecode would be refused.
    await Promise.all([import("./plugins.js"), import("./packages/open.js")]);
    return this.#pool;
  }

  async load(plugins: readonly PluginToLoad[], report: Report): Promise<LoadedPlugin[]> {
    const pool = await this.start();
    return (await import("./plugins.js")).loadPlugins(plugins, pool, this.workspace, report);
  }

  async close(): Promise<void> {
    this.#closing ??= this.#pool?.close();
    await this.#closing;
  }
}

export async function withPluginHost<T>(workspace: Workspace, work: (host: PluginHost) => Promise<T>): Promise<T> {
  const host = new PluginHost(workspace);
  try {
    return await work(host);
  } finally {
    await host.close();
  }
}

/** A plugin named on the command line. It is outside the lock, and has no grants. */
export function pluginAtPath(path: string): PluginRequest {
  return {
    label: path === "." ? basename(resolve(path)) : path,
    name: path,
    kind: isArchivePath(path) ? "file" : "local",
    grants: [],
    place: {},
  };
}
