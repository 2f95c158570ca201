import type { OpenApiOptions } from "../../../engine/operations/cue/openapi.js";
import { command, type Invocation } from "../../command.js";
import { withOutput } from "./flags.js";

export const openApi = command({
  usage: "openapi <folder>",
  summary: "turn a package's definitions into OpenAPI schemas for an XRD",
  examples: ["cue openapi ./api --out-file schemas/schemas.cue"],
  flags: (parser) => withOutput(parser, "schemas"),
  run: ({ engine, args, options }: Invocation<Omit<OpenApiOptions, "folder">>) =>
    engine.cueOpenApi({ ...options, folder: args[0] as string }),
  view: async () => (await import("../../views/cue/output.js")).CueOutputView,
});
