import type { SchemaOptions } from "../../engine/operations/schema.js";
import { command, type Invocation } from "../command.js";

export const schema = command({
  usage: "schema [kind]",
  summary: "write JSON Schemas for editors, or print manifest, template, playbook or settings",
  examples: ["schema", "schema --vscode", "schema template", "schema settings"],
  flags: (parser) =>
    parser
      .option("-d, --output-directory <folder>", "where to write", ".kombustion/schemas")
      .option("--vscode", "also write .vscode/settings.json, or say what the one that is there lacks"),
  run: ({ engine, args, options }: Invocation<SchemaOptions>) => engine.schema({ ...options, kind: args[0] }),
  view: async () => (await import("../views/schema.js")).SchemaView,
  defersSignals: true,
});
