import { othersMayRead } from "../../connections/public-file.js";
import { asOperand } from "../../connections/quote.js";
import { contentOf } from "../../tasks/content.js";
import { host } from "../asks.js";
import { ATTRIBUTES, compareAttributes, onlyFields, readAttributes, setAttributes } from "../attributes.js";
import { builtIn, CallError, flag, NOT_YET, text } from "../contract.js";
import { inspect, requireAccounts, requireParent } from "./plan-checks.js";

export const file = builtIn({
  description: "Makes sure that a file exists, whatever is in it, or that it does not.",
  subject: "path",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path"],
    properties: {
      path: text("Its directory must exist."),
      remove: flag("Whether to remove it. For a symbolic link, that is the link itself.", false),
      attributes: ATTRIBUTES,
    },
  },
  prepare: async ({ path, remove, attributes }, { predicted }) => ({
    path,
    remove,
    predicted,
    attributes: readAttributes(attributes),
  }),
  *query({ path, remove, attributes, predicted }) {
    if (attributes.mode !== undefined && !othersMayRead(attributes.mode)) predicted?.addPrivate(path);
    const found = yield* inspect(path, predicted);
    if (!remove) yield* requireAccounts(attributes, predicted);
    if (found === null) {
      if (!remove) yield* requireParent(path, predicted);
      return { need: remove ? "nothing" : "create" };
    }
    if (remove && found.type !== "directory") return { need: "remove", diff: `path: ${path}` };
    const target = found.type === "link" ? found.followed : found;
    if (target === undefined)
      throw new CallError("the path is a broken symbolic link", { detail: path, code: NOT_YET });
    if (target.type === "directory")
      throw new CallError("the path is a directory", { detail: path, hint: "Use !directory for it.", code: NOT_YET });
    return compareAttributes(attributes, target);
  },
  *create({ path, attributes }) {
    yield* host.write(path, contentOf(""), { ...attributes, expected: null });
  },
  modify: ({ path, attributes }, fields) => setAttributes(path, onlyFields(attributes, fields)),
  *remove({ path }) {
    yield* host.change(["rm", "-f", asOperand(path)]);
  },
});
