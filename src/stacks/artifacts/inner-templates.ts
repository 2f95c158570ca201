import { failure } from "../../diagnostics/diagnostic.js";
import type { Report } from "../../diagnostics/report.js";
import { type PreparedTemplate, withDescendants } from "../prepared.js";
import { localPaths } from "./local-paths.js";
import type { InnerTemplate } from "./path-rewriter.js";

/** A plan and the data guard must know which template a nested stack has. */
export function checkInnerTemplatePlace({ local, file }: InnerTemplate): void {
  if (local.content !== "template" || !local.path.includes("Fn::If")) return;
  throw failure("artifact", `The nested template ${file} is under an Fn::If, so a plan could not tell if it is used.`, {
    hint: "Write a nested stack for each template, with a Condition on each, or vary the path with {{ .Name }}.",
  });
}

/** Reports what cannot work in a stack set's template, or in a template that a snippet names. */
export function checkInnerTemplate(
  { local, file, isInSnippet, place }: InnerTemplate,
  prepared: PreparedTemplate,
  report: Report,
): void {
  const isStackSet = local.content === "stack-set";
  if (prepared.parameters.size > 0 && (isStackSet || isInSnippet)) {
    const holder = isStackSet ? "a stack set" : "an included snippet";
    throw failure("artifact", `${file} has a Deferred value, which cannot be passed through ${holder}.`, {
      hint: "Declare a NoEcho parameter there, and give it its value under Parameters.",
    });
  }
  if (isStackSet && withDescendants(prepared).some(({ generated }) => localPaths(generated.template).length > 0)) {
    report.warn(
      "artifact",
      `The local files of ${file} go to this stack's bucket, for all of the stack set's stacks.`,
      {
        ...place,
        hint: "Each of their accounts must be allowed to read it, and Lambda takes code only from its own region.",
      },
    );
  }
}
