import type { StackEvent as RawEvent } from "@aws-sdk/client-cloudformation";
import type { Connection } from "./aws/connection.js";
import { isBusy, isMissingStack } from "./deployed.js";
import type { StackEvent } from "./model.js";

export const STACK_TYPE = "AWS::CloudFormation::Stack";

export function eventPath({ within, logicalId }: Pick<StackEvent, "within" | "logicalId">): string {
  return [...within, logicalId].join("/");
}

/** A stack's events, newest first. Pages are fetched only as they are reached. */
export async function* readEvents(
  aws: Connection,
  stackId: string,
  within: readonly string[] = [],
  isFollowing = false,
): AsyncGenerator<StackEvent> {
  // A new event shifts the pages, so an event may appear again on the next page.
  const seen = new Set<string>();
  for await (const { StackEvents = [] } of aws.pages("describeStackEvents", { StackName: stackId }, { isFollowing })) {
    for (const event of StackEvents.map((raw) => toEvent(raw, within))) {
      if (!seen.has(event.id)) yield event;
      seen.add(event.id);
    }
  }
}

function toEvent(raw: RawEvent, within: readonly string[]): StackEvent {
  const { PhysicalResourceId, LogicalResourceId = "", ResourceType = "", HookStatus } = raw;
  const hookFailure = HookStatus?.endsWith("FAILED") ? `${raw.HookType}: ${raw.HookStatusReason}` : undefined;
  return {
    id: raw.EventId ?? "",
    time: raw.Timestamp ?? new Date(0),
    within,
    logicalId: LogicalResourceId,
    physicalId: PhysicalResourceId || undefined,
    type: ResourceType,
    status: raw.ResourceStatus ?? "",
    reason: hookFailure ?? raw.ResourceStatusReason,
    isStack:
      ResourceType === STACK_TYPE &&
      (PhysicalResourceId?.startsWith("arn:")
        ? PhysicalResourceId === raw.StackId
        : LogicalResourceId === raw.StackName),
  };
}

/** Events are read newest first, until this is true of one. `newer` is how many have been read before it. */
type StopCondition = (event: StackEvent, newer: number) => boolean;

/** Reads a stack's events as they come, and those of its nested stacks, each once and oldest first. */
export class EventFeed {
  readonly #children = new Map<string, EventFeed>();
  /** The nested stacks with an operation in progress. Only these are polled. */
  readonly #active = new Set<EventFeed>();
  #began: Date | undefined;

  /** A feed of the events that happen from now on. */
  static async fromNow(aws: Connection, stackId: string): Promise<EventFeed> {
    const newest = (await readEvents(aws, stackId).next()).value as StackEvent | undefined;
    return new EventFeed(aws, stackId, [], ({ id }) => id === newest?.id);
  }

  /** A feed from the start of the running operation, or else of the last one. */
  static fromOperationStart(aws: Connection, stackId: string): EventFeed {
    return new EventFeed(aws, stackId, [], ({ isStack, status }, newer) => isStack && !isBusy(status) && newer > 0);
  }

  private constructor(
    private readonly aws: Connection,
    private readonly stackId: string,
    private readonly within: readonly string[],
    private shouldStop: StopCondition,
  ) {}

  async poll(): Promise<StackEvent[]> {
    const own = await this.#readOwn();
    this.#began ??= own[0]?.time;
    const finished = new Set<EventFeed>();
    for (const event of own) {
      const feed = this.#childOf(event);
      if (feed === undefined) continue;
      this.#active.add(feed);
      if (isBusy(event.status)) finished.delete(feed);
      else finished.add(feed);
    }
    let events: StackEvent[] = [];
    for (const feed of this.#active) events = events.concat(await feed.poll());
    for (const feed of finished) this.#active.delete(feed);
    return events.length === 0
      ? own
      : [...events, ...own].sort((left, right) => left.time.getTime() - right.time.getTime());
  }

  async #readOwn(): Promise<StackEvent[]> {
    const events: StackEvent[] = [];
    try {
      for await (const event of readEvents(this.aws, this.stackId, this.within, true)) {
        if (this.shouldStop(event, events.length)) break;
        events.push(event);
      }
    } catch (error) {
      if (!isMissingStack(error)) throw error;
    }
    const [newest] = events;
    if (newest !== undefined) this.shouldStop = ({ id }) => id === newest.id;
    return events.reverse();
  }

  #childOf({ type, isStack, physicalId, logicalId }: StackEvent): EventFeed | undefined {
    if (type !== STACK_TYPE || isStack || !physicalId?.startsWith("arn:")) return undefined;
    const began = this.#began as Date;
    if (!this.#children.has(physicalId)) {
      this.#children.set(
        physicalId,
        new EventFeed(this.aws, physicalId, [...this.within, logicalId], ({ time }) => time < began),
      );
    }
    return this.#children.get(physicalId);
  }
}
