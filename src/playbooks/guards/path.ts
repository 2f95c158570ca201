import { type Diagnostic, failure, type Place } from "../../diagnostics/diagnostic.js";
import { describeKind, isContainer } from "../../documents/value.js";
import { joined, type RenderedFragment } from "../handlebars/index.js";
import { variableInBraces } from "../language/braces.js";
import { flattened, refuseEmptyParts } from "./empty-parts.js";

/** The keys that hold a path on the host, in any module. */
export const PATH_KEYS = ["path", "dest"];

interface PathUse {
  readonly key: string;
  readonly place: () => Place;
  readonly removesOrRecurses: boolean;
  isVariable(name: string): boolean;
  warn(diagnostic: Diagnostic): void;
}

/** Refuses a path that a wrong value would turn into another path. No message quotes the path, which may be secret. */
export function checkPath(fragments: readonly RenderedFragment[], use: PathUse): void {
  const path = joined(fragments);
  const warn = (message: string, hint: string): void =>
    use.warn({ severity: "warning", code: "odd-path", message, hint, ...use.place() });
  refuseHome(path, use.key, use.place);
  refuseEmptyParts(fragments, use.removesOrRecurses);
  let end = 0;
  for (const fragment of flattened(fragments)) {
    const start = end;
    end += fragment.text.length;
    if (fragment.source === "template") continue;
    const edges = [
      start === 0 || path[start - 1] === "/" ? path[start] : "",
      end === path.length || path[end] === "/" ? path[end - 1] : "",
    ];
    checkValue(fragment, fragment.text === "" ? "" : edges.join(""), use);
  }
  if (path !== path.trim()) {
    const message = `${use.key} starts or ends with a space or a line end, which is taken as part of the name.`;
    warn(message, "If that is not meant, write {{ trim name }}.");
  }
  if (use.removesOrRecurses && /(^|\/)\*(\.\w+)?$/.test(path))
    warn(`${use.key} has a *, which is taken as part of the name.`, "Name each file, with with.items, or use !shell.");
  if (/^\$\{?[A-Z_]+\}?\//.test(path))
    warn(`${use.key} starts with a shell variable, which is taken as a folder's own name.`, "Write the whole path.");
}

export function refuseHome(path: string, key: string, place: () => Place): void {
  if (!/^~([\w.-]*\/|$)/.test(path)) return;
  throw failure("unsafe-path", `${key} starts with ~, which is not expanded, so it would mean a folder of that name.`, {
    ...place(),
    hint: "Write the whole path. Over SSH, a relative one starts from the login user's home. For that very name, write ./~.",
  });
}

/** `edges` has the value's first and last characters, where they start or end a name. */
function checkValue({ text, value, source, place }: RenderedFragment, edges: string, { isVariable }: PathUse): void {
  const refuse = (message: string, hint: string): never => {
    throw failure("unsafe-path", message, { ...place(), hint });
  };
  if (isContainer(value))
    refuse(
      `This value is ${describeKind(value)}, which cannot be part of a path.`,
      "Name one item, or use with.items.",
    );
  if (source === "data" && /\s/.test(edges))
    refuse(
      "This value starts or ends with a space or a line end, so it would mean another file.",
      "Write {{ trim name }}.",
    );
  const unrendered = source === "data" ? undefined : variableInBraces(text, isVariable);
  if (unrendered !== undefined) {
    refuse(
      `This value has {{ ${unrendered} }} in it, which is not rendered, so the braces would be part of the path.`,
      "Compute the variable in a !set task.",
    );
  }
}
