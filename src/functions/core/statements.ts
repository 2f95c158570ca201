import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { REDACTED, redacted } from "../../documents/secrets.js";
import type { Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { FatalError } from "../call-budget.js";
import { CallError } from "../call-error.js";
import type { CoreFunction, Frame } from "../frame.js";
import { findProjectFile } from "../project-files.js";
import { rubyText } from "../ruby/text.js";
import { type CoreFunctions, optional, repeated, required } from "./declare.js";
import { templateOf } from "./project.js";

function message(description: string, severity: Diagnostic["severity"], code: string): CoreFunction {
  return {
    description: `${description} The values are joined by spaces, and a Sensitive one is redacted.`,
    reads: "nothing",
    when: "now",
    dispatch: [
      {
        params: [repeated("values", "Any")],
        returns: "Undef",
        run(...values: Value[]) {
          const { journal, place, isSecret, caller } = this.frame;
          if (valueStats(values).deferred)
            throw new CallError("a Deferred has no value to show", { code: "unresolved-deferred" });
          // Even the number of messages could spell out a secret.
          if (isSecret && severity !== "error") return null;
          const text = isSecret ? REDACTED : values.map((value) => rubyText(redacted(value))).join(" ");
          const message = (caller === undefined ? "" : `${caller.plugin.label}: `) + (text || `${code} was called.`);
          const diagnostic = { severity, code, message, ...place() };
          if (severity === "error") throw new FatalError([diagnostic]);
          journal.report(diagnostic);
          return null;
        },
      },
    ],
  };
}

function checkShapesTemplate(frame: Frame): void {
  templateOf(frame);
  if (frame.machine !== undefined)
    throw new CallError("it is too late for that in a deferred call", { code: "ask-unavailable" });
}

function include(frame: Frame, path: string, name?: string): null {
  checkShapesTemplate(frame);
  if (frame.isSecret) throw new CallError("a secret cannot choose a fragment");
  frame.journal.add({ kind: "include", file: findProjectFile(path, frame), name, place: frame.place() });
  return null;
}

export const STATEMENTS: CoreFunctions = {
  notice: message("Prints a message.", "note", "notice"),
  warning: message("Prints a warning.", "warning", "warning"),
  fail: message("Stops with an error.", "error", "fail"),

  include: {
    description:
      "Merges a template fragment into the template, once however often it is named. The path is found as file finds it.",
    grant: "files",
    when: "now",
    dispatch: [
      {
        params: [required("path", "String[1]")],
        returns: "Undef",
        run(path: string) {
          return include(this.frame, path);
        },
      },
    ],
  },

  contain: {
    description: "Includes a fragment, and lets DependsOn wait for all of its resources by one name.",
    grant: "files",
    when: "now",
    dispatch: [
      {
        params: [required("path", "String[1]"), required("name", "String[1]")],
        returns: "Undef",
        run(path: string, name: string) {
          return include(this.frame, path, name);
        },
      },
    ],
  },

  noop: {
    description: "Makes apply and upsert only plan this stack. With false, it does nothing.",
    when: "now",
    dispatch: [
      {
        params: [optional("enabled", "Boolean")],
        returns: "Undef",
        run(enabled = true) {
          checkShapesTemplate(this.frame);
          if (enabled) this.frame.journal.add({ kind: "noop", place: this.frame.place() });
          return null;
        },
      },
    ],
  },
};
