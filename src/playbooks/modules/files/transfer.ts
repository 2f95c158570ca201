import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import type { ValueOf } from "../../../plugin-api/schema.js";
import type { Content, FileInfo } from "../../connections/host.js";
import { holdsKey, isCredentialDestination, MAX_SEARCHED_BYTES, namesCredential } from "../../tasks/credentials.js";
import { host, type QueryResult } from "../asks.js";
import { ATTRIBUTES, onlyFields, readAttributes, setAttributes } from "../attributes.js";
import { flag, type ModuleContext, text } from "../contract.js";
import {
  compareDestination,
  inspectDestination,
  needsWrite,
  type Placement,
  targetOf,
  writeOptions,
} from "./placement.js";
import { readValidator, VALIDATED_AT_APPLY, validate } from "./validate.js";

export const MAX_DIFF_BYTES = 256 * 1024;
const TEMPLATE_SUFFIX = /\.(hbs?|j2|tm?pl)$/;

/** The keys that `!copy` and `!template` share. */
export const TRANSFER_KEYS = {
  attributes: ATTRIBUTES,
  in_place: flag("Always overwrite the file itself, through a link if it is one.", false),
  validate: text("A command that must accept the new file before it replaces the old. %s stands for the new file."),
} as const;

export interface TransferKeys {
  readonly src?: string | undefined;
  readonly dest: string;
  readonly attributes?: ValueOf<typeof ATTRIBUTES> | undefined;
  readonly in_place: boolean;
}

/** The sending of one file or one folder. */
export interface Transfer {
  query(): Asking<QueryResult>;
  /** `fields` is undefined if the query found nothing there. */
  apply(fields?: readonly string[]): Asking<void>;
}

export const TRANSFER_STEPS = {
  query: (transfer: Transfer) => transfer.query(),
  create: (transfer: Transfer) => transfer.apply(),
  modify: (transfer: Transfer, fields: readonly string[]) => transfer.apply(fields),
};

export async function fileTransfer(given: TransferKeys, task: ModuleContext): Promise<Transfer> {
  const { dest } = given;
  const { predicted } = task;
  const content = await task.content();
  const bytes = content.size > MAX_SEARCHED_BYTES ? undefined : await bytesOf(content);
  const source = given.src?.replace(TEMPLATE_SUFFIX, "") ?? "";
  const isCredential =
    namesCredential(source) || isCredentialDestination(dest) || (bytes !== undefined && holdsKey(bytes));
  const placement: Placement = {
    dest,
    predicted,
    inPlace: given.in_place,
    attributes: readAttributes(given.attributes),
    isPrivate: task.isSecret || isCredential || content.isPrivate === true,
    isSecret: task.isSecret || isCredential || (content.isPrivate === true && task.isInPublicFile()),
  };
  // A secret in the command does not make the file private, so the command is read last.
  const validator = await readValidator(task, posix.dirname(dest));
  const shown = content.size > MAX_DIFF_BYTES ? undefined : bytes;
  function* diff(old: FileInfo | undefined): Asking<Verdict["diff"]> {
    return predicted && (yield* contentDiff(dest, old, content.size, shown));
  }
  return {
    *query() {
      const found = yield* inspectDestination(placement, content.size);
      const verdict = yield* compareDestination(placement, found, targetOf(found)?.sha256 === content.sha256, diff);
      if (validator === undefined || verdict.need === "nothing" || !needsWrite(verdict.fields)) return verdict;
      if (predicted !== undefined) return { ...verdict, notes: [...(verdict.notes ?? []), VALIDATED_AT_APPLY] };
      yield* validate(validator, placement, content);
      return verdict;
    },
    *apply(fields) {
      if (needsWrite(fields)) yield* host.write(dest, content, writeOptions(placement));
      else yield* setAttributes(dest, onlyFields(placement.attributes, fields ?? []));
    },
  };
}

/** `bytes` is the new content, or undefined if that is too large to show. */
export function* contentDiff(
  dest: string,
  old: FileInfo | undefined,
  size: number,
  bytes: Buffer | undefined,
): Asking<NonNullable<Verdict["diff"]>> {
  const sizes = `size: ${old === undefined ? "(none)" : old.size} -> ${size} bytes`;
  if (!isText(bytes) || (old !== undefined && (old.type !== "file" || old.size > MAX_DIFF_BYTES))) return sizes;
  const before = old === undefined ? Buffer.alloc(0) : yield* readIfAllowed(dest);
  // Nothing else marks the diff as private if only the old content has a key.
  if (before !== undefined && holdsKey(before) && !holdsKey(bytes)) return sizes;
  return isText(before) ? { path: dest, before: before.toString(), after: bytes.toString() } : sizes;
}

export function* readIfAllowed(path: string): Asking<Buffer | undefined> {
  try {
    return yield* host.read(path);
  } catch {
    return undefined;
  }
}

const isText = (bytes: Buffer | undefined): bytes is Buffer =>
  bytes !== undefined && isUtf8(bytes) && !bytes.includes(0);

async function bytesOf(content: Content): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of content.chunks()) chunks.push(chunk);
  return Buffer.concat(chunks);
}
