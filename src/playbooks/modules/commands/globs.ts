import { describeKind, isContainer } from "../../../documents/value.js";
import type { Asking } from "../../../plugin-api/asks.js";
import { checkPath } from "../../guards/path.js";
import { joined, printValue, type RenderedFragment } from "../../handlebars/index.js";
import type { PredictedChanges } from "../../run/predicted-changes.js";
import { host } from "../asks.js";
import { CallError, type ModuleContext } from "../contract.js";

/** A path in which only what the author wrote may be a wildcard. */
export interface Glob {
  readonly path: string;
  /** Undefined if there is no wildcard. `folder` is the part of the path before the first. */
  readonly wildcard?: { readonly pattern: string; readonly folder: string };
}

const WILDCARD = /[*?[]/;

/** With an empty IFS, an unquoted parameter is expanded as a glob and in no other way. */
const MATCH = `[ -d "$2" ] || exit 1
[ -r "$2" ] && [ -x "$2" ] || exit 2
IFS=
for path in $1; do if [ -e "$path" ] || [ -L "$path" ]; then exit 0; fi; done
exit 1`;

export async function renderGlob(task: ModuleContext, key: string): Promise<Glob | undefined> {
  let fragments: readonly RenderedFragment[] = [];
  const value = await task.render(key, (rendered) => {
    fragments = rendered;
    checkPath(rendered, {
      key,
      place: () => rendered[0]?.place() ?? {},
      removesOrRecurses: false,
      isVariable: (name) => name !== "item" && task.scope.has(name),
      warn: (diagnostic) => task.warn(diagnostic),
    });
    return joined(rendered);
  });
  if (value === undefined) return undefined;
  if (isContainer(value)) throw new CallError(`${key} must be text, not ${describeKind(value)}`);
  const path = printValue(value);
  if (path === "") throw new CallError(`${key} is empty once it is rendered`);
  const written = fragments.map(({ text, source }) => (source === "template" ? text : " ".repeat(text.length)));
  const first = written.join("").search(WILDCARD);
  if (first === -1) return { path };
  // Shells differ over a backslash in a parameter, but not over one in brackets.
  const pattern = fragments
    .map(({ text, source }) => (source === "template" ? text : text.replace(/[*?[]/g, "[$&]")))
    .join("")
    .replaceAll("\\", "[\\\\]");
  return { path, wildcard: { pattern, folder: path.slice(0, path.lastIndexOf("/", first) + 1) || "./" } };
}

/** Whether anything on the host matches. A broken link counts. */
export function* hasMatch({ path, wildcard }: Glob): Asking<boolean> {
  const found = yield* host.stat(wildcard?.folder ?? path);
  if (found === null || wildcard === undefined) return found !== null;
  const { rc } = yield* host.probe(["sh", "-c", MATCH, "sh", wildcard.pattern, wildcard.folder]);
  if (rc > 1) {
    const hint = "Run the task as another user, with `sudo`.";
    throw new CallError("cannot list the folder", { detail: wildcard.folder, hint });
  }
  return rc === 0;
}

/** In a plan, like `hasMatch`, but undefined if an earlier task may change the answer. */
export function* predictMatch(glob: Glob, predicted: PredictedChanges): Asking<boolean | undefined> {
  const fixed = glob.wildcard?.folder ?? glob.path;
  if (predicted.mayChangeAnything || predicted.changes(fixed)) return undefined;
  const matches = yield* hasMatch(glob);
  return predicted.makes(fixed) && (glob.wildcard !== undefined || !matches) ? undefined : matches;
}
