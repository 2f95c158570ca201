import { failure, type KombustionError } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { type Expression, type Include, type Locate, statementsIn, type Template } from "./syntax.js";

const writtenName = (name: Expression): string | undefined =>
  name.kind === "literal" && typeof name.value === "string" ? name.value : undefined;

/** The error for an unknown partial. A computed name may be a secret, so it is not shown. */
export function unknownPartial({ name, offset }: Include, locate: Locate, known: readonly string[]): KombustionError {
  const written = writtenName(name);
  return failure("undefined-variable", `There is no partial called ${written ?? "what this gives"}.`, {
    ...locate(offset),
    hint:
      (written && suggest(written, known)) ??
      'Define it above, in the same template, with {{#*inline "name"}}. A partial cannot be another file.',
  });
}

/** Throws if a template uses a partial that it defines nowhere. */
export function checkPartials({ body, locate }: Template): void {
  const statements = [...statementsIn(body)];
  const defined = new Set(statements.flatMap((one) => (one.kind === "inline" ? [writtenName(one.name)] : [])));
  if (defined.has(undefined)) return;
  for (const one of statements) {
    if (one.kind !== "include" || one.body !== undefined) continue;
    const name = writtenName(one.name);
    if (name !== undefined && name !== "@partial-block" && !defined.has(name))
      throw unknownPartial(one, locate, [...defined] as string[]);
  }
}
