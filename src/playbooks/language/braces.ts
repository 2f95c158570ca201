const TAG = /(?<!\\)\{\{([^{}]*)\}\}/g;
// A name after a dot or a dollar belongs to a Go template, or is a key of another value.
const NAME = /(?<![\w.$"'-])[A-Za-z_][\w-]*/g;

/** The first variable that a text names between `{{` and `}}`. Other braces are meant for another program. */
export function variableInBraces(text: string, isVariable: (name: string) => boolean): string | undefined {
  for (const [, inside = ""] of text.matchAll(TAG)) {
    const found = inside.match(NAME)?.find((name) => isVariable(name));
    if (found !== undefined) return found;
  }
  return undefined;
}
