import { isContainer, isMapping, Numeral, type Scalar, scalarText, toJson, type Value } from "../../documents/value.js";
import { writeYaml } from "../../documents/write-yaml.js";
import { type Explanation, explainResources, explanationsOf } from "../../templates/explain.js";
import { maskNames } from "../mask-names.js";
import { generateTarget } from "../one-template.js";
import type { OfflineTemplateOptions } from "../options.js";
import type { Run } from "../run.js";

export interface ExplainOptions extends OfflineTemplateOptions {
  /** A path, or the key of a stack. */
  readonly template: string;
  /** Explains only this resource, or those that this plugin resource made, and adds their definitions. */
  readonly logicalId?: string | undefined;
}

export interface ExplainedResource extends Omit<Explanation, "definition"> {
  readonly definition?: unknown;
  /** The definition under its logical ID, as the expanded template has it. */
  readonly yaml?: string | undefined;
}

export interface ExplainResult {
  readonly file: string;
  readonly resources: readonly ExplainedResource[];
}

export async function explain(run: Run, options: ExplainOptions): Promise<ExplainResult> {
  const { template, logicalId } = options;
  const { mask } = run;
  const generated = await generateTarget(run, template, options);
  const { file } = generated;
  const all = explainResources(generated);
  const resources: ExplainedResource[] =
    logicalId === undefined
      ? all.map((one) => ({ ...one, definition: undefined }))
      : explanationsOf(logicalId, all, file).map((one) => ({
          ...one,
          definition: toJson(masked(one.definition, mask.text, scalarText)),
          yaml: writeYaml(masked(new Map([[one.logicalId, one.definition]]), mask.text)),
        }));
  return maskNames({ file, resources }, mask);
}

/** Secrets are masked before the value is written, as quoting would hide them from the mask. */
function masked(value: Value, mask: (text: string) => string, spell = (numeral: Numeral): Value => numeral): Value {
  if (isMapping(value)) return new Map(Array.from(value, ([key, item]) => [mask(key), masked(item, mask, spell)]));
  if (isContainer(value)) return value.map((item) => masked(item, mask, spell));
  if (value === null || typeof value === "boolean") return value;
  const text = scalarText(value as Scalar);
  if (mask(text) !== text) return mask(text);
  return value instanceof Numeral ? spell(value) : value;
}
