import { childMapping, type Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import { authorshipOf } from "../../templates/authorship.js";
import { describeStepChange } from "../../templates/pipeline/step-change.js";
import { grantsAccess } from "../compare/access.js";
import { type PreparedTemplate, templateAt, withDescendants } from "../prepared.js";
import { declaredTransforms, inlineTransforms } from "../transforms.js";
import type { Callout, ResourceChange } from "./model.js";

const RUNS_CODE = /^Custom::|^AWS::CloudFormation::(CustomResource|Macro)$/;
const HARMLESS = ["Properties.Tags", "DeletionPolicy", "UpdateReplacePolicy"];
const DYNAMIC_REFERENCE = /\{\{resolve:[^"]*?\}\}/g;

type ChangedResource = Pick<ResourceChange, "action" | "logicalId" | "type">;

/**
 * The plugin-made changes that act with the account's authority: IAM, custom resources, dynamic references, transforms.
 */
export function findCallouts(changes: readonly ChangedResource[], prepared: PreparedTemplate): Callout[] {
  const callouts = changes
    .filter(({ action }) => action !== "remove")
    .flatMap((change) => [...resourceCallouts(change, prepared)]);
  for (const { generated } of withDescendants(prepared)) {
    const { template, written } = generated;
    const own = declaredTransforms(written);
    const added = declaredTransforms(template).filter((name) => !own.includes(name));
    callouts.push(...added.map((subject) => ({ kind: "transform" as const, subject, madeBy: "a plugin" })));
    // Outside Resources, there is no record of which plugin added a value.
    const known = new Set(findReferencesAndTransforms(written).map(([, subject]) => subject));
    const outside = new Map([...template].filter(([section]) => section !== "Resources"));
    for (const [kind, subject] of findReferencesAndTransforms(outside))
      if (!known.has(subject)) callouts.push({ kind, subject, madeBy: "a plugin" });
  }
  return callouts;
}

function* resourceCallouts({ logicalId, type }: ChangedResource, prepared: PreparedTemplate): Generator<Callout> {
  const ids = logicalId.split("/");
  const id = ids.pop() as string;
  const { generated } = templateAt(prepared, ids) ?? {};
  if (generated === undefined) return;
  const pluginResource = generated.pluginResources.get(id);
  const { written, computedBy } = authorshipOf(generated, id);
  const stepChange = generated.stepChanges
    .get(id)
    ?.findLast(({ plugin, changed }) => plugin && !changed?.every((key) => HARMLESS.includes(key)));
  const author = stepChange ? describeStepChange(stepChange) : (pluginResource?.label ?? computedBy);
  const madeBy = author ?? "a plugin's attribute";
  if (author && grantsAccess(type)) yield { kind: "IAM", subject: `${logicalId} (${type})`, madeBy };
  if (author && RUNS_CODE.test(type)) yield { kind: "custom resource", subject: `${logicalId} (${type})`, madeBy };
  // A resource that the user wrote can get a dynamic reference too, through !GetAtt on a plugin resource.
  const known = new Set(findReferencesAndTransforms(written).map(([, subject]) => subject));
  for (const [kind, subject] of findReferencesAndTransforms(childMapping(generated.template.get("Resources"), id))) {
    if (!known.has(subject)) yield { kind, subject: `${subject} in ${logicalId}`, madeBy };
  }
}

/** The dynamic references and inline transforms in a value. */
function findReferencesAndTransforms(value: Value): [kind: Callout["kind"], subject: string][] {
  const references = new Set(writeCompactJson(value).match(DYNAMIC_REFERENCE));
  return [
    ...Array.from(references, (text): [Callout["kind"], string] => ["dynamic reference", text]),
    ...inlineTransforms(value).map((name): [Callout["kind"], string] => ["transform", name]),
  ];
}
