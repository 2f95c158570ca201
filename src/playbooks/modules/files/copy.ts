import { ATTRIBUTES } from "../attributes.js";
import { builtIn, CallError, text } from "../contract.js";
import { fileTransfer, TRANSFER_KEYS, TRANSFER_STEPS } from "./transfer.js";

export const copy = builtIn({
  description: "Puts a file, a folder or the given content on the host.",
  subject: "dest",
  source: { key: "src", folder: "files", inline: "content", mayBeFolder: true },
  unrendered: ["validate"],
  data: ["content"],
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["dest"],
    properties: {
      src: text(
        "A file or a folder, in files/ of the role or beside the playbook. With a final slash, only what is in the folder.",
      ),
      content: { description: "The file's text, in place of src. A map or a list is written as JSON." },
      dest: text("The file's own path, whose directory must exist. For a folder, the directory to copy into."),
      ...TRANSFER_KEYS,
      directory_mode: { ...ATTRIBUTES.properties.mode, description: "The mode of the folders, as in 0o755." },
    },
  },
  async prepare(given, task) {
    const tree = await task.tree();
    if (tree !== undefined) return (await import("./folder-transfer.js")).folderTransfer(tree, given, task);
    if (given.directory_mode !== undefined)
      throw new CallError("directory_mode needs a folder as src", { hint: "For one file, give attributes.mode." });
    return fileTransfer(given, task);
  },
  ...TRANSFER_STEPS,
});
