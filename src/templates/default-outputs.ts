import type { Report } from "../diagnostics/report.js";
import { inheritSpans, placeOf } from "../documents/spans.js";
import { child, childMapping, describeKind, isMapping, type Mapping, mapping, sameValue } from "../documents/value.js";
import { withSection } from "./sections.js";

/**
 * Adds an exported output for each `AWS::` resource that the user wrote, with the names that the Go kombustion used.
 */
export function addDefaultOutputs(template: Mapping, isWritten: (id: string) => boolean, report: Report): Mapping {
  const written = template.get("Outputs") ?? null;
  if (written !== null && !isMapping(written)) {
    const message = `Outputs must be a map, not ${describeKind(written)}, for default outputs to be added to it.`;
    report.error("not-a-template", message, { ...placeOf(template, ["Outputs"]), hint: "Check its indentation." });
  }
  const own = childMapping(template, "Outputs");
  const outputs = inheritSpans(new Map(own), own);
  for (const [id, resource] of childMapping(template, "Resources")) {
    const type = String(child(resource, "Type"));
    if (!type.startsWith("AWS::") || type === "AWS::CloudFormation::CustomResource" || !isWritten(id)) continue;
    const output = mapping({
      Description: `${id} Object`,
      Condition: child(resource, "Condition"),
      Value: mapping({ Ref: id }),
      Export: mapping({
        Name: mapping({ "Fn::Sub": `\${AWS::StackName}-${type.split("::").slice(1).join("")}-${id}` }),
      }),
    });
    if (!outputs.has(id)) outputs.set(id, output);
    else if (!sameValue(outputs.get(id), output)) {
      report.warn("default-output", `There is already an output called ${id}, so that resource gets no default one.`, {
        ...placeOf(own, [id]),
        hint: "Rename the output if another stack imports the default export.",
      });
    }
  }
  return outputs.size === own.size ? template : withSection(template, "Outputs", outputs);
}
