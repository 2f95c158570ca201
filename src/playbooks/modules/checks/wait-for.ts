import { BlockList, isIP } from "node:net";
import type { Asking } from "../../../plugin-api/asks.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import { host } from "../asks.js";
import { builtIn, CallError, text } from "../contract.js";
import { waiting } from "./asks.js";
import { FileSearch } from "./file-search.js";
import { connect, connectionsTo } from "./ports.js";
import { inSeconds, seconds } from "./seconds.js";

const DEFAULT_TIMEOUT = 300;
const ANY_ADDRESS = ["0.0.0.0", "::"];

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  properties: {
    port: { type: "integer", minimum: 1, maximum: 65535, description: "A TCP port to wait for." },
    host: {
      ...text("A name or an address, as the host sees it. By default 127.0.0.1, and for drained any of its own."),
      pattern: "^[\\w:][\\w.:%-]*$",
    },
    path: text("A path on the host to wait for."),
    search_regex: text("A Ruby regular expression that the file, or what the port sends first, must match."),
    search_from: {
      type: "string",
      pattern: "^(start|end|\\d*)$",
      description: "Where in the file to search from: start, end (as it is when the wait begins), or a size in bytes.",
    },
    state: {
      enum: ["started", "present", "stopped", "absent", "drained"],
      description: "started or present by default. stopped and absent are their opposite. drained: no connections.",
    },
    exclude_hosts: {
      type: "array",
      items: { type: "string" },
      description: "For drained, the addresses whose connections do not count.",
    },
    timeout: seconds("The seconds after which the task fails, 300 by default. By itself, it is a pause."),
    delay: seconds("The seconds before the first look. They are part of timeout."),
    sleep: { ...seconds("The seconds between two looks."), minimum: 0.01, default: 1 },
    connect_timeout: { ...seconds("The seconds for one attempt to connect."), minimum: 1, default: 5 },
    msg: text("What to say if the time runs out."),
  },
} as const;

type Keys = ValueOf<typeof PROPERTIES>;

interface Wait extends Keys {
  readonly matches: ((text: string) => boolean) | undefined;
  readonly isPlanning: boolean;
}

/** One look at the host. It gives undefined if the condition holds, and otherwise what it found. */
type Look = (secondsLeft: number) => Asking<string | undefined>;

const wantsGone = ({ state }: Keys): boolean => state === "stopped" || state === "absent";
const isPause = ({ port, path }: Keys): boolean => port === undefined && path === undefined;

function goalOf(wait: Keys): string {
  const { port, path, host: address = "127.0.0.1", state, search_regex: pattern } = wait;
  if (state === "drained") return `the connections to port ${port} to end`;
  const subject = path ?? `port ${port} of ${address}`;
  if (pattern !== undefined) return `${subject} ${wantsGone(wait) ? "not " : ""}to match /${pattern}/`;
  return `${subject} to ${path === undefined ? (wantsGone(wait) ? "close" : "open") : wantsGone(wait) ? "be gone" : "exist"}`;
}

function lookAtPort(wait: Wait, port: number): Look {
  const { host: address = "127.0.0.1", connect_timeout: limit, matches } = wait;
  return function* (secondsLeft) {
    // An attempt that was cut short would pass for a closed port.
    const allowed = wantsGone(wait) ? limit : Math.max(1, Math.min(limit, secondsLeft));
    const { isOpen, text: said } = yield* connect(address, port, allowed, matches !== undefined);
    if (isOpen === undefined) return said;
    if ((isOpen && (matches?.(said) ?? true)) !== wantsGone(wait)) return undefined;
    if (!isOpen) return said || "The port is closed.";
    return matches === undefined ? "The port is open." : `The port sends ${JSON.stringify(said.slice(0, 200))}.`;
  };
}

function lookAtConnections({ host: own, exclude_hosts: excluded = [] }: Wait, port: number): Look {
  const family = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");
  const isAmong = (address: string, addresses: readonly string[]): boolean => {
    const list = new BlockList();
    for (const one of addresses) list.addAddress(one, family(one));
    return list.check(address, family(address));
  };
  return function* () {
    const { length } = (yield* connectionsTo(port)).filter(
      ({ local, remote }) =>
        (own === undefined || ANY_ADDRESS.includes(own) || isAmong(local, [own])) && !isAmong(remote, excluded),
    );
    return length === 0 ? undefined : `${length} ${length === 1 ? "connection is" : "connections are"} still open.`;
  };
}

