import type { Value } from "../documents/value.js";
import { writeJson } from "../documents/write-json.js";
import { writeYaml } from "../documents/write-yaml.js";

type Format = "yaml" | "json";

export function formatTemplate(template: Value, format: Format): string {
  return format === "json" ? writeJson(template) : writeYaml(template);
}
