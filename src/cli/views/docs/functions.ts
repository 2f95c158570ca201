import type { FunctionDocs } from "../../../engine/operations/plugins/docs-model.js";
import { formatSignature } from "../../../schemas/signature-text.js";

/** The lines under a function's name, not indented. */
function formatFunction(name: string, { description, dispatch, grant, when }: FunctionDocs): string[] {
  const notes = [
    when === "deferred" && "It can only be deferred.",
    grant !== undefined && `A plugin needs the ${grant} grant to call it.`,
  ].filter(Boolean);
  return [
    ...(description?.trimEnd().split("\n") ?? []),
    ...(notes.length > 0 ? [notes.join(" ")] : []),
    ...dispatch.flatMap((signature) => [
      formatSignature(name, signature),
      ...(signature.params ?? []).flatMap((parameter) =>
        parameter.description ? [`  ${parameter.name}: ${parameter.description}`] : [],
      ),
    ]),
  ];
}

export function formatFunctions(functions: Record<string, FunctionDocs>): string {
  const blocks = Object.entries(functions).map(([name, docs]) => [
    `${name} (function)`,
    ...formatFunction(name, docs).map((line) => `  ${line}`),
  ]);
  return blocks.map((lines) => lines.join("\n")).join("\n\n");
}
