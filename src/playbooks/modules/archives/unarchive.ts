import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import { randomToken } from "../../connections/channel.js";
import type { Content } from "../../connections/host.js";
import { asOperand, quotePath } from "../../connections/quote.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { KnownAtApply } from "../../variables/pending.js";
import { host, type QueryResult } from "../asks.js";
import { ATTRIBUTES, readAttributes, setAttributes } from "../attributes.js";
import { bytesOf } from "../byte-text.js";
import { builtIn, CallError, flag, NOT_YET, text } from "../contract.js";
import { inspect, requireAccounts, requireParent } from "../files/plan-checks.js";
import { type Change, changesFor, describeChanges } from "./changes.js";
import type { Archive } from "./entries.js";
import { sparingExisting } from "./existing.js";
import { placing } from "./placing.js";
import { readRemoteArchive } from "./remote-archive.js";
import { changeWith, inspectWith, needs } from "./scripts.js";
import { type Selection, select, type Wanted } from "./selection.js";
import { readSurvey, surveying } from "./survey.js";

const patterns = <const Description extends string>(description: Description) =>
  ({ type: "array", items: text("A name, which may have the wildcards *, ? and [...]."), description }) as const;

const PROPERTIES = {
  type: "object",
  additionalProperties: false,
  required: ["src", "dest"],
  properties: {
    src: text("A zip or tar file. A relative name is looked for in files/ of the role, or beside the playbook."),
    dest: text("The folder to unpack into. It is made if its parent exists."),
    remote_src: flag("`src` is a path on the host.", false),
    creates: { ...text("If this path exists on the host, nothing is compared or unpacked."), format: "path" },
    checksum: {
      type: "string",
      pattern: "^sha(1:[0-9a-fA-F]{40}|256:[0-9a-fA-F]{64}|384:[0-9a-fA-F]{96}|512:[0-9a-fA-F]{128})$",
      description: "The archive's checksum, as sha256:HEX. sha1, sha384 and sha512 also work.",
    },
    include: { ...patterns("Unpack only these."), minItems: 1 },
    exclude: patterns("Leave these out."),
    strip_components: { type: "integer", minimum: 0, default: 0, description: "Leading parts to drop from each name." },
    attributes: ATTRIBUTES,
    same_owner: flag("Give the files the owners and groups that a tar file names.", false),
    same_permissions: flag("Keep the setuid and setgid bits, and the right of others to write.", false),
  },
} as const;

interface Unpacking extends Omit<ValueOf<typeof PROPERTIES>, keyof Selection>, Selection {
  readonly predicted: PredictedChanges | undefined;
  readonly isSecret: boolean;
  /** Undefined with `remote_src`. A refusal waits for the query, so that `creates` and `ignore_errors` cover it. */
  readonly local: { readonly content: Content; readonly archive: Archive | CallError } | undefined;
  /** What the query found, for the step that follows it. */
  found?: { readonly archive: Archive; readonly changes: readonly Change[]; readonly hasDest: boolean };
}

function* isDone({ creates, predicted }: Unpacking): Asking<boolean> {
  return creates !== undefined && (yield* inspect(creates, predicted)) !== null;
}

function* archiveOf({ local, src, checksum, same_owner, predicted }: Unpacking): Asking<Archive> {
  if (local?.archive instanceof CallError) throw local.archive;
  if (local !== undefined) return local.archive;
  if (predicted?.changes(src)) throw new KnownAtApply("an earlier task supplies the archive");
  try {
    return yield* readRemoteArchive(src, checksum, same_owner);
  } catch (error) {
    // A command before this task may replace the archive.
    if (!(error instanceof CallError && predicted?.mayChangeAnything)) throw error;
    throw new CallError(error.message, { ...error.more, code: NOT_YET });
  }
}

function* hasFolder({ dest, predicted }: Unpacking): Asking<boolean> {
  const found = yield* host.stat(dest);
  if (found === null) {
    if (!predicted?.makes(dest)) yield* requireParent(dest, predicted);
    return false;
  }
  if (found.type === "link" && predicted?.changes(dest)) throw new KnownAtApply("an earlier task changes `dest`");
  if ((found.followed ?? found).type === "directory") return true;
  throw new CallError("`dest` is not a directory", { detail: dest, code: NOT_YET });
}

