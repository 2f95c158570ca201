import { forComparison, INPUTS, type PlannedChange, type PlaybookPlan } from "../../playbooks/run/plan.js";
import { digest } from "./digest.js";

/** The changes that a playbook's plan allows `apply` to make. */
export interface PlaybookScope {
  /** Its key in the manifest, or else its file. */
  readonly playbook: string;
  /** A digest of its plays, roles, variables and the files that they name. One of each plugin's roles follows a `+`. */
  readonly sources: string;
  /** A digest of the files that a name with a variable in it could come to. A plan file may lack it. */
  readonly computedSources?: string | undefined;
  /**
   * Null if the playbook could not be planned. A `change` is null if check mode could not tell what the task would do.
   * `inputs` is a digest of its keys and files, where they are known.
   */
  readonly tasks: { host: string; task: string; change: string | null; inputs?: string | undefined }[] | null;
}

const packagesOf = ({ sources }: PlaybookScope): string => sources.replace(/^[^+]*/, "");

const isOpaque = ({ status, onFailure }: PlannedChange): boolean =>
  status === "unknown" || status === "notified" || onFailure === true;

export function playbookScope(
  playbook: string,
  plan: PlaybookPlan,
  sources: string,
  computedSources: string | undefined,
): PlaybookScope {
  const tasks = forComparison(plan).changes.map((change) => {
    const { host, play, role, task, status, item, delegate, fields = [], diff } = change;
    return {
      host,
      task: [play, role, task].filter(Boolean).join(": "),
      change: isOpaque(change) ? null : digest(status, item, delegate, [...fields], diff),
      inputs: change[INPUTS] && digest(change[INPUTS]()),
    };
  });
  return { playbook, sources, computedSources, tasks: plan.unplanned === undefined ? tasks : null };
}

/**
 * Each way in which `actual` goes beyond `allowed`, in words. A task whose effect was unknown is allowed only if the
 * playbook's files and variables are unchanged.
 */
export function playbookExcess(actual: PlaybookScope, allowed: PlaybookScope | undefined): string[] {
  if (actual.tasks?.length === 0) return [];
  if (allowed === undefined) return ["it was not planned"];
  // A task's plan does not show all that a package brings, such as the bytes of a program.
  if (packagesOf(actual) !== packagesOf(allowed)) return ["a role that it takes from a plugin has changed"];
  const edited =
    actual.sources === allowed.sources && [undefined, actual.computedSources].includes(allowed.computedSources)
      ? []
      : ["its files or variables have changed, and not all of its tasks could be planned"];
  if (allowed.tasks === null || actual.tasks === null) return edited;
  const idOf = (...parts: unknown[]): string => JSON.stringify(parts);
  const planned = new Set(
    allowed.tasks.map(({ host, task, change, inputs }) => idOf(host, task, change, change && inputs)),
  );
  const excess = actual.tasks.flatMap(({ host, task, change, inputs }) => {
    if (change !== null && [inputs, null].some((one) => planned.has(idOf(host, task, change, one)))) return [];
    return planned.has(idOf(host, task, null, null)) ? edited : `on ${host}, "${task}" would do what was not planned`;
  });
  return [...new Set(excess)];
}
