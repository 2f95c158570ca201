import type { ResourceChange as RawChange } from "@aws-sdk/client-cloudformation";
import type { Connection } from "../aws/connection.js";
import { AwsFailure } from "../aws/requests.js";
import { NO_CHANGES } from "../change-set.js";
import { STACK_TYPE } from "../events.js";

export interface ListedChange {
  /** The logical IDs of the nested stacks that the resource is in, outermost first. */
  readonly within: readonly string[];
  readonly change: RawChange;
  /** The same change with property values, where the service gave them. */
  readonly valued: RawChange | undefined;
  /** Why a nested stack's own change set failed. Its list of changes may then be incomplete. */
  readonly failure?: string | undefined;
  /** Why a nested stack's changes are not all known, if it could lose data unnoticed. */
  readonly unseen?: string | undefined;
  /** Whether the change was predicted from the templates, and not read from a change set. */
  readonly isPredicted?: boolean;
  /** Whether the change depends on a condition that cannot be evaluated yet. */
  readonly isConditional?: boolean;
}

export const pathOf = ({ within, change }: ListedChange): string => [...within, change.LogicalResourceId].join("/");

/** Whether this is the entry that CloudFormation lists for every nested stack, even one that does not change. */
export function isOnlyAutomatic({ ResourceType, Action, Details = [] }: RawChange): boolean {
  const areAutomatic = Details.length > 0 && Details.every(({ ChangeSource }) => ChangeSource === "Automatic");
  return ResourceType === STACK_TYPE && Action === "Modify" && areAutomatic;
}

interface ChangeSetContents {
  readonly listed: ListedChange[];
  readonly failure: string | undefined;
  /** Whether the change set listed only nested stacks in which nothing changes. */
  readonly isIdle: boolean;
}

/** Every change of a change set, and of those nested in it. A nested stack in which nothing changes is left out. */
export async function readChangeSet(
  aws: Connection,
  ChangeSetName: string,
  within: readonly string[] = [],
): Promise<ChangeSetContents> {
  let failure: string | undefined;
  const read = async (IncludePropertyValues: true | undefined): Promise<RawChange[]> => {
    let changes: RawChange[] = [];
    for await (const page of aws.pages("describeChangeSet", { ChangeSetName, IncludePropertyValues })) {
      const { Status, StatusReason = "", Changes = [] } = page;
      if (!IncludePropertyValues && Status !== "CREATE_COMPLETE" && !NO_CHANGES.test(StatusReason))
        failure = StatusReason || `it is ${Status}`;
      changes = changes.concat(Changes.flatMap(({ ResourceChange }) => ResourceChange ?? []));
    }
    return changes;
  };
  // With IncludePropertyValues, CloudFormation omits changes that it cannot evaluate. So the list is read without it,
  // and a second read adds the values.
  const changes = await read(undefined);
  const valued = changes.length === 0 ? [] : await read(true).catch(unlessRefused(() => []));
  const byId = new Map(valued.map((change) => [change.LogicalResourceId, change]));
  let listed: ListedChange[] = [];
  for (const change of changes) {
    const { LogicalResourceId: id = "", ChangeSetId } = change;
    const nested = ChangeSetId
      ? await readChangeSet(aws, ChangeSetId, [...within, id]).catch(
          unlessRefused(({ detail }): ChangeSetContents => ({ listed: [], failure: detail, isIdle: false })),
        )
      : undefined;
    if (nested?.listed.length === 0 && nested.failure === undefined && isOnlyAutomatic(change)) continue;
    listed.push({ within, change, valued: byId.get(id), failure: nested?.failure });
    listed = listed.concat(nested?.listed ?? []);
  }
  return { listed, failure, isIdle: changes.length > 0 && listed.length === 0 };
}

const unlessRefused =
  <T>(instead: (refusal: AwsFailure) => T) =>
  (error: unknown): T => {
    if (error instanceof AwsFailure) return instead(error);
    throw error;
  };

/**
 * Merges two change sets: `listed`, which excludes nested stacks, and a failed `earlier` one, which included them. A
 * nested stack that the earlier one did not reach is marked as failed with `reason`.
 */
export function withEarlierNested(
  listed: readonly ListedChange[],
  earlier: readonly ListedChange[],
  reason: string,
): ListedChange[] {
  return listed.flatMap((one) => {
    const { LogicalResourceId: id, ResourceType } = one.change;
    if (ResourceType !== STACK_TYPE) return one;
    const before = earlier.find(({ within, change }) => within.length === 0 && change.LogicalResourceId === id);
    const ChangeSetId = before?.change.ChangeSetId;
    const failure = ChangeSetId ? before?.failure : reason;
    return [
      { ...one, change: { ...one.change, ChangeSetId }, failure },
      ...earlier.filter(({ within }) => within[0] === id),
    ];
  });
}
