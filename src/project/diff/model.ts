import type { AccessDiff, Change, ResourceIdentity } from "../../stacks/compare/model.js";
import type { Callout } from "../../stacks/plan/model.js";

export interface ResourceDiff extends ResourceIdentity {
  readonly action: "add" | "change" | "remove";
  readonly changes: readonly Change[];
}

/** A resource whose logical ID is removed, or is kept with another type. */
export interface RemovedResource {
  readonly logicalId: string;
  readonly type: string;
  readonly holdsData: boolean;
  readonly oldResource: "retained" | "snapshot" | undefined;
  readonly newType?: string | undefined;
  /** The new logical ID that the resource most likely has. */
  readonly renamedTo?: string | undefined;
  readonly hint?: string | undefined;
}

export interface SectionDiff {
  /** In a nested stack, `Parent/Outputs`. */
  readonly section: string;
  readonly changes: readonly Change[];
}

export interface TemplateDiff {
  readonly iam: readonly AccessDiff[];
  readonly vanished: readonly RemovedResource[];
  readonly resources: readonly ResourceDiff[];
  readonly sections: readonly SectionDiff[];
}

/** A local file or folder that is uploaded. */
export interface CodeDiff {
  readonly path: string;
  /** The files in it that are added, changed or removed. */
  readonly files: readonly string[];
}

export interface StackDiff extends TemplateDiff {
  /** The stack's key in the manifest, or its template's path. */
  readonly name: string;
  readonly file: string;
  /** `replace` is a stack with another name or region. */
  readonly action: "add" | "change" | "replace" | "remove";
  /** Changes to the stack's name and region. */
  readonly target: readonly Change[];
  readonly callouts: readonly Callout[];
  readonly code: readonly CodeDiff[];
  /** Changes to the supplied parameter values. */
  readonly parameters: readonly Change[];
  readonly tags: readonly Change[];
}

export interface PluginState {
  readonly name: string;
  readonly version: string | undefined;
  readonly integrity: string | undefined;
  readonly alias: string | undefined;
  readonly allow: readonly string[];
}

export interface PluginDiff {
  readonly label: string;
  readonly before: PluginState | undefined;
  readonly after: PluginState | undefined;
}

export interface ProjectDiff {
  readonly plugins: readonly PluginDiff[];
  /** The stacks that differ, each with the environments in which it differs in just this way. */
  readonly stacks: readonly (StackDiff & { readonly environments: readonly string[] })[];
  /** The names of all the stacks that were compared. */
  readonly compared: readonly string[];
  /** Files that look like templates, and expand on neither side. */
  readonly skipped: readonly string[];
  /** What `apply` would also use, and whose contents are not compared: playbooks, and code that git ignores. */
  readonly unread: readonly string[];
}
