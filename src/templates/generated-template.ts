import type { Place } from "../diagnostics/diagnostic.js";
import type { Mapping } from "../documents/value.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { Workspace } from "../host/project.js";
import type { Parameters, SuppliedParameters } from "./parameters.js";
import type { Touch } from "./pipeline/touch.js";
import type { PluginResource } from "./plugin-resource.js";

export interface TemplateSetting {
  readonly workspace: Workspace;
  plugins(): Promise<readonly LoadedPlugin[]>;
  /** For placeholders and `param`. */
  readonly values: Parameters;
  /** The parameters that wait for the outputs of other stacks. */
  readonly late?: ReadonlySet<string> | undefined;
  /** The names that other environments supply, which a placeholder is meant to be filled from. */
  readonly expected?: readonly string[] | undefined;
  /** To be sent with it. */
  readonly supplied: SuppliedParameters;
  readonly facts: Mapping;
  readonly defaultOutputs: boolean;
  readonly parametersComputedBy?: string | undefined;
  /** The deployed stack as a State, for a pipeline. */
  readonly observe?: (() => Promise<Mapping>) | undefined;
}

/** How a written resource came about, where that is not by standing in the template's file. */
export interface Provenance {
  /** The fragment that it is in. */
  readonly file?: string | undefined;
  /** The plugin function or backend that had a part in it. */
  readonly computedBy?: string | undefined;
}

export interface GeneratedTemplate {
  readonly file: string;
  readonly template: Mapping;
  /** Before parsers ran. An entry that a plugin's function had a part in is as it was before any call. */
  readonly written: Mapping;
  /** For each generated logical ID, the plugin resource that the user wrote. */
  readonly makers: ReadonlyMap<string, PluginResource>;
  /** For each logical ID, the steps of the pipeline that added or changed it. */
  readonly touches: ReadonlyMap<string, readonly Touch[]>;
  /** By the keys of `written`'s resources. */
  readonly provenance: ReadonlyMap<string, Provenance>;
  /** The supplied ones, and one for each of its Deferreds. */
  readonly parameters: SuppliedParameters;
  readonly facts: Mapping;
  /** Parameters that it declares, or used in a placeholder or a call. */
  readonly knownParameters: ReadonlySet<string>;
  /** A plugin's function or backend that had a part in the values of its parameters. */
  readonly parametersComputedBy: string | undefined;
  /** Where `noop` was called. */
  readonly noop: Place | undefined;
}
