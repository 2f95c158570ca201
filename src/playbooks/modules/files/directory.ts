import { posix } from "node:path";
import { asOperand } from "../../connections/quote.js";
import { host } from "../asks.js";
import { ATTRIBUTES, compareAttributes, differingBelow, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, flag, NOT_YET, Refusal, text } from "../contract.js";
import { inspect, requireAccounts } from "./foresight.js";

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
      recurse: flag("Remove, or give the attributes to, all that is in it too.", false),
      attributes: ATTRIBUTES,
    },
  },
  check({ path, remove }) {
    if (remove && posix.normalize(path) === "/") throw new Refusal("the root directory cannot be removed");
  },
  prepare: async ({ path, attributes, ...given }, { forecast }) => ({
    ...given,
    forecast,
    // With a slash at its end, the name of a link would stand for the link's target.
    path: path.replace(/(?<=.)(\/+\.?)+$/, ""),
    attributes: readAttributes(attributes),
  }),
  *query({ path, remove, recurse, attributes, forecast }) {
    const found = yield* inspect(path, forecast);
    if (!remove) yield* requireAccounts(attributes, forecast);
    if (found === null) return { need: remove ? "nothing" : "create" };
    if (found.type !== "directory") {
      throw new Refusal(`the path is ${found.type === "link" ? "a symbolic link" : "a file"}, not a directory`, {
        ...{ detail: path, code: NOT_YET },
        hint: found.type === "link" ? "Name what it points to, or remove it with !file." : "Use !file for it.",
      });
    }
    if (remove) {
      if (recurse || (yield* host.output(["sh", "-c", 'ls -A "$1" | head -c 1', "sh", asOperand(path)])) === "")
        return { need: "remove" };
      const hint = "Set recurse: true to remove all that is in it.";
      throw new Refusal("the directory is not empty", { detail: path, hint, code: NOT_YET });
    }
    if (!recurse) return compareAttributes(attributes, found);
    const fields = yield* differingBelow(path, attributes);
    return fields.length === 0 ? { need: "nothing" } : { need: "modify", fields };
  },
  *create({ path, attributes }) {
    // Nobody else gets in before it has its mode.
    yield* host.change(["mkdir", "-p", ...(attributes.mode === undefined ? [] : ["-m", "700"]), asOperand(path)]);
    yield* setAttributes(path, attributes);
  },
  modify: ({ path, attributes, recurse }) => setAttributes(path, attributes, recurse),
  *remove({ path, recurse }) {
    yield* host.change([...(recurse ? ["rm", "-rf"] : ["rmdir"]), asOperand(path)]);
  },
});
