export type Pair<T> = readonly [before: T, after: T];

/** `before` is absent for an addition, and `after` for a removal. */
export interface Change {
  readonly path: string;
  readonly before?: string | undefined;
  readonly after?: string | undefined;
}

/** Where a resource was written, or else where the plugin resource that made it was. */
export interface ResourceOrigin {
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly pluginResource?: { name: string; type: string; plugin: string; version: string | undefined } | undefined;
  /** The pipeline's steps that added or changed the resource. */
  readonly steps?: readonly string[] | undefined;
}

export interface ResourceIdentity {
  /** In a nested stack, `Parent/Child`. */
  readonly logicalId: string;
  readonly type: string;
  /** On the new side, unless the resource is removed. */
  readonly origin: ResourceOrigin;
}

/** A statement allows or denies each of its actions on each resource to each principal. Other kinds have a `value`. */
export interface AccessGrant {
  readonly kind: "statement" | "managed policy" | "policy template" | "unread policy" | "boundary" | "role" | "group";
  /** The resource's property that holds the grant. */
  readonly property: string | undefined;
  readonly effect: string | undefined;
  readonly actions: readonly string[];
  readonly resources: readonly string[];
  readonly principals: readonly string[];
  readonly condition: string | undefined;
  readonly value: string | undefined;
  /** For a policy that is a resource of its own: the roles, users or resources that it is attached to. */
  readonly attachedTo: readonly string[];
  /** The template's conditions under which the grant exists. */
  readonly when: readonly string[];
}

export interface AccessDiff extends ResourceIdentity {
  readonly gained: readonly AccessGrant[];
  readonly lost: readonly AccessGrant[];
  /** The parameters, mappings and conditions that change, and that the resource's grants are built from. */
  readonly follows: readonly string[];
  /** Changed paths that may bear on access, and are not read as grants. */
  readonly other: readonly string[];
}
