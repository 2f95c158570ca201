// What is reported about deployed stacks. The library exports these types, so this file imports nothing from the SDK.

export interface NamedResource {
  /** In a nested stack, `Parent/Child`. */
  readonly logicalId: string;
  readonly type: string;
}

export interface DeletedResource extends NamedResource {
  readonly holdsData: boolean;
  readonly action: "delete" | "snapshot" | "keep";
}

export interface Drift extends NamedResource {
  readonly physicalId: string | undefined;
  readonly status: "modified" | "deleted";
  readonly properties: { path: string; expected: string | undefined; actual: string | undefined }[];
}

export interface DriftReport {
  /** The resources that were changed outside CloudFormation. */
  readonly drifts: Drift[];
  /** The resources that should have been checked, and were not. */
  readonly unknown: (NamedResource & { readonly reason: string | undefined })[];
  /** The resources whose type CloudFormation cannot check. */
  readonly unsupported: NamedResource[];
}

export interface StackEvent {
  readonly id: string;
  readonly time: Date;
  /** The logical IDs of the nested stacks that the event happened in, outermost first. */
  readonly within: readonly string[];
  readonly logicalId: string;
  readonly physicalId: string | undefined;
  readonly type: string;
  readonly status: string;
  readonly reason: string | undefined;
  /** Whether the event is about the stack as a whole, and not one of its resources. */
  readonly isStack: boolean;
}
