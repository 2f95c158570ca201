import { Report } from "../diagnostics/report.js";
import { MASK } from "../documents/secret-mask.js";
import { child, childMapping, isContainer, type Mapping, Sensitive, type Value } from "../documents/value.js";
import { referencesIn } from "../templates/references.js";
import type { Connection } from "./aws/connection.js";
import { type DeployedStack, readTemplate } from "./deployed.js";
import { listResources } from "./resources.js";
import { type Exposure, NESTS, SecretFlow, type TemplateTree } from "./secret-flow.js";
import { noEchoNames, type Secrets } from "./secrets.js";

/** A stack's outputs. They are masked here, because CloudFormation shows even an output that is built from a secret. */
export interface StackOutputs {
  /** The values to print, sorted by key. Each is unchanged or wholly `****`, because a program may read it. */
  readonly shown: Record<string, string>;
  /** The real values, for other stacks and playbooks to use. A secret one is Sensitive. */
  readonly values: ReadonlyMap<string, Value>;
  /** The keys that are masked only because this run cannot tell whether they hold a secret. */
  readonly withheld: readonly string[];
}

export const NO_OUTPUTS: StackOutputs = { shown: {}, values: new Map(), withheld: [] };

/** Reads and masks a stack's outputs. `template` is the deployed template, if it could be read. */
export async function readOutputs(
  aws: Connection,
  stack: DeployedStack,
  template: Mapping | undefined,
  secrets: Secrets,
): Promise<StackOutputs> {
  const masked = [...stack.parameters].flatMap(([name, value]) => (value === MASK ? [name] : []));
  const knowsAll = (template ? noEchoNames(template) : masked).every((name) => secrets.knows(name));
  const flow = template && new SecretFlow(await withNestedTemplates(aws, stack.id, template));
  const exposureOf = (key: string): Exposure => flow?.ofOutput(key) ?? (masked.length > 0 ? "hidden" : "none");
  const count = (text: string): number => secrets.mask(text).split(MASK).length - text.split(MASK).length;
  const [shown, values, withheld] = [[] as [string, string][], new Map<string, Value>(), [] as string[]];
  for (const { OutputKey: key = "", OutputValue: value = "" } of stack.outputs) {
    const exposure = exposureOf(key);
    // A match in the template's literal text is a coincidence, as the password "postgres" is in "postgresql://".
    const written = textsIn(child(childMapping(template, "Outputs").get(key), "Value")).join("\n");
    const isSecret = exposure === "certain" || (exposure !== "none" && count(value) > count(written));
    const isWithheld = !isSecret && exposure === "hidden" && !knowsAll;
    if (isWithheld) withheld.push(key);
    shown.push([key, isSecret || isWithheld ? MASK : value]);
    values.set(key, isSecret ? new Sensitive(value) : value);
  }
  // Secret outputs join the mask only after the loop. Otherwise one output could make another look secret.
  for (const [key, value] of values) if (value instanceof Sensitive || withheld.includes(key)) secrets.add(value);
  return { shown: Object.fromEntries(shown.sort(([left], [right]) => (left < right ? -1 : 1))), values, withheld };
}

function textsIn(value: Value | undefined): string[] {
  if (!isContainer(value)) return typeof value === "string" ? [value.replace(/\$\{[^!}]*\}/g, "\n")] : [];
  return [...value.entries()].flatMap(([key, item]) => (key === "Ref" || key === "Fn::GetAtt" ? [] : textsIn(item)));
}

/** The template, with the templates of the nested stacks that its outputs refer to. */
async function withNestedTemplates(aws: Connection, stackId: string, template: Mapping): Promise<TemplateTree> {
  const resources = childMapping(template, "Resources");
  const used = new Set(referencesIn([template.get("Outputs") ?? null]).values());
  const wanted = [...used].filter((id) => NESTS.test(String(child(resources.get(id), "Type"))));
  const children = new Map<string, TemplateTree>();
  const listed = wanted.length === 0 ? [] : await new Report().attempt(() => listResources(aws, stackId));
  for (const { logicalId, physicalId } of listed ?? []) {
    if (physicalId === undefined || !wanted.includes(logicalId)) continue;
    const nested = await readTemplate(aws, physicalId);
    if (nested !== undefined) children.set(logicalId, await withNestedTemplates(aws, physicalId, nested));
  }
  return { template, children };
}
