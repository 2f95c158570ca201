import type { AccessDiff, Change, ResourceOrigin } from "../compare/model.js";

export interface ValueChange extends Change {
  readonly forcesReplacement?: boolean | undefined;
}

export interface ResourceChange {
  readonly action: "add" | "change" | "replace" | "remove" | "import";
  /** In a nested stack, `Parent/Child`. */
  readonly logicalId: string;
  readonly type: string;
  readonly physicalId?: string | undefined;
  /** CloudFormation cannot tell yet whether this will happen. */
  readonly uncertain: boolean;
  /** It holds data, and would be removed or replaced. */
  readonly destroysData: boolean;
  /** It holds data, and follows a value that is not known yet, so a replacement cannot be ruled out. */
  readonly risksData?: true | undefined;
  /** For a nested stack whose changes are not all known, and which may hold data: why. */
  readonly unseen?: string | undefined;
  /** What becomes of the old resource, if it is not simply deleted. */
  readonly oldResource?: "retained" | "snapshot" | undefined;
  readonly origin: ResourceOrigin | undefined;
  readonly properties: readonly ValueChange[];
}

/** Something that a plugin made and that a reviewer should read, because the sandbox cannot make it safe. */
export interface Callout {
  readonly kind: "IAM" | "custom resource" | "dynamic reference" | "transform";
  readonly subject: string;
  readonly madeBy: string;
}

export interface ParameterPlan {
  readonly name: string;
  readonly before: string | undefined;
  readonly after: string;
  readonly source: "flag" | "file" | "environment" | "stack" | "template" | "previous" | "default";
  /** Undefined where a secret hides whether it does. */
  readonly changes: boolean | undefined;
  /** The template's default, where the deployed value is kept in its place. */
  readonly unusedDefault?: string | undefined;
  /** The function whose result it is, if it is Deferred. */
  readonly deferred?: string | undefined;
  /** Those of other stacks that it is made from. */
  readonly outputs?: readonly string[] | undefined;
  /** Those outputs are not known until their stacks are applied. */
  readonly unknown?: true | undefined;
  /** For one of SSM's types, whose own value is only a name: what SSM has under it. */
  readonly resolved?: { readonly before: string | undefined; readonly after: string } | undefined;
}

/** What `plan --json` prints. It holds no secret. */
export interface StackPlan {
  readonly stack: string;
  readonly account: string;
  readonly region: string;
  readonly environment: string | undefined;
  /** `recreate` deletes a stack whose creation failed, and creates it again. */
  readonly action: "create" | "recreate" | "update" | "none";
  /** It waits for another stack, so the real change set may differ. */
  readonly uncertain?: true | undefined;
  /** Its last deployment failed and was not rolled back, and this one carries on from there with no rollback either. */
  readonly resumes?: true | undefined;
  /** The grants that are gained and lost. */
  readonly iam: readonly AccessDiff[];
  readonly changes: readonly ResourceChange[];
  readonly parameters: readonly ParameterPlan[];
  readonly outputs: readonly ValueChange[];
  readonly tags: readonly ValueChange[];
  readonly capabilities: readonly string[];
  readonly callouts: readonly Callout[];
}
