import { failure } from "../../diagnostics/diagnostic.js";
import { isBusy, requireStack } from "../../stacks/deployed.js";
import { EventSecrets } from "../../stacks/event-secrets.js";
import { readEvents } from "../../stacks/events.js";
import { reattach } from "../../stacks/operation.js";
import type { ResourceEvent } from "../events.js";
import type { OutputsOptions } from "../options.js";
import { readPairs } from "../pairs.js";
import type { Run } from "../run.js";
import { resourceEvent } from "../stacks/connections.js";
import { openDeployedStack } from "../stacks/deployed.js";

export interface EventsOptions extends OutputsOptions {
  readonly follow?: boolean | undefined;
  readonly limit?: string | undefined;
  /** Once this returns false, no more events are read. */
  readonly isWatched?: (() => boolean) | undefined;
}

/** Reports each event as it is read. Without `follow`, it also gives them all, newest first. */
export async function events(run: Run, options: EventsOptions): Promise<ResourceEvent[]> {
  const { follow, limit, isWatched = () => true } = options;
  if (limit !== undefined && !/^[1-9]\d*$/.test(limit))
    throw failure("bad-flag", "--limit must be a whole number above 0.");
  const { aws, secrets } = await openDeployedStack(run, options);
  const stack = await requireStack(aws);
  const eventSecrets = new EventSecrets(aws, stack, secrets, {
    known: new Set(readPairs("--param", options.param).keys()),
  });
  if (follow) {
    const { name, status } = (await reattach(aws, stack, eventSecrets, isWatched)).stack;
    if (/FAILED|ROLLBACK/.test(status)) throw failure("stack-failed", `${name} ended in ${status}.`);
    return [];
  }
  const found: ResourceEvent[] = [];
  let isEarlier = false;
  for await (const raw of readEvents(aws, stack.id)) {
    // The --param values are taken to be those of the latest operation, so they cannot mask an earlier one's secrets.
    isEarlier ||= raw.isStack && !isBusy(raw.status) && found.length > 0;
    const event = await eventSecrets.screen(raw, isEarlier);
    aws.io.onEvent(event);
    if (found.push(resourceEvent(event)) === Number(limit) || !isWatched()) break;
  }
  return found;
}
