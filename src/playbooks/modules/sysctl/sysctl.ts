import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import { othersMayRead } from "../../connections/public-file.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { contentOf } from "../../tasks/content.js";
import { host, type QueryResult } from "../asks.js";
import { type ByteText, bytesOf, showBytes, toByteText } from "../byte-text.js";
import { builtIn, CallError, flag, NOT_YET, text } from "../contract.js";
import { requireParent } from "../files/plan-checks.js";
import { PlannedFiles } from "../planned-files.js";
import { bootFiles, OLD_FILE } from "./boot-files.js";
import { type LiveValue, readLive, setLive, writeLive } from "./kernel.js";
import { checkKey, keyOf, pathOf, valueIn, withValue, wordsOf } from "./settings.js";

const DEFAULT_FILE = "/etc/sysctl.d/99-kombustion.conf";

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["key"],
  properties: {
    key: text("The parameter, such as net.ipv4.ip_forward. Without it, the task's `name` is taken."),
    value: { type: "string", pattern: "^[^\\r\\n]*$", description: "Its value, on one line." },
    sysctl_file: {
      ...text("The whole path of the file that sets it at boot."),
      format: "path",
      pattern: "^/",
      default: DEFAULT_FILE,
    },
    sysctl_set: { type: "boolean", description: "Whether to set it in the running kernel too, which is the default." },
    reload: { type: "boolean", description: "The same as `sysctl_set`. Only this parameter is set." },
    ignoreerrors: flag("Write the file even if the kernel has no such parameter now.", false),
    remove: flag("Remove it from the file. The running kernel keeps its value.", false),
  },
} as const;

interface SettingsFile {
  readonly text: ByteText;
  readonly exists: boolean;
  readonly isPrivate: boolean;
}

interface Setting extends ValueOf<typeof PROPERTIES> {
  readonly predicted: PredictedChanges | undefined;
  readonly isSecret: boolean;
  readonly showsPrivate: boolean;
  /** What the query found, for the step that follows it. */
  change?: { value: string; live: LiveValue | undefined; file: SettingsFile; text: ByteText; isPrivate: boolean };
}

const planned = new PlannedFiles<SettingsFile>();

function* readFile(path: string, predicted: PredictedChanges | undefined): Asking<SettingsFile> {
  const known = planned.get(predicted, path);
  if (known !== undefined) return known;
  const found = yield* host.stat(path);
  if (found === null) return { text: "", exists: false, isPrivate: false };
  const { mode } = found.followed ?? found;
  return { text: (yield* host.read(path)).toString("latin1"), exists: true, isPrivate: !othersMayRead(mode) };
}

/** A switch is written as a word in many playbooks, but only a few parameters take one. */
function asKernelValue(value: string, live: LiveValue | undefined): string {
  if (live !== undefined && !/^-?\d+$/.test(live.value)) return value.trim();
  return value
    .trim()
    .replace(/^(true|yes|on)$/i, "1")
    .replace(/^(false|no|off)$/i, "0");
}

/** Refuses a value that would not last through a boot, and gives notes on a file that a boot may not read. */
function* checkBoot({ sysctl_file: own, predicted }: Setting, path: string, value: string): Asking<string[]> {
  const files = yield* bootFiles(own);
  const at = files.findIndex(({ isOwn }) => isOwn);
  if (at === -1) return ["Warning: this file is not one of those that are read at boot."];
  const later = files.slice(at + 1).filter(({ isOwn }) => !isOwn);
  for (const file of later.reverse()) {
    const other = valueIn(planned.peek(predicted, file.path)?.text ?? file.text, path);
    if (other === undefined || other === wordsOf(value)) continue;
    throw new CallError("a file that is read later would give the parameter another value at boot", {
      detail: file.path,
      code: NOT_YET,
      hint: "Remove its line in an earlier task, or give that file or a later one as `sysctl_file`.",
    });
  }
  return files[at]?.path === OLD_FILE
    ? ["Warning: systemd does not read this file, as nothing in sysctl.d links to it."]
    : [];
}

function* requireLive({ key, ignoreerrors }: Setting, path: string): Asking<LiveValue | undefined> {
  const live = yield* readLive(path);
  if (live !== undefined || ignoreerrors) return live;
  throw new CallError("the kernel has no such parameter", {
    detail: key,
    code: NOT_YET,
    hint: "Check its spelling. If a module or an interface brings it later, add `ignoreerrors: true`.",
  });
}

