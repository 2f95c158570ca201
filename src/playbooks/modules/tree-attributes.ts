import type { Asking } from "../../plugin-api/asks.js";
import type { Attributes } from "../connections/host.js";
import { asOperand } from "../connections/quote.js";
import { exitFailure, host } from "./asks.js";

/**
 * Which files a recursive mode must not open up. `private` exempts each path that the group or others could read for
 * the first time. `keys` exempts only plain files with mode 0600 or 0400. It is for a git working copy, whose other
 * files follow the umask.
 */
type ModeExemption = "private" | "keys";

interface TreeSurvey {
  /** On how many paths each attribute differs. That is 0 for an account that does not exist yet. */
  readonly differing: ReadonlyMap<keyof Attributes, number>;
  readonly spared: number;
}

/** An expression of find. */
type Test = readonly string[];

const not = (test: Test): Test => ["!", "(", ...test, ")"];
const anyOf = (tests: readonly Test[]): Test => ["(", ...tests.flatMap((test) => ["-o", ...test]).slice(1), ")"];
const bitsOf = (mode: number): number[] => Array.from({ length: 12 }, (_, at) => 1 << at).filter((bit) => mode & bit);
const hasBit = (bit: number): Test => ["-perm", `-${bit.toString(8).padStart(4, "0")}`];
/**
 * One clause of a find expression. It ends in a test that fails, so that the next clause is tried too. Brackets would
 * make BusyBox lose the action's output.
 */
const clause = (test: Test, action: Test): Test => ["-o", ...test, ...action, "!", "-name", "*"];

/** Prints the letter once for each path. */
export const tally = (letter: string): Test => ["-exec", "printf", `${letter}%.0s`, "{}", "+"];

export const countOf = (count: number): string => (count === 1 ? "1 file or folder" : `${count} files and folders`);

export const ownershipOf = ({ owner = "", group }: Attributes): string =>
  group === undefined ? owner : `${owner}:${group}`;

/** With fewer than five digits, GNU chmod would keep a directory's setgid bit. */
export const exactMode = (mode: number): string => mode.toString(8).padStart(5, "0");

/** `kind` is `user` or `group`. find looks a name up as chown does, on every system. */
export function* lacksAccount(kind: string, name: string): Asking<boolean> {
  return !/^\d+$/.test(name) && (yield* host.probe(["find", "/", "-prune", `-${kind}`, name])).rc === 1;
}

/** A symbolic mode that clears each bit which `mode` lacks, and sets none. */
function narrowingTo(mode: number): string {
  const letters = (shift: number): string => [..."rwx"].filter((_, at) => !((mode >> shift) & (4 >> at))).join("");
  const special = (bit: number): string => (mode & bit ? "" : "s");
  const parts = [`u-${letters(6)}${special(0o4000)}`, `g-${letters(3)}${special(0o2000)}`, `o-${letters(0)}`];
  return parts.filter((part) => !part.endsWith("-")).join(",");
}

/** The tests of find for the paths to `set` to the mode, the exempt ones (`kept`), and the exempt ones to `narrow`. */
function modeTests(
  top: string,
  mode: number,
  spared: ModeExemption | undefined,
): { set: Test; kept?: Test; narrow?: Test } {
  const differs = ["!", "-type", "l", "!", "-perm", mode.toString(8)];
  const readers = bitsOf(mode & 0o044);
  if (readers.length === 0 || spared === undefined) return { set: differs };
  const kept =
    spared === "keys"
      ? [
          "-type",
          "f",
          ...anyOf([
            ["-perm", "600"],
            ["-perm", "400"],
          ]),
        ]
      : [
          "!",
          "-type",
          "l",
          "!",
          "-path",
          top.replace(/[*?[\\]/g, "\\$&"),
          ...anyOf(readers.map((bit) => not(hasBit(bit)))),
        ];
  const excess = bitsOf(0o6777 & ~mode).map(hasBit);
  return { set: [...differs, ...not(kept)], kept, ...(excess.length > 0 && { narrow: [...kept, ...anyOf(excess)] }) };
}

/** Drops the `keys` exemption under a umask that makes every new file private. */
function* sparedOnHost(spared: ModeExemption): Asking<ModeExemption | undefined> {
  return spared === "keys" && /77$/.test((yield* host.output(["sh", "-c", "umask"])).trim()) ? undefined : spared;
}

function* count(top: string, attributes: Attributes, spared: ModeExemption | undefined): Asking<TreeSurvey> {
  const { owner, group, mode } = attributes;
  const { set, kept, narrow } = mode === undefined ? {} : modeTests(top, mode, spared);
  const tests = {
    o: owner === undefined ? undefined : ["!", "-user", owner],
    g: group === undefined ? undefined : ["!", "-group", group],
    m: set && anyOf(narrow ? [set, narrow] : [set]),
    k: kept,
  };
  const clauses = Object.entries(tests).flatMap(([letter, test]) => (test ? clause(test, tally(letter)) : []));
  if (clauses.length === 0) return { differing: new Map(), spared: 0 };
  const result = yield* host.probe(["find", top, ...clauses.slice(1)]);
  if (result.rc !== 0) {
    // find fails on an account that does not exist yet, which an earlier task may create.
    for (const [field, kind] of [
      ["owner", "user"],
      ["group", "group"],
    ] as const) {
      const name = attributes[field];
      if (name === undefined || !(yield* lacksAccount(kind, name))) continue;
      const rest = yield* count(top, { ...attributes, [field]: undefined }, spared);
      return { ...rest, differing: new Map([[field, 0], ...rest.differing]) };
    }
    throw exitFailure("find", { ...result, out: "" });
  }
  const times = (letter: string): number => result.out.split(letter).length - 1;
  const counts = (["owner", "group", "mode"] as const).map((field) => [field, times(field.charAt(0))] as const);
  return { differing: new Map(counts.filter(([, found]) => found > 0)), spared: times("k") };
}

/** Counts the paths whose attributes differ. A link's own owner counts, and its mode does not. */
export function* surveyTree(path: string, attributes: Attributes, spared: ModeExemption): Asking<TreeSurvey> {
  const survey = yield* count(asOperand(path), attributes, spared);
  if (survey.spared === 0 || (yield* sparedOnHost(spared)) !== undefined) return survey;
  return yield* count(asOperand(path), attributes, undefined);
}

/** Touches only the paths that differ, as chown clears a program's capabilities. */
export function* setInTree(path: string, attributes: Attributes, spared: ModeExemption): Asking<void> {
  const { owner, group, mode } = attributes;
  if (owner === undefined && group === undefined && mode === undefined) return;
  const top = asOperand(path);
  // With -execdir, the tree's owner cannot lead the command elsewhere by swapping a folder for a link.
  const exec =
    (yield* host.probe(["find", "/", "-prune", "-execdir", "true", "{}", "+"])).rc === 0 ? "-execdir" : "-exec";
  const each = (test: Test, ...command: string[]): Asking<string> =>
    host.change(["find", top, "-depth", ...test, exec, ...command, "{}", "+"]);
  const strangers = Object.entries({ user: owner, group }).flatMap(([kind, name]) =>
    name === undefined ? [] : [["!", `-${kind}`, name]],
  );
  if (strangers.length > 0) yield* each(anyOf(strangers), "chown", "-h", "--", ownershipOf(attributes));
  if (mode === undefined) return;
  const { set, narrow } = modeTests(top, mode, yield* sparedOnHost(spared));
  if (narrow !== undefined) yield* each(narrow, "chmod", narrowingTo(mode));
  yield* each(set, "chmod", exactMode(mode));
}
