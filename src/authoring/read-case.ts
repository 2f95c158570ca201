import { failure, type Place } from "../diagnostics/diagnostic.js";
import { placeOf, spelledText } from "../documents/spans.js";
import { child, isContainer, isMapping, type Value } from "../documents/value.js";
import { readShape } from "../playbooks/language/files.js";
import type { ModuleCase, RecordedAsk } from "./module-case.js";

const TEXT = { type: "string" } as const;
const TEXTS = { type: "array", items: TEXT } as const;
const INTEGER = { type: "integer" } as const;
const closed = <const Properties extends object>(properties: Properties, ...required: string[]) =>
  ({ type: "object", additionalProperties: false, required, properties }) as const;

const STATUS = {
  type: { enum: ["file", "directory", "link", "other"] },
  mode: INTEGER,
  size: INTEGER,
  uid: INTEGER,
  gid: INTEGER,
  owner: TEXT,
  group: TEXT,
} as const;

const ASKS = {
  stat: closed({ stat: TEXT, answer: closed(STATUS), error: TEXT }),
  read: closed({ read: TEXT, answer: TEXT, error: TEXT }),
  write: closed({ write: TEXT, content: TEXT, mode: INTEGER, error: TEXT }, "content"),
  run: closed({
    run: { type: "array", minItems: 1, description: "Write the program and its arguments, as in [id, -u]." },
    input: TEXT,
    answer: { ...closed({ rc: INTEGER, out: TEXT, err: TEXT }), type: ["string", "object"] },
    error: TEXT,
  }),
} as const;

const LIST = { type: "array" } as const;
const CASE = closed({
  name: TEXT,
  module: TEXT,
  properties: { type: "object" },
  sensitive: TEXTS,
  data: { type: "object" },
  query: LIST,
  need: { enum: ["nothing", "create", "modify", "remove", "execute", "passive"] },
  fields: TEXTS,
  diff: { ...closed({ path: TEXT, before: TEXT, after: TEXT }, "before", "after"), type: ["string", "object"] },
  apply: LIST,
  message: TEXT,
  changed: { type: "boolean" },
  result: true,
  error: TEXT,
  again: LIST,
});

/** Checks a case as it was written. Without `module`, it is for `defaultModule`. */
export function readCase(written: Value, place: Place, defaultModule = ""): ModuleCase {
  const shape = readShape(written, CASE, { code: "bad-case", subject: "The case", place }) as Partial<ModuleCase>;
  const refuse = (message: string, hint: string): Error => failure("bad-case", message, { ...place, hint });
  if (shape.need === undefined && shape.error === undefined)
    throw refuse("The case expects nothing.", "Give it need, or the error with which it must fail.");
  if (shape.error !== undefined && shape.again !== undefined)
    throw refuse("A case that fails has no second run.", "Remove error or again.");
  const absent = shape.sensitive?.find((key) => !Object.hasOwn(shape.properties ?? {}, key));
  if (absent !== undefined) throw refuse(`sensitive lists ${absent}, which properties lacks.`, "Check its name.");
  const asksOf = (key: "query" | "apply" | "again"): RecordedAsk[] | undefined =>
    shape[key]?.map((_, at) =>
      readAsk(child(child(written, key), at) ?? null, { ...place, ...placeOf(written, [key, at]) }),
    );
  return { module: defaultModule, ...shape, query: asksOf("query"), apply: asksOf("apply"), again: asksOf("again") };
}

function readAsk(written: Value, place: Place): RecordedAsk {
  const kind = (Object.keys(ASKS) as (keyof typeof ASKS)[]).find((one) => isMapping(written) && written.get(one));
  if (kind === undefined) {
    throw failure("bad-case", "An ask must have stat, read, write or run.", {
      ...place,
      hint: "Write it as - read: /etc/motd, with its answer on the next line.",
    });
  }
  const mode = child(written, "mode") ?? child(child(written, "answer"), "mode");
  if (typeof mode === "string" && /^[0-7]{3,5}$/.test(mode)) {
    const hint = `Write it as 0o${mode.replace(/^0(?=...)/, "")}.`;
    throw failure("bad-case", `The ${kind}: mode must be a number, and ${mode} is read as text.`, { ...place, hint });
  }
  const ask = readShape(written, ASKS[kind], { code: "bad-case", subject: `The ${kind}`, place }) as RecordedAsk;
  const words = child(written, "run");
  if (!Array.isArray(words)) return ask;
  if (words.some(isContainer)) throw failure("bad-case", "Each word of a command must be text.", place);
  // In a command, 644 and true are words like any other.
  return { ...ask, run: words.map((_, at) => spelledText(words, at)) };
}
