import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { childMapping } from "../../documents/value.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import type { Validator } from "./validator.js";

/** The rules that find a name which the template does not declare. Each message quotes that name first. */
const UNDECLARED = new Set(["E1028", "E3005", "E6005", "E8002", "E8007", "F1010", "F1012", "F1018", "F1020", "F6101"]);
// An example of a function may have no resource, and one with a local path is never packaged.
const NOT_FOR_EXAMPLES = ["F0001", "W3002"];

/**
 * Validates what a plugin's example expands to. A snippet may use names that its own text has, without declaring them.
 */
export async function checkExample(
  generated: GeneratedTemplate,
  validator: Validator,
  snippet: string | undefined,
): Promise<Diagnostic[]> {
  const { template, parameters } = generated;
  const words = new Set(snippet?.match(/\w+/g));
  for (const declared of childMapping(generated.written, "Resources").keys()) words.delete(declared);
  const isSuppliedByContext = ({ code, message }: Diagnostic): boolean =>
    UNDECLARED.has(code) && words.has(/'(?:\$\{)?(\w+)/.exec(message)?.[1] ?? "");
  const found = await validator.check({
    generated,
    template,
    parameters,
    children: new Map(),
    ignoredRules: NOT_FOR_EXAMPLES,
  });
  return (
    found
      .filter((diagnostic) => !isSuppliedByContext(diagnostic))
      // Advice on style is for the templates that people deploy.
      .map((diagnostic) => (isAdvice(diagnostic) ? { ...diagnostic, severity: "note" } : diagnostic))
  );
}

/** W3030 is a value that its property does not list, which is likelier a slip than a matter of style. */
const isAdvice = ({ code }: Diagnostic): boolean => code.startsWith("W") && code !== "W3030";
