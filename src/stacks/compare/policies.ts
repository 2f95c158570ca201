import { asIntrinsic } from "../../documents/intrinsics.js";
import {
  child,
  childMapping,
  isContainer,
  isMapping,
  type Mapping,
  mapping,
  type Value,
} from "../../documents/value.js";
import type { AccessGrant } from "./model.js";
import { fingerprint, parseIfJson, show } from "./values.js";

/** A grant with its parts still as the template has them. */
export interface RawGrant {
  readonly kind: AccessGrant["kind"];
  readonly property?: string | undefined;
  readonly effect?: Value | undefined;
  readonly actions?: readonly Value[];
  readonly resources?: readonly Value[];
  readonly principals?: readonly Value[];
  readonly condition?: Value | undefined;
  readonly value?: Value;
  readonly attachedTo?: readonly Value[];
  readonly when: readonly string[];
}

const PERMISSION = /^AWS::Lambda::(LayerVersion)?Permission$/;
const POLICY_KEY = /(PolicyDocument|KeyPolicy|ResourcePolicy|PolicyText|AccessPolicies|^Statement)$/;
export const ATTACHMENTS = [
  "Roles",
  "Users",
  "Groups",
  "RoleName",
  "UserName",
  "GroupName",
  "Bucket",
  "Queues",
  "Topics",
];
const KINDS: readonly [key: RegExp, kind: AccessGrant["kind"]][] = [
  [/ManagedPolic(yArns|ies|yReferences)$/, "managed policy"],
  [/^PermissionsBoundary$/, "boundary"],
  [/(Role|RoleArn|RoleARN|InstanceProfile)$/, "role"],
];

/** Every grant in a resource. Statements are known by their shape, so they are found in any type and at any depth. */
export function grantsIn(resource: Value | undefined): RawGrant[] {
  if (resource === undefined) return [];
  // A loop that only CloudFormation can unroll.
  if (!isMapping(resource)) return [...findGrants(resource, "", { when: [] })];
  const type = String(resource.get("Type"));
  const properties = childMapping(resource, "Properties");
  const when = resource.has("Condition") ? [show(resource.get("Condition") ?? null)] : [];
  if (PERMISSION.test(type)) return [permission(properties, when)];
  const attachments = type.endsWith("Policy") ? ATTACHMENTS.filter((key) => properties.has(key)) : [];
  const attachedTo = attachments.flatMap((key) => asList(properties.get(key)));
  return [...properties].flatMap(([property, value]) => {
    const context = { property, when, attachedTo };
    if (property === "Policies" && type.startsWith("AWS::Serverless::")) return [...samPolicies(value, context)];
    if (property === "Groups" && type === "AWS::IAM::User") return [...grantsOfKind("group", value, context)];
    if (property === "Roles" && type === "AWS::IAM::InstanceProfile") return [...grantsOfKind("role", value, context)];
    const found = [...findGrants(value, property, context)];
    // An unreadable policy still gets a grant, so that a change in what it is attached to is shown.
    return found.length === 0 && POLICY_KEY.test(property) ? [{ ...context, kind: "unread policy", value }] : found;
  });
}

type GrantContext = Pick<RawGrant, "property" | "when" | "attachedTo">;

const asList = (value: Value | undefined): Value[] => (value === undefined ? [] : [value].flat());

/** The items of a list, through both branches of each `Fn::If`. */
function* branches(value: Value, context: GrantContext): Generator<[Value, GrantContext]> {
  const [form, argument] = asIntrinsic(value) ?? [];
  if (Array.isArray(value)) for (const item of value) yield* branches(item, context);
  else if (form === "Fn::If" && Array.isArray(argument)) {
    const [name = null, whenTrue = null, whenFalse = null] = argument;
    yield* branches(whenTrue, { ...context, when: [...context.when, show(name)] });
    yield* branches(whenFalse, { ...context, when: [...context.when, `not ${show(name)}`] });
  } else if (value !== null && !(form === "Ref" && argument === "AWS::NoValue")) yield [value, context];
}

function* grantsOfKind(kind: AccessGrant["kind"], values: Value, outer: GrantContext): Generator<RawGrant> {
  for (const [value, context] of branches(values, outer)) yield { ...context, kind, value };
}

function* findGrants(values: Value, key: string, outer: GrantContext): Generator<RawGrant> {
  const kind = KINDS.find(([pattern]) => pattern.test(key))?.[1];
  for (const [written, context] of branches(values, outer)) {
    const [form, argument] = asIntrinsic(written) ?? [];
    const inner = form === "Fn::Sub" || form === "Fn::ToJsonString" ? argument : written;
    const parsed = typeof inner === "string" ? parseIfJson(inner.trim()) : inner;
    const value = isMapping(parsed) ? parsed : written;
    const isPlainMap = isMapping(value) && asIntrinsic(value) === undefined;
    if (isPlainMap && value.has("Effect") && (value.has("Action") || value.has("NotAction")))
      yield statement(value, context);
    else if (kind !== undefined && typeof value !== "boolean" && !(kind === "role" && isPlainMap))
      yield { ...context, kind, value };
    else if (isPlainMap) for (const [name, item] of value) yield* findGrants(item, name, context);
    else if (
      POLICY_KEY.test(key) ||
      (/Polic/.test(key) && (isContainer(value) || typeof value === "string") && /Effect/.test(show(value)))
    )
      yield { ...context, kind: "unread policy", value };
  }
}

function statement(written: Mapping, context: GrantContext): RawGrant {
  const part = (key: string, read: (value: Value | undefined) => Value[] = asList): Value[] => {
    // Each exception narrows the grant, so they cannot be taken one at a time.
    const exceptions = read(written.get(`Not${key}`)).toSorted((left, right) =>
      fingerprint(left) < fingerprint(right) ? -1 : 1,
    );
    return [...read(written.get(key)), ...(exceptions.length > 0 ? [mapping({ [`Not${key}`]: exceptions })] : [])];
  };
  return {
    ...context,
    kind: "statement",
    effect: written.get("Effect"),
    condition: written.get("Condition"),
    actions: part("Action"),
    resources: part("Resource"),
    principals: part("Principal", principals),
  };
}

function principals(written: Value | undefined): Value[] {
  if (!isMapping(written) || asIntrinsic(written)) return asList(written);
  return [...written].flatMap(([kind, names]) =>
    asList(names).map((name) => (typeof name === "string" ? `${kind} ${name}` : mapping({ [kind]: name }))),
  );
}

function permission(properties: Mapping, when: readonly string[]): RawGrant {
  const parts = ["Action", "Principal", "FunctionName", "LayerVersionArn"];
  const [actions, principals, ...targets] = parts.map((key) => asList(properties.get(key)));
  const rest = new Map([...properties].filter(([key]) => !parts.includes(key)));
  const condition = rest.size > 0 ? rest : undefined;
  return { kind: "statement", effect: "Allow", actions, principals, resources: targets.flat(), condition, when };
}

/** SAM takes the names of managed policies, its own templates, and documents. */
function* samPolicies(values: Value, outer: GrantContext): Generator<RawGrant> {
  for (const [value, context] of branches(values, outer)) {
    if (child(value, "Statement") !== undefined) yield* findGrants(value, "Policies", context);
    else
      yield { ...context, kind: isMapping(value) && !asIntrinsic(value) ? "policy template" : "managed policy", value };
  }
}
