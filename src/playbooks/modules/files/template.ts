import { builtIn, text } from "../contract.js";
import { fileTransfer, TRANSFER_KEYS, TRANSFER_STEPS } from "./transfer.js";

export const template = builtIn({
  description: "Renders a Handlebars file, and puts the result on the host.",
  subject: "dest",
  source: { key: "src", folder: "templates" },
  unrendered: ["validate"],
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["src", "dest"],
    properties: {
      src: text("One file. A relative name is looked for in templates/ of the role, or beside the playbook."),
      dest: text("The file's own path. Its directory must exist."),
      ...TRANSFER_KEYS,
    },
  },
  prepare: (given, task) => fileTransfer(given, task),
  ...TRANSFER_STEPS,
});
