import { posix } from "node:path";
import type { Attributes } from "../../connections/host.js";
import { describeDiffering, differing } from "../attributes.js";
import { type ByteText, showBytes } from "../byte-text.js";
import { CallError, NOT_YET } from "../contract.js";
import { parentsOf } from "./entries.js";
import type { Wanted } from "./selection.js";
import type { Found } from "./survey.js";

const [SETGID, STICKY] = [0o2000, 0o1000];
const MAX_ADDED_SHOWN = 200;

export interface Change {
  readonly path: ByteText;
  readonly wanted: Wanted;
  /** The attributes to set. */
  readonly attributes: Attributes;
  /** Undefined for a path that is added. */
  readonly found: Found | undefined;
  readonly fields: readonly string[];
}

export function attributesFor({ type, mode, owner, group, isImplied }: Wanted, found: Found | undefined): Attributes {
  if (type === "link") return { owner, group };
  if (type !== "directory" || found?.type !== "directory") return { owner, group, mode };
  // A folder such as /tmp is everyone's, whatever the archive says.
  if (found.mode & STICKY && found.mode & 0o002) return {};
  // A folder has the setgid bit from its parent.
  return { owner, group, mode: isImplied ? undefined : mode | (found.mode & SETGID) };
}

function obstacle(message: string, path: ByteText, hint: string): CallError {
  return new CallError(message, { detail: showBytes(path), code: NOT_YET, hint });
}

/** What differs between the archive and `dest`, whose own status is under `.` in `present`. */
export function changesFor(all: ReadonlyMap<ByteText, Wanted>, present: ReadonlyMap<ByteText, Found>): Change[] {
  const changes: Change[] = [];
  for (const [path, wanted] of all) {
    const found = present.get(path);
    if (found?.type === "link" && wanted.type === "directory") {
      const hint = "Remove the link with !file, or leave that folder out with `exclude`.";
      throw obstacle("an entry of the archive would be written through a link in `dest`", path, hint);
    }
    if (found?.type === "directory" && wanted.type !== "directory")
      throw obstacle(`a ${wanted.type} of the archive is a folder in \`dest\``, path, "Remove it with !directory.");
    const attributes = attributesFor(wanted, found);
    let fields: string[] = [];
    if (found?.type === wanted.type) {
      fields = [
        ...(found.content === wanted.content ? [] : ["content"]),
        ...differing(attributes, { ...found, size: 0 }),
      ];
      if (fields.length === 0) continue;
    } else if (found !== undefined) fields = ["type"];
    const holder = [...parentsOf(path), "."].find((parent) => present.get(parent)?.type === "directory");
    if (found?.type !== "directory" && holder !== undefined && !present.get(holder)?.isWritable)
      throw obstacle("cannot write to a folder of `dest`", holder, "Run the task as another user, with `sudo`.");
    changes.push({ path, wanted, attributes, found, fields });
  }
  return changes;
}

function describe({ path, wanted, attributes, found, fields }: Change): string {
  const name = `${showBytes(path)}${wanted.type === "directory" ? "/" : ""}`;
  if (found === undefined) return `+ ${name}${wanted.type === "link" ? ` -> ${showBytes(wanted.content)}` : ""}`;
  if (fields.includes("type")) return `~ ${name} (type: ${found.type} -> ${wanted.type})`;
  const content =
    wanted.type === "link"
      ? `target: ${showBytes(found.content)} -> ${showBytes(wanted.content)}`
      : "content is replaced";
  const details = [
    fields.includes("content") && content,
    ...describeDiffering(attributes, { ...found, size: 0 }).split("\n"),
  ];
  return `~ ${name} (${details.filter(Boolean).join(", ")})`;
}

/** Every path that is replaced is listed, as it may have been edited on the host. */
export function describeChanges(changes: readonly Change[]): string[] {
  const added = changes.filter(({ found }) => found === undefined);
  const replaced = changes.filter(({ found }) => found !== undefined);
  const more = added.length - MAX_ADDED_SHOWN;
  return [
    `${added.length} to add, ${replaced.length} to change`,
    ...[...replaced, ...added.slice(0, MAX_ADDED_SHOWN)].map(describe),
    ...(more > 0 ? [`+ and ${more} more`] : []),
  ];
}

export const folderOf = ({ path }: Change): ByteText => posix.dirname(path);
