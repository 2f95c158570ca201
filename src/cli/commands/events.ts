import { failure } from "../../diagnostics/diagnostic.js";
import type { Mapping } from "../../documents/value.js";
import { requireStack, studyDeployed } from "../../stacks/deployed.js";
import { eventPath, readEvents, type StackEvent } from "../../stacks/events.js";
import { reattach } from "../../stacks/operation.js";
import type { Secrets } from "../../stacks/secrets.js";
import type { TargetFlags } from "../../stacks/target.js";
import type { Invocation } from "../invocation.js";
import { readPairs } from "../pairs.js";
import { printJson, printResult } from "../print.js";
import { ConsoleOperator, formatEvent } from "../stacks/operator.js";
import { withStack } from "../stacks/with-stack.js";
import { isOutputLost } from "../streams.js";

interface Options extends TargetFlags {
  param?: string[];
  follow?: boolean;
  limit?: string;
  json?: boolean;
}

function toJson(event: StackEvent): object {
  const { time, status, type, physicalId, reason } = event;
  return { time, status, type, logicalId: eventPath(event), physicalId, reason };
}

export function run(invocation: Invocation<Options>): Promise<void> {
  const { follow, json, limit } = invocation.options;
  if (limit !== undefined && !/^[1-9]\d*$/.test(limit))
    throw failure("bad-flag", "--limit must be a whole number above 0.");
  const given = readPairs("--param", invocation.options.param);
  let guard = (event: StackEvent): StackEvent => event;
  // Here events are the result, so they go to stdout.
  const operator = new ConsoleOperator();
  operator.onEvent = (event) => (json ? printJson(toJson(guard(event)), 0) : printResult(formatEvent(guard(event))));
  return withStack(
    invocation,
    async (aws, secrets) => {
      const stack = await requireStack(aws);
      const template = await studyDeployed(aws, stack, secrets);
      if (template !== undefined) {
        secrets.learn(template, (name) => [given.get(name)]);
        guard = (event) => withoutUnknownSecrets(event, template, secrets);
      }
      if (follow) return void (await reattach(aws, stack, () => !isOutputLost()));
      const events: StackEvent[] = [];
      for await (const event of readEvents(aws, stack.id)) {
        if (!json) operator.onEvent(event);
        if (events.push(event) === Number(limit) || isOutputLost()) break;
      }
      if (json) printJson(events.map(guard).map(toJson));
    },
    operator,
  );
}

/** A service may quote a value that it refused. */
function withoutUnknownSecrets(event: StackEvent, template: Mapping, secrets: Secrets): StackEvent {
  const unknown = event.status.endsWith("_FAILED")
    ? secrets.unknownIn(template, event.within[0] ?? event.logicalId)
    : [];
  if (unknown.length === 0) return event;
  const flags = unknown.map((name) => `--param ${name}=…`).join(" ");
  return { ...event, reason: `(withheld, as it may quote a NoEcho value; pass ${flags} to see it masked)` };
}
