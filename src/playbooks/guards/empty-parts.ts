import { failure } from "../../diagnostics/diagnostic.js";
import { joined, type RenderedFragment } from "../handlebars/index.js";

const SKIP = "To skip the task when it has none, test it in with.condition.";

/** The fragments of a path, with each variable that was itself rendered replaced by its own fragments. */
export const flattened = (fragments: readonly RenderedFragment[]): RenderedFragment[] =>
  fragments.flatMap((one) => (one.parts === undefined ? one : flattened(one.parts)));

/**
 * Refuses a path in which a value leaves a whole segment empty, since `{{ base }}/{{ name }}` then means all of `base`.
 * The rules are stricter for a task that removes or recurses.
 */
export function refuseEmptyParts(given: readonly RenderedFragment[], removesOrRecurses: boolean): void {
  const fragments = flattened(given);
  const path = joined(fragments);
  if (!path.includes("/")) return;
  let end = 0;
  for (const fragment of fragments) {
    const { text, source, value } = fragment;
    const start = end;
    end += text.length;
    if (source === "template" && !(fragment.isEmptyBlock && removesOrRecurses)) continue;
    const isWholePart = (start === 0 || path[start - 1] === "/") && (end === path.length || path[end] === "/");
    const isLast = !/[^/]/.test(path.slice(end));
    if (isWholePart && text === "") {
      // An empty install prefix, as in `{{ prefix }}/etc`, is usually meant.
      const isPrefix = start === 0 && !isLast && source === "file" && value !== null;
      if (isPrefix && !removesOrRecurses) continue;
      const otherwise = removesOrRecurses ? SKIP : "If the part may be left out, put it inside {{#if}}.";
      throw refusal(fragment, "is empty", `Give it a value. ${otherwise}`);
    }
    if (!removesOrRecurses) continue;
    const climbs = start > 0 && isLast && /(^|\/)\.{0,2}\/*$/.test(text.replace(/(?<=[^/])\/+$/, "")) && isWholePart;
    if (climbs) throw refusal(fragment, "names no entry of its folder", "Give it a name.");
    if (source === "data" && (/[^:]\/\//.test(text) || (end === path.length && /.\/$/.test(text)))) {
      const hint = "Check what it was computed from. If it is meant, leave out the spare slash.";
      throw refusal(fragment, "has a slash with no name after it", hint);
    }
  }
}

/**
 * Refuses an empty value in a shell word, where `app/{{ name }}*` would mean all of `app`, and `host:{{ dir }}` a home.
 */
export function refuseEmptyTarget(given: readonly RenderedFragment[]): void {
  const fragments = flattened(given);
  for (const [at, fragment] of fragments.entries()) {
    if (fragment.source === "template" || fragment.text !== "") continue;
    const [before, after] = [joined(fragments.slice(0, at)), joined(fragments.slice(at))];
    const isTarget = /(^|\/)$/.test(before) ? /^(\*+(\/|$)|$)/.test(after) : before.endsWith(":") && after === "";
    if (isTarget) throw refusal(fragment, "is empty", `Give it a value. ${SKIP}`);
  }
}

function refusal({ place }: RenderedFragment, cause: string, hint: string): Error {
  return failure("unsafe-path", `This value ${cause}, so the path would mean another file or folder.`, {
    ...place(),
    hint,
  });
}
