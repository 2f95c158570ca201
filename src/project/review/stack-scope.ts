import { MASK } from "../../documents/secret-mask.js";
import { redacted } from "../../documents/secrets.js";
import { child, type Mapping, type Value } from "../../documents/value.js";
import { awaitsOutputs } from "../../stacks/parameters.js";
import type { ResourceChange, StackPlan, ValueChange } from "../../stacks/plan/model.js";
import { withDependents } from "../../stacks/plan/predict.js";
import { topProperty } from "../../stacks/plan/property-changes.js";
import { type PreparedTemplate, templateAt } from "../../stacks/prepared.js";
import { digest } from "./digest.js";

/** The changes that a stack's plan allows `apply` to make. Values are stored only as digests. */
export interface StackScope {
  /** The stack's account, region and name. */
  readonly stack: string;
  readonly creates: boolean;
  readonly template: string;
  /** A digest of the template sections that affect what a resource's definition means, such as Mappings. */
  readonly context: string;
  readonly resources: Record<string, { action: string; definition: string; properties: string[] }>;
  /** A digest of each parameter's value, or null if that is not known yet. All secrets have the same digest. */
  readonly parameters: Record<string, string | null>;
  /** For each parameter that is made from other stacks' outputs, a digest of how the manifest writes it. */
  readonly expressions?: Record<string, string>;
  /** Digests of the values that SSM gave for the parameters with an SSM type. An absent one was not known. */
  readonly resolved?: Record<string, string>;
  readonly outputs: Record<string, string>;
  readonly tags: Record<string, string>;
}

const CONTEXT = ["Mappings", "Conditions", "Transform", "Globals"];

const stackIdentity = ({ account, region, stack }: StackPlan): string => `${account}/${region}/${stack}`;

/** `late` has the entry's parameters that use outputs, as they are written. */
export function stackScope(plan: StackPlan, prepared: PreparedTemplate, late: Mapping | undefined): StackScope {
  const { template } = prepared;
  const whole = digest(template);
  // A plan never resolves a Deferred, so every resource that depends on one is allowed to change.
  const changes = withDependents(
    plan.changes,
    plan.parameters.filter(({ deferred }) => deferred),
    prepared,
  );
  const definitionOf = ({ logicalId }: ResourceChange): Value | undefined => {
    const ids = logicalId.split("/");
    return child(templateAt(prepared, ids.slice(0, -1))?.template.get("Resources"), ids.at(-1) as string);
  };
  const values = (list: readonly ValueChange[]): Record<string, string> =>
    Object.fromEntries(list.map(({ path, after }) => [path, digest(after)]));
  return {
    stack: stackIdentity(plan),
    creates: plan.action === "create" || plan.action === "recreate",
    template: whole,
    context: digest(...CONTEXT.map((section) => template.get(section))),
    resources: Object.fromEntries(
      changes.map((change) => {
        const { action, logicalId, properties } = change;
        // A resource that a transform makes has no definition, so the whole template's digest is used.
        const definition = action === "remove" ? "" : digest(definitionOf(change) ?? whole);
        return [
          logicalId,
          { action, definition, properties: [...new Set(properties.map(({ path }) => topProperty(path)))] },
        ];
      }),
    ),
    parameters: Object.fromEntries(
      plan.parameters.map((one) => [one.name, awaitsOutputs(one) ? null : digest(one.deferred ? MASK : one.after)]),
    ),
    expressions: Object.fromEntries(
      plan.parameters.flatMap(({ name, outputs }) =>
        outputs ? [[name, digest(redacted(late?.get(name) ?? [...outputs]))]] : [],
      ),
    ),
    resolved: Object.fromEntries(
      plan.parameters.flatMap(({ name, resolved }) => (resolved ? [[name, digest(resolved.after)]] : [])),
    ),
    outputs: values(plan.outputs),
    tags: values(plan.tags),
  };
}

const own = <T>(record: Record<string, T>, key: string): T | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** Each way in which `actual` goes beyond `allowed`, in words. Doing less is no excess. */
export function stackExcess(actual: StackScope, allowed: StackScope | undefined): string[] {
  if (allowed === undefined) return ["no change to it was planned"];
  if (actual.stack !== allowed.stack) return [`the plan was for ${allowed.stack}, and this is ${actual.stack}`];
  if (actual.creates && !allowed.creates) return ["it would be created, and the plan was for a stack that exists"];
  // If the template is unchanged, so is each output's definition, even if the two plans split its change into different
  // paths.
  const redefined = actual.template === allowed.template ? Object.keys(allowed.outputs).map(topProperty) : [];
  const strays = (kind: "outputs" | "tags", noun: string): string[] =>
    Object.entries(actual[kind]).flatMap(([path, value]) =>
      own(allowed[kind], path) === value || (kind === "outputs" && redefined.includes(topProperty(path)))
        ? []
        : `the ${noun} ${path} would change in a way that was not planned`,
    );
  const settings = [
    ...Object.keys(actual.parameters).flatMap((name) => parameterExcess(name, actual, allowed)),
    ...Object.entries(actual.resolved ?? {}).flatMap(([name, value]) =>
      (own(allowed.resolved ?? {}, name) ?? value) === value ? [] : `SSM has another value for the parameter ${name}`,
    ),
    ...strays("tags", "tag"),
  ];
  // A plan to create may omit resources that a loop, a transform or a nested stack makes, so the same template is
  // enough.
  if (actual.creates && actual.template === allowed.template) return settings;
  return [
    ...Object.entries(actual.resources).flatMap(([id, change]) =>
      resourceExcess(id, change, own(allowed.resources, id)),
    ),
    ...(actual.context === allowed.context ? [] : [`the template's ${CONTEXT.join(", ")} are not all as they were`]),
    ...settings,
    ...strays("outputs", "output"),
  ];
}

/** A value that the plan did not know is allowed only if it is still made in the way that the plan showed. */
function parameterExcess(name: string, actual: StackScope, allowed: StackScope): string[] {
  const [value, planned] = [actual, allowed].map(({ parameters }) => own(parameters, name));
  // A value that is still unknown is compared again when its stack is applied.
  if (planned !== null) return value === null || value === planned ? [] : [`the parameter ${name} has another value`];
  const [expression, plannedExpression] = [actual, allowed].map(({ expressions = {} }) => own(expressions, name));
  // In a plan file with no `expressions`, null stands for any output or Deferred.
  const isAsPlanned =
    allowed.expressions === undefined
      ? expression !== undefined || value === digest(MASK)
      : expression === plannedExpression;
  return isAsPlanned ? [] : [`the parameter ${name} is not made from the outputs as it was in the plan`];
}

type Allowance = StackScope["resources"][string];

const DONE: Record<string, string> = {
  add: "added",
  change: "changed",
  replace: "replaced",
  remove: "removed",
  import: "imported",
};

function resourceExcess(
  id: string,
  { action, definition, properties }: Allowance,
  planned: Allowance | undefined,
): string[] {
  if (planned === undefined) return [`${id} would be ${DONE[action]}, which was not planned`];
  if (action !== planned.action && !(action === "change" && planned.action === "replace"))
    return [`${id} would be ${DONE[action]}, and was planned to be ${DONE[planned.action]}`];
  if (definition !== planned.definition) return [`${id} is not defined as it was in the plan`];
  const more =
    action === "change" || action === "replace" ? properties.filter((one) => !planned.properties.includes(one)) : [];
  return more.length === 0 ? [] : [`${id} would also change in ${more.join(", ")}`];
}
