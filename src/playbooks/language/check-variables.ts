import type { Report } from "../../diagnostics/report.js";
import { nearMiss } from "../../diagnostics/suggest.js";
import { AmbiguousNumber } from "../../documents/numbers.js";
import { placeOf } from "../../documents/spans.js";
import {
  type Container,
  childMapping,
  isContainer,
  isMapping,
  type Key,
  type Path,
  type Value,
} from "../../documents/value.js";
import { keysGivenWhole } from "../tasks/list-keys.js";
import { AssignedNames, assignmentsOf, definitionsIn } from "../variables/definitions.js";
import type { Layer, Variable } from "../variables/layer.js";
import { variableInBraces } from "./braces.js";
import { isExpression } from "./expressions.js";
import type { Play, PlayStep } from "./model.js";

/** Reports where Jet's rules for variables give what the author is unlikely to expect. */
export function checkVariables(
  plays: readonly Play[],
  inventory: readonly Layer[],
  extra: readonly Layer[],
  report: Report,
): void {
  const steps = plays.flatMap((play) => play.steps);
  const ofRoles = steps.flatMap(({ use }) => (use ? [use.role.defaults, use.vars] : []));
  const lower = new Set([...inventory, ...plays.flatMap((play) => [play.defaults, ...play.vars]), ...ofRoles]);
  warnOfBraces([...lower, ...extra], steps, report);
  warnOfJoinedLists([...lower], extra, report);
  warnOfMisspeltOverrides([...lower], extra, report);
  for (const play of plays) for (const step of play.steps) warnOfHiddenAssignments(step, play, extra, report);
  for (const step of steps) refuseRespeltNumbers(step, report);
}

function* scalarsIn(container: Container): Generator<[holder: Container, key: Key, value: Value]> {
  for (const [key, value] of container.entries()) {
    if (isContainer(value)) yield* scalarsIn(value);
    else yield [container, key, value];
  }
}

function warnOfBraces(layers: readonly Layer[], steps: readonly PlayStep[], report: Report): void {
  const names = new Set(layers.flatMap((layer) => [...layer.keys()]));
  const assigned = new AssignedNames();
  for (const { task } of steps) assigned.add(task);
  const isVariable = (name: string): boolean => names.has(name) || assigned.valuesOf(name).length > 0;
  // The texts of a list that a task loops over, or takes whole, are rendered.
  const looped = new Set(
    steps
      .flatMap(({ task }) => [task.modifiers.get("items"), ...keysGivenWhole(task).map((key) => task.keys.get(key))])
      .flatMap((items) => (typeof items === "string" ? (items.match(/[\w-]+/) ?? []) : [])),
  );
  const check = (name: string, whole: Value, place: Variable["place"]): void => {
    const scalars = isContainer(whole) ? scalarsIn(whole) : [[undefined, name, whole] as const];
    for (const [holder, key, value] of scalars) {
      const meant = typeof value === "string" ? variableInBraces(value, isVariable) : undefined;
      if (meant === undefined || (Array.isArray(holder) && looped.has(name))) continue;
      report.warn(
        "unrendered-variable",
        `{{ ${meant} }} in the value of ${name} is not rendered, and stays as it is.`,
        {
          ...(holder === undefined ? place?.() : placeOf(holder, [key], "value")),
          hint: "Compute it directly under a name in a !set task, or with !Call and !Var.",
        },
      );
    }
  };
  for (const layer of layers)
    for (const [name, { value, isAuthored, place }] of layer) if (isAuthored) check(name, value, place);
  for (const { task } of steps) {
    const assigns = "builtIn" in task.module ? task.module.builtIn.assigns : undefined;
    for (const [name, value] of childMapping(task.keys, assigns ?? ""))
      if (isContainer(value)) check(name, value, undefined);
  }
}

/** The paths at which both values have a list, and the lower one is not empty. */
function* joinedPaths(lower: Value | undefined, higher: Value, path: Path): Generator<Path> {
  if (Array.isArray(lower) && Array.isArray(higher) && lower.length > 0) yield path;
  if (!isMapping(lower) || !isMapping(higher) || isExpression(higher as Value)) return;
  for (const [key, value] of higher) yield* joinedPaths(lower.get(key), value, [...path, key]);
}

/** Whoever gives a list on the command line usually means it to be the whole list. */
function warnOfJoinedLists(lower: readonly Layer[], extra: readonly Layer[], report: Report): void {
  if (extra.length === 0) return;
  const definitions = definitionsIn(lower);
  for (const [name, { value, replaces = [], place }] of extra.flatMap((layer) => [...layer])) {
    const isReplaced = (path: Path): boolean => replaces.some((start) => start.every((key, at) => key === path[at]));
    for (const other of definitions.get(name) ?? []) {
      const path = [...joinedPaths(other.value, value, [])].find((one) => !isReplaced(one));
      if (path === undefined) continue;
      report.warn("joined-list", `${[name, ...path].join(".")} is added to the list in ${other.origin()}.`, {
        ...place?.(),
        hint: `To replace that list, write !Replace before this one, as in {"${path.at(-1) ?? name}": !Replace ["a"]}.`,
      });
      break;
    }
  }
}

/** A misspelt extra variable would leave the default in force. */
function warnOfMisspeltOverrides(lower: readonly Layer[], extra: readonly Layer[], report: Report): void {
  const given = new Map(extra.flatMap((layer) => [...layer]));
  const known = new Set(given.size === 0 ? [] : lower.flatMap((layer) => [...layer.keys()]));
  const overridable = [...known].filter((name) => !given.has(name));
  for (const [name, { place }] of given) {
    // A plural, a negation or another number is a name of its own.
    const meant = known.has(name) ? undefined : nearMiss(name, overridable);
    if (meant === undefined || meant.includes(name) || name.includes(meant) || /\d/.test(name)) continue;
    const details = { ...place?.(), hint: `Did you mean ${meant}?` };
    report.warn("undefined-variable", `${name} overrides no variable.`, details);
  }
}

function warnOfHiddenAssignments({ task, use }: PlayStep, play: Play, extra: readonly Layer[], report: Report): void {
  const higher = [...play.vars, ...(use ? [use.vars] : []), ...extra];
  for (const [name, holder, key] of assignmentsOf(task) ?? []) {
    const hiding = higher.findLast((layer) => layer.has(name))?.get(name);
    const isArgument = task.within.some(({ head }) => childMapping(head.keys, "vars").has(name));
    const origin = isArgument ? "the vars of the include around it" : hiding?.origin();
    if (origin === undefined) continue;
    report.warn("hidden-variable", `What this task puts in ${name} is hidden by ${origin}.`, {
      ...placeOf(holder, [key]),
      hint: "Choose another name, or move that variable to defaults, which a task can override.",
    });
  }
}

/** Refuses an `!external` parameter such as `1.10`, whose spelling the program's JSON parser would lose. */
function refuseRespeltNumbers({ task }: PlayStep, report: Report): void {
  if (task.tag !== "external") return;
  for (const [holder, key, value] of scalarsIn(childMapping(task.keys, "params"))) {
    if (!(value instanceof AmbiguousNumber)) continue;
    report.error("changed-number", "The program would get this as a number, which has another spelling.", {
      ...placeOf(holder, [key], "value"),
      hint: "If it is a version, a hash or an ID, put it in quotes. Otherwise write the plain number.",
    });
  }
}
