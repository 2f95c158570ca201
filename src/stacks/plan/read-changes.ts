import type { ResourceChange as RawChange } from "@aws-sdk/client-cloudformation";
import type { Connection } from "../aws/connection.js";
import { AwsFailure } from "../aws/requests.js";
import { NO_CHANGES } from "../change-set.js";
import { STACK_TYPE } from "../events.js";

export interface ListedChange {
  /** The logical IDs of the nested stacks that it is in, outermost first. */
  readonly within: readonly string[];
  readonly change: RawChange;
  /** The same change with property values, where the service gave them. */
  readonly valued: RawChange | undefined;
  /** For a nested stack whose own change set failed: why. What that lists may not be all. */
  readonly failure?: string | undefined;
  /** For a nested stack in which data could be lost unnoticed: why. */
  readonly unseen?: string | undefined;
  /** It was worked out from the templates, and is in no change set. */
  readonly isPredicted?: boolean;
  /** It is there only if a condition holds that cannot be worked out yet. */
  readonly isConditional?: boolean;
}

export const pathOf = ({ within, change }: ListedChange): string => [...within, change.LogicalResourceId].join("/");

/** CloudFormation lists every nested stack, since its template might differ. That says nothing of whether it does. */
export function isOnlyAutomatic({ ResourceType, Action, Details = [] }: RawChange): boolean {
  const areAutomatic = Details.length > 0 && Details.every(({ ChangeSource }) => ChangeSource === "Automatic");
  return ResourceType === STACK_TYPE && Action === "Modify" && areAutomatic;
}

interface ChangeSetContents {
  readonly listed: ListedChange[];
  readonly failure: string | undefined;
  /** It listed only nested stacks in which nothing changes. */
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
  // Asked for values, the service leaves out changes that it cannot evaluate. So the list comes from asking without.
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
 * The changes of a change set that leaves out nested stacks, with what an `earlier` one, which failed, had found inside
 * them. A nested stack that it did not get to has its `reason`.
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
