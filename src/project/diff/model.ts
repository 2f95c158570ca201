import type { Callout, Origin as PlanOrigin } from "../../stacks/plan/model.js";

export type Pair<T> = readonly [before: T, after: T];

/** `before` is absent for something new, and `after` for something that goes. */
export interface Change {
  readonly path: string;
  readonly before?: string | undefined;
  readonly after?: string | undefined;
}

export interface Origin extends PlanOrigin {
  /** The pipeline's steps that added or changed it. */
  readonly steps?: readonly string[] | undefined;
}

export interface ResourceIdentity {
  /** In a nested stack, `Parent/Child`. */
  readonly logicalId: string;
  readonly type: string;
  /** On the new side, unless the resource is removed. */
  readonly origin: Origin;
}

export interface ResourceDiff extends ResourceIdentity {
  readonly action: "add" | "change" | "remove";
  readonly changes: readonly Change[];
}

/** A statement allows or denies each of its actions on each resource to each principal. Other kinds have a `value`. */
export interface Grant {
  readonly kind: "statement" | "managed policy" | "policy template" | "unread policy" | "boundary" | "role" | "group";
  /** The resource's property that holds it. */
  readonly property: string | undefined;
  readonly effect: string | undefined;
  readonly actions: readonly string[];
  readonly resources: readonly string[];
  readonly principals: readonly string[];
  readonly condition: string | undefined;
  readonly value: string | undefined;
  /** What a policy that is a resource of its own is attached to. */
  readonly attachedTo: readonly string[];
  /** The template's conditions under which it exists. */
  readonly when: readonly string[];
}

export interface AccessDiff extends ResourceIdentity {
  readonly gained: readonly Grant[];
  readonly lost: readonly Grant[];
  /** The parameters, mappings and conditions that change, and that its grants are built from. */
  readonly follows: readonly string[];
  /** Changed paths that may bear on access, and are not read as grants. */
  readonly other: readonly string[];
}

/** A resource whose logical ID goes, or stays with another type. */
export interface Vanished {
  readonly logicalId: string;
  readonly type: string;
  readonly holdsData: boolean;
  readonly oldResource: "retained" | "snapshot" | undefined;
  readonly newType?: string | undefined;
  /** A guess. */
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
  readonly vanished: readonly Vanished[];
  readonly resources: readonly ResourceDiff[];
  readonly sections: readonly SectionDiff[];
}

export interface StackDiff extends TemplateDiff {
  /** Its key in the manifest, or its template's path. */
  readonly name: string;
  readonly file: string;
  /** `replace` is a stack with another name or region. */
  readonly action: "add" | "change" | "replace" | "remove";
  /** Its name and region, where they differ. */
  readonly target: readonly Change[];
  readonly callouts: readonly Callout[];
  /** The values that are supplied. */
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
  /** Those that differ, each with the environments in which it differs in just this way. */
  readonly stacks: readonly (StackDiff & { readonly environments: readonly string[] })[];
  /** The names of all that were compared. */
  readonly compared: readonly string[];
  /** Files that look like templates, and expand on neither side. */
  readonly skipped: readonly string[];
  /** What `apply` would also use, and whose contents are not compared: local code and playbooks. */
  readonly unread: readonly string[];
}
