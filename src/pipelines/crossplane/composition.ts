import { failure, KombustionError, type Place } from "../../diagnostics/diagnostic.js";
import { placeOf } from "../../documents/spans.js";
import { child, childMapping, type Mapping, mapping, type Value } from "../../documents/value.js";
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
        pipeline: { type: "array", minItems: 1, items: STEP, description: "Only the mode Pipeline can be rendered." },
      },
    },
  },
} as const;

export interface ComposedStep {
  readonly name: string;
  readonly functionName: string;
  readonly input: Mapping | undefined;
  /** The ResourceSelectors of what it is given from the start. */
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
      hint: "Give the composite resource first, and then its Composition.",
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
  const spec = childMapping(composition, "spec");
  const typeOf = (holder: Value | undefined): string => `${child(holder, "kind")} of ${child(holder, "apiVersion")}`;
  if (spec.has("compositeTypeRef") && typeOf(spec.get("compositeTypeRef")) !== typeOf(composite)) {
    throw failure(
      "bad-composition",
      `The Composition is for ${typeOf(spec.get("compositeTypeRef"))}, and was given ${typeOf(composite)}.`,
      {
        ...at("spec", "compositeTypeRef"),
        hint: "Give the composite resource itself, not a claim.",
      },
    );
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

const selectorOf = (required: Mapping): Mapping =>
  new Map([
    ...required,
    ...mapping({ matchName: required.get("name"), matchLabels: mapping({ labels: required.get("matchLabels") }) }),
  ]);