function* requireOwners(wanted: Iterable<Wanted>, predicted: PredictedChanges | undefined): Asking<void> {
  const pairs = new Map(Array.from(wanted, ({ owner, group }) => [`${owner}:${group}`, { owner, group }]));
  for (const pair of pairs.values()) yield* requireAccounts(pair, predicted);
}

function* query(task: Unpacking): Asking<QueryResult> {
  const { dest, predicted } = task;
  if (yield* isDone(task)) return { need: "nothing" };
  const archive = yield* archiveOf(task);
  const { wanted, notes } = select(archive.tree, task);
  const onHost = (path: string): string => posix.join(dest, bytesOf(path).toString());
  if (predicted?.hasAnyChange && [...wanted.keys()].some((path) => predicted.changes(onHost(path))))
    throw new KnownAtApply("an earlier task changes a path that the archive has");

  const hasDest = yield* hasFolder(task);
  const paths = hasDest ? [".", ...wanted.keys()] : [];
  const printed = hasDest ? yield* inspectWith([`cd ${quotePath(dest)} || exit 1`, ...surveying(paths)]) : "";
  const present = readSurvey(paths, printed);
  const hasMode = task.attributes.mode !== undefined;
  const spared = yield* sparingExisting(wanted, present, { dest, hasMode, isSecret: task.isSecret });
  notes.push(...spared.notes);
  const changes = changesFor(spared.wanted, present);
  if (changes.length === 0) return { need: "nothing", notes };

  yield* inspectWith([needs(archive.format)]);
  yield* requireOwners(wanted.values(), predicted);
  for (const { path, wanted, attributes } of changes) {
    predicted?.add(onHost(path));
    if (wanted.type === "directory" && ((attributes.mode ?? 1) & 1) === 0) predicted?.addPrivate(onHost(path));
  }
  task.found = { archive, changes, hasDest };
  const diff = [`path: ${dest}`, `archive: sha256:${archive.sha256}`, ...describeChanges(changes)].join("\n");
  const fields = [...new Set(changes.flatMap((change) => change.fields))].sort();
  return fields.length === 0 ? { need: "create", diff, notes } : { need: "modify", fields, diff, notes };
}

function* unpack({ src, dest, local, attributes, found }: Unpacking): Asking<void> {
  if (found === undefined) return;
  const { archive, changes, hasDest } = found;
  const file = local === undefined ? src : `${dest}/.kombustion-${randomToken()}`;
  if (!hasDest) yield* host.change(["mkdir", asOperand(dest)]);
  try {
    if (!hasDest) yield* setAttributes(dest, { owner: attributes.owner, group: attributes.group });
    if (local !== undefined) yield* host.write(file, local.content, { mode: 0o600 });
    yield* changeWith(placing({ dest, file, isUpload: local !== undefined, archive, changes }));
  } catch (error) {
    if (!hasDest) yield* host.attempt(["rmdir", asOperand(dest)]);
    throw error;
  }
}

export const unarchive = builtIn({
  description: "Makes a folder hold the files of a zip or tar archive.",
  subject: "dest",
  source: { key: "src", folder: "files" },
  remoteSource: "remote_src",
  properties: PROPERTIES,
  check({ src }) {
    if (/^https?:\/\//.test(src))
      throw new CallError("`src` is an address", { hint: "Fetch it with !download, then give that task's `dest`." });
  },
  async prepare(given, task): Promise<Unpacking> {
    const checksum = given.checksum?.toLowerCase();
    let local: Unpacking["local"];
    if (!given.remote_src) {
      const [content, { readLocalArchive }] = await Promise.all([task.content(), import("./local-archive.js")]);
      const archive = await readLocalArchive(content, checksum).catch((error) =>
        error instanceof CallError ? error : Promise.reject(error),
      );
      local = { content, archive };
    }
    const dest = given.dest.replace(/(?<=.)\/+$/, "");
    const { predicted, isSecret } = task;
    return { ...given, dest, checksum, local, attributes: readAttributes(given.attributes), predicted, isSecret };
  },
  query,
  create: unpack,
  modify: unpack,
});
