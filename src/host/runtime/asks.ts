import { child, isMapping, type Mapping, mapping, type Value } from "../../documents/value.js";
import { mapConcurrently } from "./map-concurrently.js";

export const GRANTS = ["lookup", "files", "secrets", "commands"] as const;
export type Grant = (typeof GRANTS)[number];

const GRANT_FOR_ASK = new Map<unknown, Grant>([
  ["lookup", "lookup"],
  ["interpolate", "lookup"],
  ["stat", "commands"],
  ["read", "commands"],
  ["write", "commands"],
  ["run", "commands"],
]);

/** Thrown by a handler to have the failure thrown inside the plugin, which may catch it. */
export class AskFailure {
  constructor(
    readonly code: string,
    readonly message: string,
  ) {}
}

interface AskOptions {
  readonly grants: readonly Grant[];
  /** By the name of the ask. Grants are checked before a handler is reached. */
  readonly handlers: ReadonlyMap<string, (request: Mapping) => Promise<Value>>;
  /** How many asks of one round are answered concurrently. They start in order. */
  readonly atOnce: number;
}

export function lacksGrant(what: string, grant: Grant): string {
  return `${what} needs the "${grant}" grant, which this plugin's Allow in the manifest does not give.`;
}

export const allowHint = (grant: string): string =>
  `If you trust it that far, give it Allow: [${grant}] under Plugins in the manifest. --load-plugin grants nothing.`;

/** The answer to one round, as `{value}` or `{error: {code, message}}`. */
export async function answerAsk(request: Value, options: AskOptions): Promise<Value> {
  const singles = (ask: Value): Value[] => partsOf(ask)?.flatMap(singles) ?? [ask];
  const answers = await mapConcurrently(singles(request), options.atOnce, (ask) => answerOne(ask, options));
  let taken = 0;
  const regroup = (ask: Value): Value => {
    const parts = partsOf(ask);
    return parts === undefined ? (answers[taken++] as Value) : mapping({ value: parts.map(regroup) });
  };
  return regroup(request);
}

function partsOf(request: Value): Value[] | undefined {
  const asks = child(request, "asks");
  return child(request, "ask") === "all" && Array.isArray(asks) ? asks : undefined;
}

async function answerOne(request: Value, options: AskOptions): Promise<Value> {
  try {
    return mapping({ value: await findAnswer(request, options) });
  } catch (error) {
    if (!(error instanceof AskFailure)) throw error;
    return mapping({ error: mapping({ code: error.code, message: error.message }) });
  }
}

function findAnswer(request: Value, { grants, handlers }: AskOptions): Promise<Value> {
  const name = child(request, "ask");
  if (!isMapping(request) || typeof name !== "string") {
    throw new AskFailure("ask-invalid", "Only an ask can be yielded. Write yield* ask.…, with the star.");
  }
  const grant = GRANT_FOR_ASK.get(name);
  if (grant !== undefined && !grants.includes(grant))
    throw new AskFailure("ask-refused", lacksGrant(`ask.${name}`, grant));
  const handler = handlers.get(name);
  if (handler !== undefined) return handler(request);
  const where = grant === "commands" ? ": it is only for modules and deferred calls" : "";
  throw new AskFailure("ask-unavailable", `ask.${name} cannot be answered here${where}.`);
}
