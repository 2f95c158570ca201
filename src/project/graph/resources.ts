import { counted } from "../../diagnostics/counted.js";
import { groupBy } from "../../documents/group-by.js";
import type { ResourceChange } from "../../stacks/plan/model.js";
import { deployedResources, typeOfResource } from "../../templates/deployed-resources.js";
import type { GeneratedTemplate } from "../../templates/generate.js";
import { referencesIn } from "../../templates/references.js";
import type { Box, BoxFrame, Diagram, DiagramOptions } from "./diagram.js";
import { fit, MAX_BOXES } from "./fit.js";
import { fold, foldByKind, foldFarFromMarks, mergeArrows, stateOf } from "./fold.js";

type GraphedTemplate = Pick<GeneratedTemplate, "template" | "pluginResources" | "stepChanges">;

const MAX_BOXES_UNFOLDED = 30;

const shortType = (type: string): string => type.replace(/(?<=^| )AWS::/g, "");

/** A template's resources as Mermaid, framed by the plugin resource or step that made them. */
export function resourceGraph(
  generated: GraphedTemplate,
  changes: readonly ResourceChange[] = [],
  options: DiagramOptions = {},
): string {
  const alike = (fewest: number) => (diagram: Diagram) => foldByKind(diagram, fewest, ({ kind }) => shortType(kind));
  const simplifications = [
    { above: MAX_BOXES_UNFOLDED, apply: foldFrames },
    { above: MAX_BOXES_UNFOLDED, apply: foldFarFromMarks },
    { above: MAX_BOXES, apply: alike(5) },
    { above: MAX_BOXES, apply: alike(2) },
  ];
  return fit(diagramOf(generated, changes), simplifications, options);
}

function diagramOf(generated: GraphedTemplate, changes: readonly ResourceChange[]): Diagram {
  const resources = deployedResources(generated.template);
  const frames = framesOf(generated);
  const changesOf = groupBy(changes, ({ logicalId }) => logicalId.split("/", 1)[0] as string);
  const boxes = new Map<string, Box>();
  // A plan also has the resources that are being removed, and those that a transform makes.
  for (const id of new Set([...resources.keys(), ...changesOf.keys()])) {
    const all: readonly ResourceChange[] = changesOf.get(id) ?? [];
    const own = all.find(({ logicalId }) => logicalId === id);
    const kind = typeOfResource(id, resources.get(id) ?? null) ?? own?.type ?? "";
    const nested = groupBy(
      all.filter(({ logicalId }) => logicalId !== id),
      ({ action }) => action,
    );
    const inside = Array.from(nested, ([action, { length }]) => `${length} to ${action} inside`);
    const isMarked = all.length > 0;
    boxes.set(id, {
      name: id,
      kind,
      size: 1,
      shape: "plain",
      frame: frames.get(id),
      details: [shortType(kind), ...inside].filter(Boolean),
      mark: isMarked ? (own?.action ?? "change") : undefined,
      uncertain: isMarked && (own?.uncertain ?? all.every(({ uncertain }) => uncertain)),
    });
  }
  const arrows = [...resources].flatMap(([id, body]) =>
    [...referencesIn(new Map([[id, body]])).values()]
      .filter((name) => resources.has(name))
      .map((name) => ({ from: boxes.get(name) as Box, to: boxes.get(id) as Box })),
  );
  return { boxes: [...boxes.values()], arrows: mergeArrows(arrows) };
}

function framesOf({ pluginResources, stepChanges }: GraphedTemplate): Map<string, BoxFrame> {
  const frames = new Map<string, BoxFrame>();
  for (const [{ name, body, type }, made] of groupBy(pluginResources, ([, owner]) => owner)) {
    const { label, version } = type.plugin;
    const frame = { name, kind: String(body.get("Type")), source: version ? `${label} ${version}` : label };
    for (const [id] of made) frames.set(id, frame);
  }
  const added = [...stepChanges].flatMap(([id, [first]]) => (first && !first.changed ? [{ id, ...first }] : []));
  for (const [name, made] of groupBy(added, ({ step }) => step)) {
    const frame = { name, kind: made[0].functionName, source: "step" };
    for (const { id } of made) frames.set(id, frame);
  }
  return frames;
}

/** A frame that is all unchanged, or all new, becomes one box. In any other, the unchanged resources are folded. */
function foldFrames(diagram: Diagram): Diagram {
  const closed = new Set<BoxFrame | undefined>();
  for (const [frame, members] of groupBy(diagram.boxes, (box) => box.frame)) {
    const [first] = members;
    const isUniform = members.every((box) => stateOf(box) === stateOf(first));
    if (isUniform && (first.mark === undefined || first.mark === "add")) closed.add(frame);
  }
  // One box for both what comes before a change and what comes after it would draw a cycle that is not there.
  const after = new Set(diagram.boxes.filter(({ mark }) => mark !== undefined));
  const inside = diagram.arrows.filter(({ from, to }) => from.frame === to.frame);
  const leaving = groupBy(inside, ({ from }) => from);
  for (const box of after) for (const { to } of leaving.get(box) ?? []) after.add(to);
  const keyOf = (box: Box): unknown => {
    if (box.frame === undefined || closed.has(box.frame)) return box.frame;
    return box.mark === undefined ? `${after.has(box)} ${box.frame.source} ${box.frame.name}` : undefined;
  };
  return fold(diagram, keyOf, ({ 0: { frame }, length }) => {
    const { name, kind, source } = frame as BoxFrame;
    if (closed.has(frame)) return { name, kind, details: [kind, `${source}, ${counted(length, "resource")}`] };
    return length > 1 ? { name: `${length} unchanged`, kind: "", frame } : undefined;
  });
}
