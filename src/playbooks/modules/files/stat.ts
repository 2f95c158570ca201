import { octal } from "../attributes.js";
import { builtIn, text } from "../contract.js";
import { inspect } from "./plan-checks.js";

export const stat = builtIn({
  description:
    "Saves {exists, is_dir, mode, owner, group, size} for a path. The last four are null if it does not exist.",
  saves: true,
  resultKeys: ["exists", "is_dir", "mode", "owner", "group", "size"],
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path"],
    properties: { path: text("A symbolic link is not followed.") },
  },
  prepare: async ({ path }, { predicted }) => ({ path, predicted }),
  query: () => ({ need: "passive" }),
  *passive({ path, predicted }) {
    const found = yield* inspect(path, predicted);
    const { owner = null, group = null, size = null } = found ?? {};
    const mode = found && octal(found.mode);
    return { result: { exists: found !== null, is_dir: found?.type === "directory", mode, owner, group, size } };
  },
});
