import { isUtf8 } from "node:buffer";
import type { Asking } from "../../../plugin-api/asks.js";
import type { Verdict } from "../../../plugin-api/module.js";
import type { Attributes, Content, Inspected } from "../../connections/host.js";
import { othersMayRead, publicTest } from "../../connections/public-file.js";
import { directoryAsDestination, NOTES } from "../../connections/write-outcomes.js";
import type { Forecast } from "../../run/forecast.js";
import { type Findings, host } from "../asks.js";
import { ATTRIBUTES, describeDiffering, differing, onlyFields, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, flag, Refusal, text } from "../contract.js";
import { inspect, refuseExposure, requireAccounts, requireParent } from "./foresight.js";

const LARGEST_SHOWN = 256 * 1024;

interface Transfer {
  readonly dest: string;
  readonly content: Content;
  readonly attributes: Attributes;
  readonly inPlace: boolean;
  /** Whether a secret went into it, or its source is a file that not everyone may read. */
  readonly isPrivate: boolean;
  /** The same, but not for a source that is private only because its whole checkout is. */
  readonly isSecret: boolean;
  readonly forecast: Forecast | undefined;
  /** Only a plan compares line by line. It has the bytes, unless they are too many to show. */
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
        forecast: task.forecast,
        shown: task.forecast && { bytes: await bytesToShow(content) },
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

/** What a plan says of who may read the new content. Applying hears the same from the write. */
function privacy(action: Transfer, kept: Inspected | undefined): Pick<Findings, "isPrivate" | "notes"> {
  const { dest, attributes, isPrivate, forecast } = action;
  if (forecast === undefined) return {};
  const notes: string[] = [];
  if (isPrivate && attributes.mode === undefined) {
    if (kept === undefined) {
      notes.push(NOTES.private);
      forecast.addPrivate(dest);
    } else if (othersMayRead(kept.mode)) notes.push(NOTES.privateSource);
  }
  return { notes, isPrivate: isPrivate || forecast.isPrivate(dest) };
}

function* query(action: Transfer): Asking<Findings> {
  const { dest, content, attributes, inPlace, forecast } = action;
  if (attributes.mode !== undefined && !othersMayRead(attributes.mode)) forecast?.addPrivate(dest);
  const found = yield* inspect(dest, forecast, content.size);
  yield* requireAccounts(attributes, forecast);
  if (found === null) {
    yield* requireParent(dest, forecast);
    return { need: "create", diff: yield* contentDiff(action, undefined), ...privacy(action, undefined) };
  }
  const old = found.type === "link" ? found.followed : found;
  if (old?.type === "directory") throw directoryAsDestination(dest);
  if (found.type === "other") throw new Refusal("the destination is not a regular file", { detail: dest });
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
function* checkExposure({ dest, attributes, isSecret, forecast }: Transfer, old: Inspected): Asking<void> {
  if (forecast === undefined || !isSecret || attributes.mode !== undefined) return;
  if (!othersMayRead(old.mode) || forecast.isPrivate(dest)) return;
  if ((yield* host.probe(publicTest([dest]))).rc === 0) refuseExposure(dest, forecast);
}

function* contentDiff({ dest, content, shown }: Transfer, old: Inspected | undefined): Asking<Verdict["diff"]> {
  if (shown === undefined) return undefined;
  const sizes = `size: ${old === undefined ? "(none)" : old.size} -> ${content.size} bytes`;
  if (!isText(shown.bytes) || (old !== undefined && (old.type !== "file" || old.size > LARGEST_SHOWN))) return sizes;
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
  if (content.size > LARGEST_SHOWN) return undefined;
  const chunks: Uint8Array[] = [];
  for await (const chunk of content.chunks()) chunks.push(chunk);
  return Buffer.concat(chunks);
}
