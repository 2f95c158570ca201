import type { Asking } from "../../plugin-api/asks.js";
import type { Verdict } from "../../plugin-api/module.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import type { Attributes, FileInfo } from "../connections/host.js";
import { asOperand } from "../connections/quote.js";
import { host } from "./asks.js";
import { text } from "./contract.js";
import { exactMode, ownershipOf, setInTree, surveyTree } from "./tree-attributes.js";

export const ATTRIBUTES = {
  type: "object",
  additionalProperties: false,
  description: "Only those that are given are compared and set.",
  properties: {
    owner: { ...text("A name or a number."), pattern: "^[^:]+$" },
    group: { ...text("A name or a number."), pattern: "^[^:]+$" },
    mode: {
      type: "string",
      pattern: "^(0o0*[0-7]{1,4}|0[0-7]{3,4})$",
      description: 'Write it in octal, as in 0o644. In a variable, put it in quotes: "0o644".',
    },
  },
} as const;

export function readAttributes({ owner, group, mode }: ValueOf<typeof ATTRIBUTES> = {}): Attributes {
  return { owner, group, mode: mode === undefined ? undefined : Number.parseInt(mode.replace("0o", ""), 8) };
}

export const octal = (mode: number): string => `0o${mode.toString(8).padStart(3, "0")}`;

/** The names of the attributes that differ. */
export function differing({ owner, group, mode }: Attributes, found: FileInfo): string[] {
  const differs = (wanted: string | undefined, name: string, id: number): boolean =>
    wanted !== undefined && wanted !== name && !(/^\d+$/.test(wanted) && Number(wanted) === id);
  return [
    ...(differs(owner, found.owner, found.uid) ? ["owner"] : []),
    ...(differs(group, found.group, found.gid) ? ["group"] : []),
    ...(mode !== undefined && mode !== found.mode ? ["mode"] : []),
  ];
}

/** Lines such as `mode: 0o644 -> 0o600`. */
export function describeDiffering(wanted: Attributes, found: FileInfo): string {
  const show = (value: string | number | undefined): string =>
    typeof value === "number" ? octal(value) : String(value);
  const names = differing(wanted, found) as (keyof Attributes)[];
  return names.map((name) => `${name}: ${show(found[name])} -> ${show(wanted[name])}`).join("\n");
}

export function compareAttributes(wanted: Attributes, found: FileInfo): Verdict {
  const fields = differing(wanted, found);
  return fields.length === 0 ? { need: "nothing" } : { need: "modify", fields, diff: describeDiffering(wanted, found) };
}

/**
 * Drops an owner or a group that already matches, because chown clears a file's capabilities even then. The mode is
 * always kept, because chown clears its setuid and setgid bits.
 */
export function onlyFields({ owner, group, mode }: Attributes, fields: readonly string[]): Attributes {
  return {
    owner: fields.includes("owner") ? owner : undefined,
    group: fields.includes("group") ? group : undefined,
    mode,
  };
}

/** The names of the attributes that differ anywhere in a git working copy. */
export function* differingBelow(path: string, attributes: Attributes): Asking<string[]> {
  return [...(yield* surveyTree(path, attributes, "keys")).differing.keys()];
}

/** Sets the owner before the mode, as chown clears the setuid and setgid bits. `recurses` is for a working copy. */
export function* setAttributes(path: string, attributes: Attributes, recurses = false): Asking<void> {
  if (recurses) return yield* setInTree(path, attributes, "keys");
  const ownership = ownershipOf(attributes);
  if (ownership !== "") yield* host.change(["chown", "--", ownership, asOperand(path)]);
  if (attributes.mode !== undefined) yield* host.change(["chmod", exactMode(attributes.mode), asOperand(path)]);
}
