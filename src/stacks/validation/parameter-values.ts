import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { isMask } from "../../documents/secret-mask.js";
import { child, childMapping } from "../../documents/value.js";
import { referencesIn } from "../../templates/references.js";
import type { PreparedTemplate } from "../prepared.js";
import { declaredTransforms, macrosIn } from "../transforms.js";
import { findViolation, textOf } from "./constraints.js";
import { placeIn, provisionalNames, type StackInputs, stackInputs, staticTextOf } from "./stack-inputs.js";

/**
 * Checks values against the constraints and `Rules` of a template, and of those nested in it. A parameter that is absent
 * from `values` takes its default, and one that is undefined there is not known.
 */
export function checkParameterValues(
  prepared: PreparedTemplate,
  values: ReadonlyMap<string, string | undefined>,
): Diagnostic[] {
  const region = prepared.generated.facts.get("region") as string | undefined;
  return stackInputs(prepared, { parameters: values, region }).flatMap(checkStackValues);
}

/** Like `checkParameterValues`, for one template. */
export function checkStackValues(stack: StackInputs): Diagnostic[] {
  if (stack.isCreated === false) return [];
  const { template } = stack.prepared;
  // A macro that is given the whole template may rewrite its parameters and rules.
  const hasMacro = macrosIn(template).some((name) => declaredTransforms(template).includes(name));
  return [...brokenConstraints(stack), ...failedAssertions(stack)].map(({ isCertain = true, ...fault }) => ({
    severity: isCertain && stack.isCreated && !hasMacro ? "error" : "warning",
    code: "parameter-value",
    ...fault,
  }));
}

type ValueProblem = Omit<Diagnostic, "severity" | "code"> & { readonly isCertain?: boolean };

function* brokenConstraints(stack: StackInputs): Generator<ValueProblem> {
  for (const [name, declaration] of childMapping(stack.prepared.template, "Parameters")) {
    const [value, isSecret] = [stack.parameters.get(name), stack.secrets.has(name)];
    if (value === undefined || (isSecret && isMask(value))) continue;
    const { message, hint } = findViolation(declaration, value, isSecret) ?? {};
    if (message === undefined) continue;
    const passedAt = stack.passedAt?.(name);
    yield {
      message: `The value of the parameter ${name} ${message}`,
      ...placeIn(stack, ["Parameters", name]),
      ...(hint && { hint }),
      // That line may also pass a secret.
      ...(passedAt && { related: [{ ...passedAt, sourceLine: undefined, message: "It is passed here." }] }),
    };
  }
}

function* failedAssertions(stack: StackInputs): Generator<ValueProblem> {
  const { template } = stack.prepared;
  const text = staticTextOf(stack);
  const areValuesFinal = provisionalNames(stack).length === 0;
  for (const [name, rule] of childMapping(template, "Rules")) {
    const [condition, assertions] = [child(rule, "RuleCondition"), child(rule, "Assertions")];
    if (!Array.isArray(assertions) || (condition !== undefined && text.test(condition) !== true)) continue;
    for (const [at, assertion] of assertions.entries()) {
      if (text.test(child(assertion, "Assert")) !== false) continue;
      const used = [...new Set(referencesIn([assertion, condition ?? null]).values())];
      const first = used.find((one) => childMapping(template, "Parameters").has(one));
      const place = placeIn(stack, ["Rules", name, "Assertions", at]);
      // An assertion about a secret may spell out what the secret is.
      const shown = used.some((one) => stack.secrets.has(one)) ? { ...place, sourceLine: undefined } : place;
      const description = textOf(child(assertion, "AssertDescription"));
      const subject = used.length === 0 ? "" : ` for ${used.join(" and ")}`;
      yield {
        // A rule may be there to make the user choose. While required values are missing, the choice is yet to come.
        isCertain: areValuesFinal || used.some((one) => stack.parameters.has(one)),
        message: `The rule ${name} does not hold${subject}${description ? `: ${description}` : "."}`,
        ...(first === undefined ? shown : placeIn(stack, ["Parameters", first])),
        ...(first !== undefined && { related: [{ ...shown, message: "The assertion is here." }] }),
      };
    }
  }
}