function* query(task: Setting): Asking<QueryResult> {
  const { sysctl_file: own, sysctl_set, reload, remove, predicted } = task;
  const { kernel } = yield* host.system();
  if (kernel !== "Linux") throw new CallError(`this module works only on Linux, and this host runs ${kernel}`);
  const path = pathOf(task.key);
  const found = remove ? undefined : yield* requireLive(task, path);
  const value = asKernelValue(task.value ?? "", found);
  const setsLive = sysctl_set === true || (reload ?? sysctl_set ?? true);
  const live = setsLive && found?.value !== wordsOf(value) ? found : undefined;
  if (live?.isWritable === false) {
    const hint = "Run the task as root, with `sudo`. Some parameters are read-only, and in a container most are.";
    throw new CallError("the kernel's value cannot be changed", { detail: task.key, hint });
  }
  const file = yield* readFile(own, predicted);
  const text = withValue(file.text, path, remove ? undefined : toByteText(value));
  const notes = remove ? [] : yield* checkBoot(task, path, value);
  if (!remove && found === undefined) notes.push("The kernel has no such parameter now, so only the file sets it.");
  if (text === file.text && live === undefined) return { need: "nothing", notes };

  const isPrivate = task.isSecret || found?.isPrivate === true;
  const hides = (isPrivate || file.isPrivate) && !task.showsPrivate;
  const show = (one: string | undefined): string => (one === undefined ? "(none)" : hides ? "(private)" : one || '""');
  const diff = [`key: ${keyOf(path)}`];
  const fields: string[] = [];
  if (live !== undefined) {
    fields.push("value");
    diff.push(`running kernel: ${show(live.value)} -> ${show(value)}`);
  }
  if (text !== file.text) {
    if (!file.exists && own !== DEFAULT_FILE) yield* requireParent(own, predicted);
    if (isPrivate && !remove && file.exists && !file.isPrivate) {
      throw new CallError("anyone on the host may read the file, and the value is secret", {
        code: NOT_YET,
        hint: "Give it a `sysctl_file` of its own, which is then made private.",
      });
    }
    const old = valueIn(file.text, path);
    fields.push("file");
    diff.push(`${own}: ${show(old && showBytes(old))} -> ${show(remove ? undefined : value)}`);
  }
  planned.set(predicted, own, { text, exists: true, isPrivate: file.exists ? file.isPrivate : isPrivate });
  task.change = { value, live, file, text, isPrivate };
  return remove ? { need: "remove", diff: diff.join("\n") } : { need: "modify", fields, diff: diff.join("\n"), notes };
}

/** The kernel goes first, so that a value which it refuses never reaches the file. */
function* apply({ key, sysctl_file: own, remove, change }: Setting): Asking<void> {
  if (change === undefined) return;
  const { value, live, file, text, isPrivate } = change;
  if (live !== undefined) yield* setLive(pathOf(key), value, live);
  if (text === file.text) return;
  try {
    if (!file.exists && own === DEFAULT_FILE) yield* host.change(["mkdir", "-p", posix.dirname(own)]);
    // Distributions link a file in sysctl.d to sysctl.conf, and that link must stay.
    const inPlace = (yield* host.stat(own))?.type === "link";
    const expected = file.exists ? contentOf(bytesOf(file.text)).sha256 : null;
    yield* host.write(own, contentOf(bytesOf(text)), { inPlace, expected, isPrivate: isPrivate && !remove });
  } catch (error) {
    if (live !== undefined) yield* writeLive(pathOf(key), live.value);
    throw error;
  }
}

export const sysctl = builtIn({
  description: "Sets a parameter of the Linux kernel, now and at each boot.",
  subject: "sysctl_file",
  namedBy: "key",
  properties: PROPERTIES,
  check({ key, value, remove }) {
    checkKey(key);
    if (value === undefined && !remove) throw new CallError("give a `value`, or `remove: true`");
  },
  prepare: async (given, { predicted, isSecret, showsPrivateFiles }): Promise<Setting> => ({
    ...given,
    sysctl_file: posix.normalize(given.sysctl_file),
    predicted,
    isSecret,
    showsPrivate: showsPrivateFiles,
  }),
  query,
  modify: apply,
  remove: apply,
});
