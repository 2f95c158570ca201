import { counted } from "../../diagnostics/counted.js";
import { groupBy } from "../../documents/group-by.js";
import type { Arrow, Box, Diagram } from "./diagram.js";

type BoxGroup = readonly [Box, ...Box[]];

const sizeOf = (boxes: readonly Box[]): number => boxes.reduce((total, { size }) => total + size, 0);

/** Only boxes that have the same state are folded together, so no mark is lost. */
export const stateOf = ({ mark, uncertain }: Box): string => `${mark} ${Boolean(uncertain)}`;

/** A reviewer must see such boxes by name, for as long as there is room. */
const isSevere = ({ mark }: Box): boolean => mark === "remove" || mark === "replace" || mark === "failed";

/**
 * Puts one box in place of those that share a key. A box with no key stays, as does a group that `describe` declines.
 */
export function fold(
  { boxes, arrows }: Diagram,
  keyOf: (box: Box) => unknown,
  describe: (members: BoxGroup) => Partial<Box> | undefined,
): Diagram {
  const replaced = new Map<Box, Box>();
  for (const [key, members] of groupBy(boxes, keyOf)) {
    const own = key === undefined ? undefined : describe(members);
    if (own === undefined) continue;
    const box: Box = { ...members[0], details: [], frame: undefined, shape: "folded", size: sizeOf(members), ...own };
    for (const member of members) replaced.set(member, box);
  }
  const now = (box: Box): Box => replaced.get(box) ?? box;
  const moved = arrows.map((arrow) =>
    replaced.has(arrow.from) || replaced.has(arrow.to) ? { from: now(arrow.from), to: now(arrow.to) } : arrow,
  );
  return { boxes: [...new Set(boxes.map(now))], arrows: mergeArrows(moved) };
}

/** Leaves at most one arrow from one box to another, and none from a box to itself. */
export function mergeArrows(arrows: readonly Arrow[]): Arrow[] {
  const between = arrows.filter(({ from, to }) => from !== to);
  return [...groupBy(between, ({ to }) => to).values()].flatMap((incoming) =>
    Array.from(groupBy(incoming, ({ from }) => from).values(), (same) => ({
      ...same[0],
      labels: [...new Set(same.flatMap(({ labels = [] }) => labels))],
    })),
  );
}

/** Folds into a box without arrows, for boxes that have nothing in common: its arrows would suggest false paths. */
export function setAside(diagram: Diagram, aside: ReadonlySet<Box>, describe: (size: number) => string): Diagram {
  const arrows = diagram.arrows.filter(({ from, to }) => !aside.has(from) && !aside.has(to));
  return fold(
    { ...diagram, arrows },
    (box) => (aside.has(box) ? stateOf(box) : undefined),
    (members) => ({ name: describe(sizeOf(members)), kind: "" }),
  );
}

/** Keeps the marked boxes and their neighbours, and folds the rest. */
export function foldFarFromMarks(diagram: Diagram): Diagram {
  const far = new Set(diagram.boxes.filter(({ mark }) => mark === undefined));
  if (far.size === diagram.boxes.length) return diagram;
  for (const { from, to } of diagram.arrows) {
    if (from.mark !== undefined) far.delete(to);
    if (to.mark !== undefined) far.delete(from);
  }
  return far.size < 2 ? diagram : setAside(diagram, far, (size) => `${size} more, unchanged`);
}

/** Folds the boxes of one kind and mark, where there are at least `fewest`. */
export function foldByKind(diagram: Diagram, fewest: number, noun: (box: Box) => string): Diagram {
  return fold(
    diagram,
    (box) => (isSevere(box) || box.kind === "" ? undefined : `${stateOf(box)} ${box.kind}`),
    (members) => {
      if (members.length < fewest) return undefined;
      const [first] = members;
      const details = [`and ${members.length - 1} more`, noun(first)];
      const size = sizeOf(members);
      return { name: first.name, details: size > members.length ? [...details, counted(size, "resource")] : details };
    },
  );
}
