import { SCHEMA_FOLDER } from "../../project/schemas/places.js";
import type { Definition } from "../define.js";

export const SCHEMA_COMMANDS: Definition[] = [
  {
    usage: "schema [kind]",
    summary: "write JSON Schemas for editors, or print manifest, template, playbook or settings",
    examples: ["schema", "schema --vscode", "schema template", "schema settings"],
    load: () => import("../commands/schema.js"),
    options: (command) =>
      command
        .option("-d, --output-directory <folder>", "where to write", SCHEMA_FOLDER)
        .option("--vscode", "also write .vscode/settings.json, or say what the one that is there lacks"),
  },
];
