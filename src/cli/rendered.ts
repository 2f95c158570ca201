import type { Report } from "../diagnostics/report.js";
import { formatPath, type Mapping, mapping, type Value } from "../documents/value.js";
import { writeJson } from "../documents/write-json.js";
import { writeYaml } from "../documents/write-yaml.js";
import type { Rendered } from "../pipelines/crossplane/render.js";
import { printPrepared } from "./print.js";

const MOST_NAMED = 5;

/** What `render` made, as a YAML stream or as JSON. A notice says where it was masked. */
export function printRendered(
  { objects, connectionDetails, results, context, dropped, redactor }: Rendered,
  options: { json?: boolean; showSecrets?: boolean },
  report: Report,
): void {
  const masked = new Set<string>();
  const shown = (value: Value, label = ""): Value =>
    options.showSecrets ? value : redactor.redact(value, (path) => masked.add(`${label}${formatPath(path)}`));
  if (options.json) {
    const [composite, ...resources] = objects;
    const all = shown(mapping({ composite, resources, connectionDetails, results, context })) as Mapping;
    const names = options.showSecrets ? dropped : dropped.map(redactor.maskName);
    printPrepared(writeJson(new Map([...all, ["dropped", names], ["masked", [...masked]]])).trimEnd());
  } else {
    const details = mapping({ apiVersion: "kombustion/v1", kind: "ConnectionDetails", connectionDetails });
    const documents = connectionDetails.size > 0 ? [...objects, details] : objects;
    const texts = documents.map((object) => `---\n${writeYaml(shown(object, `${object.get("kind")} `))}`);
    printPrepared(texts.join("").trimEnd());
  }
  if (masked.size === 0) return;
  const rest = masked.size > MOST_NAMED ? ` and ${masked.size - MOST_NAMED} more places` : "";
  const places = [...masked].slice(0, MOST_NAMED).join(", ") + rest;
  report.note("notice", `Secrets are masked in the output, at ${places}. --show-secrets prints it unchanged.`);
}
