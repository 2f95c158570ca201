import type { Play, PlayStep, Section, Task } from "./model.js";

/** A step with the steps inside it. Only a block or an include has any. */
export interface StepNode extends Readonly<Record<Section, StepNode[]>> {
  readonly step: PlayStep;
}

export function treeOf(steps: readonly PlayStep[]): StepNode[] {
  const top: StepNode[] = [];
  const nodes = new Map<Task, StepNode>();
  for (const step of steps) {
    const node = { step, tasks: [], rescue: [], always: [] };
    const enclosure = step.task.within.at(-1);
    (enclosure === undefined ? top : (nodes.get(enclosure.head) as StepNode)[enclosure.section]).push(node);
    nodes.set(step.task, node);
  }
  return top;
}

/** The tasks inside a block or an include, at any depth. */
export const tasksInside = (outer: Task, { steps }: Play): Task[] =>
  steps.map(({ task }) => task).filter(({ within }) => within.some(({ head }) => head === outer));

/** The node's own step, and all those inside it. */
export const stepsOf = ({ step, tasks, rescue, always }: StepNode): PlayStep[] => [
  step,
  ...[...tasks, ...rescue, ...always].flatMap(stepsOf),
];
