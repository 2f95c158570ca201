import { CallError } from "../../functions/call-error.js";
import type { EntryInfo, StatRequest } from "./host.js";
import { quotePath } from "./quote.js";
import type { Shell } from "./shell.js";
import { fileRefusal, parseStatus, STATUS_LINE } from "./stat.js";

// Well within every system's limit on the size of a program's arguments.
const MAX_BATCH_BYTES = 96 * 1024;

// What is in a folder that cannot be entered would otherwise seem to be absent.
const EXISTS = `for k_at; do
  if [ -d "$k_at" ] && [ ! -x "$k_at" ] && [ ! -h "$k_at" ]; then echo "$k_at: Permission denied" >&2; return 1
  elif [ -e "$k_at" ] || [ -h "$k_at" ]; then printf y; else printf n; fi
done`;
const TARGETS = `for k_at; do readlink "$k_at" || return; printf '\\0'; done`;
const HASH_LINE = /^\\?([\da-f]{64}) |= ([\da-f]{64})$/gm;

/** Splits `items` so that the words of each part fit on one command line. */
export function* batches<Item>(items: Iterable<Item>, wordOf: (item: Item) => string): Generator<Item[]> {
  let batch: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    batch.push(item);
    bytes += Buffer.byteLength(wordOf(item)) + 16;
    if (bytes < MAX_BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Runs `script` on the paths, and pairs each with its answer. Answers go by order, as a name may have any character. */
async function askEach<Answer>(
  shell: Shell,
  requests: readonly StatRequest[],
  script: string,
  parse: (output: string) => Answer[],
): Promise<Map<StatRequest, Answer>> {
  const answers = new Map<StatRequest, Answer>();
  for (const batch of batches(requests, ({ path }) => path)) {
    const words = batch.map(({ path }) => quotePath(path)).join(" ");
    const reply = await shell.request(
      `k_each() { ${script}\n}; { k_line=$(k_each ${words} 2>&1 >&3 </dev/null); } 3>&1
      k_status=$?; k_frame part; printf %s "$k_line"; [ $k_status = 0 ]`,
    );
    if (reply.status !== 0) throw fileRefusal("cannot look at the files to compare them", reply);
    const found = parse(String(reply.parts[0]));
    if (found.length !== batch.length) throw new CallError("cannot make sense of the host's list of the files");
    for (const [at, request] of batch.entries()) answers.set(request, found[at] as Answer);
  }
  return answers;
}

export async function statAll(shell: Shell, requests: readonly StatRequest[]): Promise<(EntryInfo | null)[]> {
  const exists = await askEach(shell, requests, EXISTS, (output) => [...output]);
  const present = requests.filter((request) => exists.get(request) === "y");
  const found = await askEach(shell, present, '$k_stat "$@"', (output) =>
    Array.from(output.matchAll(STATUS_LINE), parseStatus),
  );
  const hashes = await askEach(
    shell,
    present.filter((one) => found.get(one)?.type === "file" && found.get(one)?.size === one.sizeToHash),
    `\${k_sha256:-sha256sum} "$@"`,
    (output) => Array.from(output.matchAll(HASH_LINE), ([, first, last]) => first ?? last),
  );
  const links = present.filter((request) => found.get(request)?.type === "link");
  const targets = await askEach(shell, links, TARGETS, (output) => output.split("\n\0").slice(0, -1));
  return requests.map((request) => {
    const status = found.get(request);
    return status === undefined ? null : { ...status, sha256: hashes.get(request), target: targets.get(request) };
  });
}
