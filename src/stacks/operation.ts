import { failure, KombustionError } from "../diagnostics/diagnostic.js";
import type { Connection } from "./aws/connection.js";
import { backoff } from "./aws/pause.js";
import { type DeployedStack, findStack, isBusy } from "./deployed.js";
import type { EventSecrets } from "./event-secrets.js";
import { EventFeed, eventPath } from "./events.js";
import type { StackEvent } from "./model.js";

export interface OperationResult {
  readonly stack: DeployedStack;
  /** The operation's events, oldest first, including those of nested stacks. */
  readonly events: readonly StackEvent[];
}

const LONGEST_PAUSE = 3_000;
// How many polls to wait for an operation to begin, and for its last event once the stack's status is final.
const POLLS = { toBegin: 25, forLastEvent: 3 };

/** Starts an operation, and follows it to its end, rollback included. */
export async function runOperation(
  aws: Connection,
  before: DeployedStack,
  eventSecrets: EventSecrets,
  start: () => Promise<unknown>,
): Promise<OperationResult> {
  const feed = await EventFeed.fromNow(aws, before.id);
  await start();
  return follow(aws, before, feed, eventSecrets, false);
}

/** Follows the operation that a stack is in the middle of, or replays its last one, for as long as `isWatched`. */
export function reattach(
  aws: Connection,
  stack: DeployedStack,
  eventSecrets: EventSecrets,
  isWatched?: () => boolean,
): Promise<OperationResult> {
  return follow(aws, stack, EventFeed.fromOperationStart(aws, stack.id), eventSecrets, true, isWatched);
}

async function follow(
  aws: Connection,
  before: DeployedStack,
  feed: EventFeed,
  eventSecrets: EventSecrets,
  isUnderWay: boolean,
  isWatched = (): boolean => true,
): Promise<OperationResult> {
  const { io } = aws;
  const events: StackEvent[] = [];
  const pause = backoff(io.clock, io.signal, LONGEST_PAUSE);
  let hasBegun = isUnderWay;
  let lastEventStatus: string | undefined;
  let stablePolls = 0;
  try {
    for (; ; await pause()) {
      // The status is read first, so the events that led to it are all there when they are read.
      const stack = (await findStack(aws, before.id, { isFollowing: true })) ?? {
        ...before,
        status: "DELETE_COMPLETE",
      };
      for (const raw of await feed.poll()) {
        const event = await eventSecrets.screen(raw, /^UPDATE_(ROLLBACK|COMPLETE_CLEANUP)/.test(lastEventStatus ?? ""));
        events.push(event);
        io.onEvent(event);
        if (event.isStack && event.within.length === 0) lastEventStatus = event.status;
      }
      if (!isWatched()) return { stack, events };
      // Just after the request, the stack may still have its previous status, which can look like success.
      hasBegun ||= stack.status !== before.status || stack.lastUpdated !== before.lastUpdated;
      stablePolls = isBusy(stack.status) ? 0 : stablePolls + 1;
      if (stablePolls > 0 && lastEventStatus === stack.status) return { stack, events };
      if (hasBegun && stablePolls > POLLS.forLastEvent) return { stack, events };
      if (stablePolls > POLLS.toBegin)
        throw failure("aws", `CloudFormation shows no sign of working on ${stack.name}.`);
    }
  } catch (error) {
    throw error instanceof KombustionError ? leftRunning(error, before, events) : error;
  }
}

function leftRunning(
  { diagnostics }: KombustionError,
  { name }: DeployedStack,
  events: readonly StackEvent[],
): KombustionError {
  const latest = new Map(events.filter(({ isStack }) => !isStack).map((event) => [eventPath(event), event.status]));
  const running = [...latest].filter(([, status]) => isBusy(status)).map(([path, status]) => `${path} (${status})`);
  const message = `CloudFormation is still running on ${name}${running.length > 0 ? `: ${running.join(", ")}` : ""}.`;
  const hint = "Nothing was cancelled. Run the same command again to reattach.";
  return new KombustionError([...diagnostics, { severity: "warning", code: "still-running", message, hint }]);
}