function* lookAtPath(wait: Wait, path: string): Asking<Look> {
  const { matches, search_from: from = "start" } = wait;
  function* inspect() {
    const found = yield* host.stat(path);
    return found?.type === "link" ? (found.followed ?? null) : found;
  }
  const origin = from === "end" ? ((yield* inspect())?.size ?? 0) : Number(from) || 0;
  const search = matches && new FileSearch(path, origin, matches);
  return function* () {
    const found = yield* inspect();
    if (search !== undefined && found !== null && found.type !== "file")
      throw new CallError("`search_regex` needs a regular file", { detail: path });
    const isMatch = search === undefined || (yield* search.finds(found?.size ?? 0));
    if ((found !== null && isMatch) !== wantsGone(wait)) return undefined;
    if (found === null) return "It does not exist.";
    return search === undefined ? "It exists." : `It has ${isMatch ? "a" : "no"} match.`;
  };
}

function* lookFor(wait: Wait): Asking<Look> {
  const { path, port = 0, state } = wait;
  if (path !== undefined) return yield* lookAtPath(wait, path);
  return state === "drained" ? lookAtConnections(wait, port) : lookAtPort(wait, port);
}

async function matcherOf(source: string): Promise<(text: string) => boolean> {
  const [{ compileRubyPattern, firstMatch }, { withinPatternLimit }] = await Promise.all([
    import("../../../schemas/puppet/ruby-pattern.js"),
    import("../../../schemas/time-limit.js"),
  ]);
  try {
    const pattern = compileRubyPattern(source);
    return (text) => withinPatternLimit(() => firstMatch(pattern, text.replaceAll("\r\n", "\n")) !== null);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new CallError("`search_regex` is not a valid regular expression", { detail: error.message });
  }
}

function check(keys: Keys): void {
  const { port, path, host: address, state, search_regex: pattern, timeout, delay, exclude_hosts: excluded } = keys;
  const refuse = (isWrong: boolean, message: string, hint?: string): void => {
    if (isWrong) throw new CallError(message, { hint });
  };
  const isPlainPause = (timeout ?? delay) !== undefined && (address ?? state ?? pattern) === undefined;
  refuse(
    isPause(keys) && !isPlainPause,
    "there is nothing to wait for",
    "Give port or path, or for a pause only timeout.",
  );
  refuse(port !== undefined && path !== undefined, "`port` and `path` exclude each other", "Write a task for each.");
  refuse(
    path !== undefined && address !== undefined,
    "`host` goes with `port`",
    "For another host's file, use with.delegate_to.",
  );
  refuse(
    keys.search_from !== undefined && (path === undefined || pattern === undefined),
    "`search_from` needs `path` and `search_regex`",
  );
  refuse(
    !isPause(keys) && (delay ?? 0) > (timeout ?? DEFAULT_TIMEOUT),
    "`delay` is longer than `timeout`, of which it is a part",
  );
  refuse(state !== "drained" && excluded !== undefined, "`exclude_hosts` needs `state: drained`");
  if (state !== "drained") return;
  refuse(port === undefined || pattern !== undefined, "`state: drained` needs `port`, and takes no `search_regex`");
  refuse(
    [address ?? [], excluded ?? []].flat().some((one) => isIP(one) === 0),
    "`state: drained` takes IP addresses, and no names",
  );
}

export const waitFor = builtIn({
  description: "Waits, on the host, for a port, a path or a pattern in either. A plan does not wait.",
  waits: true,
  properties: PROPERTIES,
  check,
  async prepare(given, task): Promise<Wait> {
    const matches = given.search_regex === undefined ? undefined : await matcherOf(given.search_regex);
    return { ...given, matches, isPlanning: task.predicted !== undefined };
  },
  query: () => ({ need: "passive" }),
  *passive(wait) {
    const { delay = 0, timeout = isPause(wait) ? delay : DEFAULT_TIMEOUT, sleep, msg, isPlanning } = wait;
    if (isPause(wait)) {
      const length = Math.max(delay, timeout);
      return isPlanning ? { message: `pauses at apply for ${inSeconds(length)}` } : yield* waiting.pause(length);
    }
    if (isPlanning) return { message: `waits at apply, up to ${inSeconds(timeout)}, for ${goalOf(wait)}` };
    const deadline = (yield* waiting.now()) + timeout;
    const look = yield* lookFor(wait);
    yield* waiting.pause(delay);
    for (let looks = 1; ; looks++) {
      const found = yield* look(deadline - (yield* waiting.now()));
      if (found === undefined) {
        const mayBeOld = looks === 1 && wait.path && wait.matches && !wantsGone(wait) && wait.search_from === undefined;
        return mayBeOld ? { message: "The match was already there. If only new lines count, set search_from." } : {};
      }
      const left = deadline - (yield* waiting.now());
      if (left <= 0) {
        const late = `gave up after ${inSeconds(timeout)}`;
        throw new CallError(msg ?? late, { detail: `Waited for ${goalOf(wait)}. ${found}` });
      }
      yield* waiting.pause(Math.min(sleep, left));
    }
  },
});
