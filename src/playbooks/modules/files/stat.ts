import { host } from "../asks.js";
import { octal } from "../attributes.js";
import { builtIn, text } from "../contract.js";

export const stat = builtIn({
  description: "Saves {exists, is_dir, mode, owner, group} for a path. The last three are null if it does not exist.",
  saves: true,
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["path"],
    properties: { path: text("A symbolic link is not followed.") },
  },
  query: () => ({ need: "passive" }),
  *passive({ path }) {
    const found = yield* host.stat(path);
    const { owner = null, group = null } = found ?? {};
    const mode = found && octal(found.mode);
    return { result: { exists: found !== null, is_dir: found?.type === "directory", mode, owner, group } };
  },
});
