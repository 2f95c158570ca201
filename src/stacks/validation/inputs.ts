import { isMask } from "../../documents/secret-mask.js";
import { Sensitive } from "../../documents/value.js";
import type { ParameterValue } from "../../host/manifest/read.js";
import type { PreparedTemplate } from "../prepared.js";

/** What a template will be deployed with. */
export interface ValidationInputs {
  /** An absent parameter takes its default. An undefined one has a value that is not known here. */
  readonly parameters: ReadonlyMap<string, string | undefined>;
  readonly region: string | undefined;
}

/** The inputs that are known without asking AWS. */
export function offlineInputs({ parameters, generated }: PreparedTemplate): ValidationInputs {
  return {
    parameters: new Map(Array.from(parameters, ([name, { value }]) => [name, knownText(value)])),
    region: generated.facts.get("region") as string | undefined,
  };
}

function knownText(value: ParameterValue | undefined): string | undefined {
  const text = value instanceof Sensitive ? value.unwrap() : value;
  return typeof text === "string" && !isMask(text) ? text : undefined;
}
