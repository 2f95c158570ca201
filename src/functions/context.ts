import type { Mapping, Value } from "../documents/value.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { Workspace } from "../host/project.js";

/** What the functions of one document, or one host, can see. */
export interface Surroundings {
  readonly workspace: Workspace;
  readonly facts: Mapping;
  /** Called only once a plugin's function or backend is named. */
  plugins(): Promise<readonly LoadedPlugin[]>;
  /** There, a map such as `{Ref: …}` is an intrinsic, and a number's spelling counts. */
  readonly isForCloudFormation: boolean;
  /** Present for a template, the only place for `param` and for the statements that shape one. */
  readonly template?: { parameter(name: string): Value | undefined; names(): Iterable<string> } | undefined;
}
