import type { LoadedPlugin } from "../host/plugins.js";

/** A plugin's function, backend, module or step. */
export interface PluginMember {
  /** The name that this project knows it by, with the manifest's prefix. */
  readonly name: string;
  readonly plugin: LoadedPlugin;
  /** The name that the plugin declares it under. */
  readonly key: string;
}

export type MemberKind = "functions" | "backends" | "modules" | "steps";
