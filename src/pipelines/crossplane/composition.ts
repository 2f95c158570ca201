import { failure, KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { nearest, suggest } from "../../diagnostics/suggest.js";
import { placeOf } from "../../documents/spans.js";
import { child, childMapping, type Mapping, mapping } from "../../documents/value.js";
import { checkValue } from "../../schemas/check.js";
import { describeMismatch } from "../../schemas/report-mismatches.js";

const TEXT = { type: "string", minLength: 1 } as const;

const REQUIRED_RESOURCE = {
  type: "object",
  required: ["requirementName", "apiVersion", "kind"],
  properties: {
    requirementName: TEXT,
    name: TEXT,
    namespace: TEXT,
    matchLabels: { type: "object", additionalProperties: { type: "string" } },
  },
} as const;

const STEP = {
  type: "object",
  additionalProperties: false,
  required: ["step", "functionRef"],
  properties: {
    step: TEXT,
    functionRef: { type: "object", required: ["name"], properties: { name: TEXT } },
    input: { type: ["object", "null"] },
    credentials: { type: "array" },
    requirements: { type: "object", properties: { requiredResources: { type: "array", items: REQUIRED_RESOURCE } } },
  },
} as const;

const COMPOSITION = {
  type: "object",
  required: ["spec"],
  properties: {
    spec: {
      type: "object",
      required: ["pipeline"],
      properties: {
        compositeTypeRef: { type: "object", required: ["apiVersion", "kind"] },
        pipeline: { type: "array", minItems: 1, items: STEP, description: "Only the mode Pipeline can be rendered." },
      },
    },
  },
} as const;

export interface ComposedStep {
  readonly name: string;
  readonly functionName: string;
  readonly input: Mapping | undefined;
  /** The ResourceSelectors for the resources that the step gets on its first run. */
  readonly required: Mapping;
  readonly hasCredentials: boolean;
  readonly place: Place;
}

/** The steps of a Composition that fits the composite resource. */
export function readComposition(composition: Mapping, composite: Mapping, file: string): ComposedStep[] {
  const at = (...path: (string | number)[]): Place => ({ file, ...placeOf(composition, path) });
  if (composition.get("kind") !== "Composition") {
    throw failure("bad-composition", `This is a ${composition.get("kind")}, not a Composition.`, {
      ...at("kind"),
      hint: nearest(String(composition.get("kind")), ["Composition"], 2)
        ? "Did you mean Composition?"
        : "Give the composite resource first, and then its Composition.",
    });
  }
  const spec = childMapping(composition, "spec");
  const mode = spec.get("mode") ?? "Pipeline";
  if (mode !== "Pipeline") {
    throw failure("bad-composition", "Only the mode Pipeline can be rendered.", {
      ...at("spec", "mode"),
      hint:
        mode === "Resources"
          ? "Write mode: Pipeline, with steps under spec.pipeline."
          : suggest(String(mode), ["Pipeline"]),
    });
  }
  const { mismatches } = checkValue(composition, COMPOSITION, { keepsNumbers: true });
  if (mismatches.length > 0)
    throw new KombustionError(
      mismatches.map((mismatch) => ({
        ...describeMismatch(mismatch, "It", (path) => at(...path)),
        code: "bad-composition",
      })),
    );
  const wanted = spec.get("compositeTypeRef") as Mapping | undefined;
  const differing = ["kind", "apiVersion"].find((key) => wanted?.get(key) !== composite.get(key));
  if (wanted !== undefined && differing !== undefined) {
    const typeOf = (holder: Mapping): string => `${holder.get("kind")} of ${holder.get("apiVersion")}`;
    throw failure("bad-composition", `The Composition is for ${typeOf(wanted)}, and was given ${typeOf(composite)}.`, {
      ...at("spec", "compositeTypeRef", differing),
      hint: hintForType(wanted, composite, differing),
    });
  }
  const steps = spec.get("pipeline") as Mapping[];
  return steps.map((step, index) => {
    const [name, place] = [step.get("step") as string, at("spec", "pipeline", index, "step")];
    if (steps.findIndex((other) => other.get("step") === name) < index)
      throw failure("bad-composition", `Two steps are called ${name}.`, { ...place, hint: "Rename one." });
    const required = (child(step.get("requirements"), "requiredResources") ?? []) as Mapping[];
    return {
      name,
      place,
      functionName: child(step.get("functionRef"), "name") as string,
      input: (step.get("input") ?? undefined) as Mapping | undefined,
      required: new Map(required.map((one) => [one.get("requirementName") as string, selectorOf(one)])),
      hasCredentials: step.has("credentials"),
    };
  });
}

function hintForType(wanted: Mapping, composite: Mapping, field: string): string {
  const [kind, given] = [String(wanted.get("kind")), String(composite.get("kind"))];
  if ([`X${given}`, `Composite${given}`].includes(kind)) return "Give the composite resource itself, not a claim.";
  if (field === "apiVersion" || nearest(kind, [given]) !== undefined)
    return `Did you mean ${wanted.get(field)} in the composite resource? Otherwise correct the Composition's ${field}.`;
  return `Give a composite resource of the kind ${kind}, or another Composition. A claim cannot be rendered.`;
}

const selectorOf = (required: Mapping): Mapping =>
  new Map([
    ...required,
    ...mapping({ matchName: required.get("name"), matchLabels: mapping({ labels: required.get("matchLabels") }) }),
  ]);
