import type { Asking } from "../../plugin-api/asks.js";
import type { Verdict } from "../../plugin-api/module.js";
import type { ValueOf } from "../../plugin-api/schema.js";
import type { Attributes, Inspected } from "../connections/host.js";
import { asOperand } from "../connections/quote.js";
import { host } from "./asks.js";
import { text } from "./contract.js";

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
export function differing({ owner, group, mode }: Attributes, found: Inspected): string[] {
  const differs = (wanted: string | undefined, name: string, id: number): boolean =>
    wanted !== undefined && wanted !== name && !(/^\d+$/.test(wanted) && Number(wanted) === id);
  return [
    ...(differs(owner, found.owner, found.uid) ? ["owner"] : []),
    ...(differs(group, found.group, found.gid) ? ["group"] : []),
    ...(mode !== undefined && mode !== found.mode ? ["mode"] : []),
  ];
}

/** Lines such as `mode: 0o644 -> 0o600`. */
export function describeDiffering(wanted: Attributes, found: Inspected): string {
  const show = (value: string | number | undefined): string =>
    typeof value === "number" ? octal(value) : String(value);
  const names = differing(wanted, found) as (keyof Attributes)[];
  return names.map((name) => `${name}: ${show(found[name])} -> ${show(wanted[name])}`).join("\n");
}

export function compareAttributes(wanted: Attributes, found: Inspected): Verdict {
  const fields = differing(wanted, found);
  return fields.length === 0 ? { need: "nothing" } : { need: "modify", fields, diff: describeDiffering(wanted, found) };
}

/** The names that differ anywhere in a tree. A link's own owner counts, and its mode does not. */
export function* differingBelow(path: string, { owner, group, mode }: Attributes): Asking<string[]> {
  const tests = {
    owner: owner === undefined ? undefined : ["!", "-user", owner],
    group: group === undefined ? undefined : ["!", "-group", group],
    mode: mode === undefined ? undefined : ["!", "-type", "l", "!", "-perm", mode.toString(8)],
  };
  const fields: string[] = [];
  for (const [field, test] of Object.entries(tests)) {
    if (test === undefined) continue;
    // find fails on an owner that does not exist yet, whom an earlier task may create.
    const { rc, out } = yield* host.probe(["sh", "-c", 'find "$@" 2>&1 | head -c 1', "sh", asOperand(path), ...test]);
    if (rc !== 0 || out !== "") fields.push(field);
  }
  return fields;
}

/** Sets the owner before the mode, as chown clears the setuid and setgid bits. */
export function* setAttributes(path: string, { owner, group, mode }: Attributes, recurses = false): Asking<void> {
  const target = asOperand(path);
  const depth = recurses ? ["-R", "-h"] : [];
  if (owner !== undefined || group !== undefined) {
    yield* host.change(["chown", ...depth, "--", `${owner ?? ""}${group === undefined ? "" : `:${group}`}`, target]);
  }
  // With fewer than five digits, GNU chmod would keep a directory's setgid bit.
  if (mode !== undefined)
    yield* host.change(["chmod", ...(recurses ? ["-R"] : []), mode.toString(8).padStart(5, "0"), target]);
}
