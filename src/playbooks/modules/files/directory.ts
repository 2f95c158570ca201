import { posix } from "node:path";
import type { Asking } from "../../../plugin-api/asks.js";
import type { Attributes } from "../../connections/host.js";
import { asOperand } from "../../connections/quote.js";
import { exitFailure, host, type QueryResult } from "../asks.js";
import { ATTRIBUTES, compareAttributes, octal, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, CallError, flag, NOT_YET, text } from "../contract.js";
import { countOf, ownershipOf, setInTree, surveyTree } from "../tree-attributes.js";
import { inspect, requireAccounts } from "./plan-checks.js";
import { queryRemoval, rootRefusal } from "./removal.js";

// A new parent is removed again if chown fails. Otherwise the next run would find it and leave its owner wrong.
const MAKE_PARENTS = `ownership=$1
shift
for folder; do
  [ ! -d "$folder" ] || continue
  mkdir "$folder" || { [ -d "$folder" ] && continue; exit 1; }
  chown -h -- "$ownership" "$folder" || { rmdir "$folder"; exit 1; }
done`;

const parentsOf = (path: string): string[] =>
  Array.from(path.matchAll(/(?<=[^/])\//g), ({ index }) => asOperand(path.slice(0, index)));

function* queryTree(path: string, attributes: Attributes): Asking<QueryResult> {
  const { differing, spared } = yield* surveyTree(path, attributes, "private");
  const fields = [...differing.keys()];
  const notes = Array.from(differing, ([field, count]) => `The ${field} differs on ${count ? countOf(count) : "all"}.`);
  if (spared > 0) notes.push(`Kept private: ${countOf(spared)} in it. To open one, name it in a task of its own.`);
  if (fields.length === 0) return { need: "nothing", notes };
  const wanted = { ...attributes, mode: attributes.mode === undefined ? undefined : octal(attributes.mode) };
  const diff = [`path: ${path}`, ...fields.map((field) => `${field}: ${wanted[field]} throughout`)].join("\n");
  return { need: "modify", fields, diff, notes };
}

export const directory = builtIn({
  description: "Makes sure that a directory exists, with its parents, or that it does not.",
  subject: "path",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path"],
    properties: {
      path: text("It must not be a file or a symbolic link."),
      remove: flag("Remove it. Unless it is empty, that needs recurse.", false),
      recurse: flag("Remove, or give the attributes to, all that is in it too. What is private stays so.", false),
      attributes: ATTRIBUTES,
    },
  },
  check({ path, remove }) {
    if (remove && posix.normalize(path) === "/") throw rootRefusal();
  },
  prepare: async ({ path, attributes, ...given }, { predicted }) => ({
    ...given,
    predicted,
    // With a slash at its end, the name of a link would stand for the link's target.
    path: path.replace(/(?<=.)(\/+\.?)+$/, ""),
    attributes: readAttributes(attributes),
  }),
  *query({ path, remove, recurse, attributes, predicted }) {
    if (attributes.mode !== undefined && (attributes.mode & 0o001) === 0) predicted?.addPrivate(path);
    const found = yield* inspect(path, predicted);
    if (!remove) yield* requireAccounts(attributes, predicted);
    if (found === null) return { need: remove ? "nothing" : "create" };
    if (found.type !== "directory") {
      throw new CallError(`the path is ${found.type === "link" ? "a symbolic link" : "a file"}, not a directory`, {
        detail: path,
        code: NOT_YET,
        hint: found.type === "link" ? "Name what it points to, or remove it with !file." : "Use !file for it.",
      });
    }
    if (remove) return yield* queryRemoval(path, recurse, predicted !== undefined);
    return recurse ? yield* queryTree(path, attributes) : compareAttributes(attributes, found);
  },
  *create({ path, attributes }) {
    const ownership = ownershipOf(attributes);
    if (ownership !== "") {
      const result = yield* host.attempt(["sh", "-c", MAKE_PARENTS, "sh", ownership, ...parentsOf(path)]);
      if (result.rc !== 0) throw exitFailure("making its parents", result);
    }
    // The directory stays closed to others until its mode is set.
    yield* host.change(["mkdir", "-p", ...(attributes.mode === undefined ? [] : ["-m", "700"]), asOperand(path)]);
    yield* setAttributes(path, attributes);
  },
  modify: ({ path, attributes, recurse }) =>
    recurse ? setInTree(path, attributes, "private") : setAttributes(path, attributes),
  *remove({ path, recurse }) {
    yield* host.change([...(recurse ? ["rm", "-rf"] : ["rmdir"]), asOperand(path)]);
  },
});
