import type { Subject } from "../review.js";
import { argumentOf, branches, numbered } from "../values.js";
import { exposureOf } from "./statement.js";

/** Refuses each public statement of the policy in the property `name`. */
export function checkPolicy(subject: Subject, name: string, policy: unknown): void {
  const setting = { resources: subject.resources, isAccessPoint: subject.resource.Type.includes("AccessPoint") };
  const documents = branches(policy).flatMap((branch) => subject.maps(asData(branch), name));
  for (const [written, position] of documents.flatMap(({ Statement }) => numbered(Statement))) {
    for (const statement of subject.maps(written, `statement ${position} of ${name}`)) {
      const label = `statement ${typeof statement.Sid === "string" ? statement.Sid : position} of ${name}`;
      const exposure = exposureOf(statement, setting);
      if (exposure === "unknown") subject.cannotJudge(`whom ${label} allows`);
      if (exposure === "open")
        subject.refuse(
          `is public: ${label} allows everyone, and no condition holds it to fixed callers`,
          "Name a principal, require a fixed value of a key such as aws:PrincipalOrgID or aws:SourceVpce",
        );
    }
  }
}

/** A policy may also be JSON text, with or without `Fn::Sub`. */
function asData(policy: unknown): unknown {
  const [template, variables = {}] = [argumentOf(policy, "Fn::Sub")].flat();
  try {
    if (typeof policy === "string") return JSON.parse(policy);
    if (typeof template !== "string") return argumentOf(policy, "Fn::ToJsonString") ?? policy;
    return JSON.parse(template, (_, value) =>
      typeof value === "string" && value.includes("${") ? { "Fn::Sub": [value, variables] } : value,
    );
  } catch {
    // It is then reported as a value that cannot be judged.
    return policy;
  }
}
