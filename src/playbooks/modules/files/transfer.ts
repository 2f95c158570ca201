import { isUtf8 } from "node:buffer";
import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import type { Attributes, Content, FileInfo } from "../../connections/host.js";
import { isPublicCommand, othersMayRead } from "../../connections/public-file.js";
import { directoryAsDestination, NOTES } from "../../connections/write-results.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { host, type QueryResult } from "../asks.js";
import { ATTRIBUTES, describeDiffering, differing, onlyFields, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, CallError, flag, text } from "../contract.js";
import { inspect, refuseExposedSecret, requireAccounts, requireParent } from "./plan-checks.js";

const MAX_DIFF_BYTES = 256 * 1024;

interface Transfer {
  readonly dest: string;
  readonly content: Content;
  readonly attributes: Attributes;
  readonly inPlace: boolean;
  /** Whether a secret went into the content, or its source is a file that not everyone may read. */
  readonly isPrivate: boolean;
  /** Like `isPrivate`, but false for a source that is private only because its whole checkout is. */
  readonly isSecret: boolean;
  readonly predicted: PredictedChanges | undefined;
  /** Set only in a plan, for the diff. `bytes` is undefined if the content is too large to show. */
  readonly shown?: { readonly bytes: Buffer | undefined } | undefined;
}

function transfer(description: string, folder: "files" | "templates") {
  return builtIn({
    description,
    subject: "dest",
    source: { key: "src", folder },
    properties: {
      type: "object",
      additionalProperties: false,
      required: ["src", "dest"],
      properties: {
        src: text(`One file. A relative name is looked for in ${folder}/ of the role, or beside the playbook.`),
        dest: text("The file's own path. Its directory must exist."),
        attributes: ATTRIBUTES,
        in_place: flag("Always overwrite the file itself, through a link if it is one.", false),
      },
    },
    async prepare({ dest, attributes, in_place: inPlace }, task): Promise<Transfer> {
      const content = await task.content();
      return {
        dest,
        content,
        inPlace,
        attributes: readAttributes(attributes),
        isPrivate: task.isSecret || content.isPrivate === true,
        isSecret: task.isSecret || (content.isPrivate === true && task.isInPublicFile()),
        predicted: task.predicted,
        shown: task.predicted && { bytes: await bytesToShow(content) },
      };
    },
    query,
    create: write,
    modify: (action, fields) =>
      fields.includes("content") || fields.includes("type")
        ? write(action)
        : setAttributes(action.dest, onlyFields(action.attributes, fields)),
  });
}

export const copy = transfer("Puts a file on the host.", "files");
export const template = transfer("Renders a Handlebars file, and puts the result on the host.", "templates");

function* write({ dest, content, attributes, inPlace, isPrivate, isSecret }: Transfer): Asking<void> {
  yield* host.write(dest, content, { ...attributes, inPlace, isPrivate, isSecret });
}

/** A plan's notes on who may read the new content. In an apply, the write itself gives these notes. */
function privacy(action: Transfer, kept: FileInfo | undefined): Pick<QueryResult, "isPrivate" | "notes"> {
  const { dest, attributes, isPrivate, predicted } = action;
  if (predicted === undefined) return {};
  const notes: string[] = [];
  if (isPrivate && attributes.mode === undefined) {
    if (kept === undefined) {
      notes.push(NOTES.private);
      predicted.addPrivate(dest);
    } else if (othersMayRead(kept.mode)) notes.push(NOTES.privateSource);
  }
  return { notes, isPrivate: isPrivate || predicted.isPrivate(dest) };
}

function* query(action: Transfer): Asking<QueryResult> {
  const { dest, content, attributes, inPlace, predicted } = action;
  if (attributes.mode !== undefined && !othersMayRead(attributes.mode)) predicted?.addPrivate(dest);
  const found = yield* inspect(dest, predicted, content.size);
  yield* requireAccounts(attributes, predicted);
  if (found === null) {
    yield* requireParent(dest, predicted);
    return { need: "create", diff: yield* contentDiff(action, undefined), ...privacy(action, undefined) };
  }
  const old = found.type === "link" ? found.followed : found;
  if (old?.type === "directory") throw directoryAsDestination(dest);
  if (found.type === "other") throw new CallError("the destination is not a regular file", { detail: dest });
  const isSame = old?.sha256 === content.sha256;
  const fields = [...(isSame ? [] : ["content"]), ...(old === undefined ? [] : differing(attributes, old))];
  if (old !== undefined && fields.length === 0) return { need: "nothing" };
  // Whoever owns the directory may have planted the link, so nothing is changed through it.
  if (found.type === "link" && !inPlace) {
    const isPrivate = action.isPrivate || (old?.type === "file" && !othersMayRead(old.mode));
    return {
      need: "modify",
      fields: ["type", ...fields],
      diff: "type: symbolic link -> file",
      ...privacy({ ...action, isPrivate }, undefined),
    };
  }
  if (old !== undefined && isSame) return { need: "modify", fields, diff: describeDiffering(attributes, old) };
  if (old !== undefined) yield* checkExposure(action, old);
  return { need: "modify", fields, diff: yield* contentDiff(action, old), ...privacy(action, old) };
}

/** Lets a plan find what the write itself would refuse. */
function* checkExposure({ dest, attributes, isSecret, predicted }: Transfer, old: FileInfo): Asking<void> {
  if (predicted === undefined || !isSecret || attributes.mode !== undefined) return;
  if (!othersMayRead(old.mode) || predicted.isPrivate(dest)) return;
  if ((yield* host.probe(isPublicCommand([dest]))).rc === 0) refuseExposedSecret(dest, predicted);
}

function* contentDiff({ dest, content, shown }: Transfer, old: FileInfo | undefined): Asking<Verdict["diff"]> {
  if (shown === undefined) return undefined;
  const sizes = `size: ${old === undefined ? "(none)" : old.size} -> ${content.size} bytes`;
  if (!isText(shown.bytes) || (old !== undefined && (old.type !== "file" || old.size > MAX_DIFF_BYTES))) return sizes;
  const before = old === undefined ? Buffer.alloc(0) : yield* readIfAllowed(dest);
  return isText(before) ? { path: dest, before: before.toString(), after: shown.bytes.toString() } : sizes;
}

/** Without the old text, a plan shows only the sizes. */
function* readIfAllowed(path: string): Asking<Buffer | undefined> {
  try {
    return yield* host.read(path);
  } catch {
    return undefined;
  }
}

const isText = (bytes: Buffer | undefined): bytes is Buffer =>
  bytes !== undefined && isUtf8(bytes) && !bytes.includes(0);

async function bytesToShow(content: Content): Promise<Buffer | undefined> {
  if (content.size > MAX_DIFF_BYTES) return undefined;
  const chunks: Uint8Array[] = [];
  for await (const chunk of content.chunks()) chunks.push(chunk);
  return Buffer.concat(chunks);
}
