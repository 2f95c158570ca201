import { ATTRIBUTES } from "../attributes.js";
import { builtIn, flag, text } from "../contract.js";
import { TRANSFER_STEPS } from "./transfer.js";
import { readSource, urlTransfer } from "./url-transfer.js";

export const download = builtIn({
  description: "Has the host fetch a file, unless it has that file already.",
  subject: "dest",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["url", "dest"],
    properties: {
      url: text("An https or http URL."),
      dest: text("The file's own path. Its directory must exist."),
      checksum: text("ALGORITHM:HEX, or ALGORITHM:URL of a file of sums. The algorithm is sha256, sha512 or the like."),
      headers: {
        type: "object",
        additionalProperties: { type: "string" },
        description: "They are sent only to the URL's own origin.",
      },
      url_username: text("For basic authentication."),
      url_password: text("For basic authentication."),
      force: flag("With no checksum, fetch the file at every apply, and replace the old one if it differs.", false),
      attributes: ATTRIBUTES,
      validate_certs: flag("Check the server's certificate.", true),
      ca_path: text("A PEM file on the host, with certificates to trust."),
      allow_http: flag("Accept plain http from another machine with no checksum to verify it by.", false),
      timeout: { type: "integer", minimum: 1, default: 600, description: "The seconds that the transfer may take." },
    },
  },
  check: (given) => void readSource(given),
  prepare: async (given, task) => urlTransfer(given, task),
  ...TRANSFER_STEPS,
});
