import { showSymbols } from "../../templates/static-text.js";
import type { Need } from "../order.js";
import type { Outline } from "../outline.js";
import type { Arrow, Box, Diagram, DiagramOptions } from "./diagram.js";
import { fit, MAX_BOXES } from "./fit.js";
import { foldByKind, foldFarFromMarks, mergeArrows } from "./fold.js";

const SHAPES = { stack: "plain", playbook: "round" } as const;

export type EntryMark = "add" | "change" | "uncertain" | "failed";

/** The project's stacks and playbooks as Mermaid. An arrow is labelled with the outputs and exports that it carries. */
export function projectGraph(
  { order, needs }: Pick<Outline<unknown>, "order" | "needs">,
  marks: ReadonlyMap<string, EntryMark> = new Map(),
  options: DiagramOptions = {},
): string {
  const boxes = new Map<string, Box>();
  const arrows: Arrow[] = [];
  const depths = new Map<string, number>();
  for (const { key, kind } of order) {
    const own = needs.get(key) ?? [];
    const depth = own.reduce((deepest, need) => Math.max(deepest, (depths.get(need.key) ?? 0) + 1), 0);
    depths.set(key, depth);
    const shape = SHAPES[kind];
    // Entries at one depth need nothing from each other, so folding them keeps the order true.
    const to: Box = { name: key, kind: `${kind} ${depth}`, details: [kind], size: 1, shape, mark: marks.get(key) };
    for (const need of own) {
      const from = boxes.get(need.key) ?? unselected(need.key);
      boxes.set(need.key, from);
      arrows.push({ from, to, labels: labelsOf(need) });
    }
    boxes.set(key, to);
  }
  const alike = (fewest: number) => (diagram: Diagram) =>
    foldByKind(diagram, fewest, ({ details }) => details[0] ?? "");
  const simplifications = [foldFarFromMarks, alike(5), alike(2)].map((apply) => ({ above: MAX_BOXES, apply }));
  return fit({ boxes: [...boxes.values()], arrows: mergeArrows(arrows) }, simplifications, options);
}

function unselected(name: string): Box {
  return { name, kind: "not selected", details: ["not selected"], size: 1, shape: "plain" };
}

function labelsOf({ kind, name }: Need): string[] {
  if (name === undefined) return [];
  return [kind === "import" ? `export ${showSymbols(name)}` : name];
}
