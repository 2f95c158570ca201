import type { CommandGroup } from "../../command.js";
import { cueTest } from "./cue-test.js";
import { extractSchema } from "./extract-schema.js";
import { openApi } from "./openapi.js";
import { packageScript } from "./package-script.js";
import { version } from "./version.js";

export const cue: CommandGroup = {
  usage: "cue",
  summary: "package and test CUE scripts, and convert schemas, as fn-cue-tools does",
  examples: ["cue cue-test ./website"],
  commands: [openApi, extractSchema, packageScript, cueTest, version],
};
