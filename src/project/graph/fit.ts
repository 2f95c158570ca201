import { counted } from "../../diagnostics/counted.js";
import { groupBy } from "../../documents/group-by.js";
import { type Arrow, type Box, type Diagram, type DiagramOptions, MARKS } from "./diagram.js";
import { setAside } from "./fold.js";
import { writeMermaid } from "./mermaid.js";

// Well inside Mermaid's limits, and leaving most of a GitHub comment to the plan.
export const MAX_BOXES = 60;
const MAX_ARROWS = 120;
const MAX_CHARACTERS = 20_000;
const MAX_ARROWS_UNREDUCED = 20;

/** A way to simplify a diagram, used on one that has more boxes than `above` or is too large in another way. */
interface Simplification {
  readonly above: number;
  apply(diagram: Diagram): Diagram;
}

/** Writes a diagram as Mermaid, after as few of `simplifications` as make it readable. */
export function fit(whole: Diagram, simplifications: readonly Simplification[], options: DiagramOptions): string {
  if (options.all) return writeMermaid(whole, options);
  let diagram = whole;
  for (const { above, apply } of simplifications) {
    if (diagram.boxes.length <= above) {
      const arrows = transitiveReduction(diagram.arrows);
      const mermaid = writeMermaid({ ...diagram, arrows }, options);
      if (arrows.length <= MAX_ARROWS && mermaid.length <= MAX_CHARACTERS) return mermaid;
    }
    diagram = apply(diagram);
  }
  for (let room = MAX_BOXES; ; room = Math.floor(room / 2)) {
    const mermaid = drawMostSevere(diagram, room, options);
    if (mermaid.length <= MAX_CHARACTERS) return mermaid;
  }
}

/** The last resort: draws the most severe boxes that fit, and counts the rest. */
function drawMostSevere(diagram: Diagram, room: number, options: DiagramOptions): string {
  const rank = ({ mark }: Box): number => (mark === undefined ? MARKS.length : MARKS.indexOf(mark));
  const rest = new Set(diagram.boxes.toSorted((left, right) => rank(left) - rank(right)).slice(room));
  const { boxes, arrows: all } = setAside(diagram, rest, (size) => `${size} more`);
  const arrows = transitiveReduction(all);
  const hidden = arrows.length - MAX_ARROWS;
  const note = hidden > 0 ? `${counted(hidden, "more arrow")} not drawn` : undefined;
  return writeMermaid({ boxes, arrows: arrows.slice(0, MAX_ARROWS) }, options, note);
}

/**
 * Drops each arrow that a longer path implies. They are dropped one at a time, so that a cycle left by folding stays
 * whole.
 */
function transitiveReduction(arrows: readonly Arrow[]): readonly Arrow[] {
  if (arrows.length <= MAX_ARROWS_UNREDUCED) return arrows;
  const leaving = new Map(
    Array.from(
      groupBy(arrows, ({ from }) => from),
      ([box, own]) => [box, new Set(own)],
    ),
  );
  return arrows.filter((arrow) => {
    leaving.get(arrow.from)?.delete(arrow);
    const reached = new Set([arrow.from]);
    for (const box of reached) {
      for (const { to } of leaving.get(box) ?? []) reached.add(to);
      if (reached.has(arrow.to)) return false;
    }
    leaving.get(arrow.from)?.add(arrow);
    return true;
  });
}
