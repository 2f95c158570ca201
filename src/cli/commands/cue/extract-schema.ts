import type { CueOutputOptions } from "../../../engine/operations/cue/output.js";
import { command, type Invocation } from "../../command.js";
import { withOutput } from "./flags.js";

export const extractSchema = command({
  usage: "extract-schema",
  summary: "turn each version of a CRD or XRD into a CUE definition",
  examples: ["cue extract-schema --file xrd.yaml --pkg api --out-file api/types.cue"],
  flags: (parser) => withOutput(parser.option("--file <file>", "the CRD or XRD, as YAML or JSON; - for stdin", "-")),
  run: async ({ engine, options, terminal }: Invocation<CueOutputOptions & { file?: string }>) => {
    const { file } = options;
    const input =
      file && file !== "-" ? { file } : { text: await (await import("../../read-crd.js")).readCrdFromStdin(terminal) };
    return engine.cueExtractSchema({ ...options, input });
  },
  view: async () => (await import("../../views/cue/output.js")).CueOutputView,
});
