import type { Report } from "../../diagnostics/report.js";
import { placeOf } from "../../documents/spans.js";
import { childMapping, Deferred, formatPath, type Mapping, type Path } from "../../documents/value.js";
import type { GeneratedTemplate } from "../generated-template.js";
import { locate } from "../locate.js";
import type { SuppliedParameters } from "../parameters.js";
import { referencesIn, rewriteReferences } from "../references.js";
import { isNoEcho } from "../template.js";

/** `supplied` are parameters whose value is Sensitive or Deferred, and `generated` those made for the template's Deferreds. */
export function checkSecretParameters(
  subject: Pick<GeneratedTemplate, "file" | "template" | "pluginResources" | "written">,
  supplied: readonly string[],
  generated: readonly string[],
  report: Report,
): void {
  const { file, template, written } = subject;
  const declared = supplied.filter((name) => childMapping(template, "Parameters").has(name));
  for (const name of declared) {
    const place = { file, ...placeOf(template, ["Parameters", name]) };
    if (!childMapping(written, "Parameters").has(name)) {
      const message = `A plugin declared the parameter ${name}, so it cannot be given a Sensitive or Deferred value.`;
      report.error("secret-parameter", message, {
        file,
        hint: "Declare a NoEcho parameter of your own, and pass it to the plugin with !Ref.",
      });
    } else if (!isNoEcho(template, name)) {
      const message = `The parameter ${name} is given a Sensitive or Deferred value, so it must be NoEcho.`;
      report.error("secret-parameter", message, { ...place, hint: "Add NoEcho: true to it." });
    }
  }
  const secrets = new Set([...declared, ...generated]);
  if (secrets.size === 0) return;
  rewriteReferences(template, ({ name, path }) => {
    const section = secrets.has(name) ? shownSection(path) : undefined;
    if (section === undefined) return undefined;
    const what = generated.includes(name)
      ? "a Deferred"
      : `the parameter ${name}, whose value is Sensitive or Deferred`;
    report.error(
      "secret-parameter",
      `${formatPath(path)} uses ${what}, and CloudFormation shows ${section} to anyone who can read the stack.`,
      {
        ...locate(subject, path).place,
        hint: "Keep the secret in Secrets Manager or SSM, and give out its name.",
      },
    );
    return undefined;
  });
}

export function warnOfDeferredConditions(
  file: string,
  template: Mapping,
  supplied: SuppliedParameters,
  report: Report,
): void {
  const inConditions = new Set(referencesIn(childMapping(template, "Conditions")).values());
  for (const [name, { value }] of supplied) {
    if (value instanceof Deferred && inConditions.has(name)) {
      report.warn(
        "secret-parameter",
        `A condition uses ${name}, which is known only at apply, so a plan may be wrong.`,
        {
          file,
          ...placeOf(template, ["Conditions"]),
          hint: "Base the condition on a parameter that is known now.",
        },
      );
    }
  }
}

function shownSection([section, ...rest]: Path): string | undefined {
  if (section === "Outputs" || section === "Metadata") return section;
  let inside = rest;
  while (String(inside[0]).startsWith("Fn::ForEach::")) inside = inside.slice(2);
  return section === "Resources" && inside[1] === "Metadata" ? "Metadata" : undefined;
}
