import { statSync } from "node:fs";
import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { readText } from "../../documents/files.js";
import { PLAYBOOK_HEADING, STACK_HEADING } from "../definitions/options.js";
import type { Invocation } from "../invocation.js";

// The first line that is not blank, a comment, a directive or a document's start.
const FIRST_CONTENT = /^(?:--- +)?[ \t]*(?!---|%)([^\s#].?)/m;

/** A playbook is a list, and a template a map. Undefined if the file cannot tell. */
export function isPlaybookFile(directory: string, file: string): boolean | undefined {
  // A pipe can be read only once.
  const isFile = statSync(resolve(directory, file), { throwIfNoEntry: false })?.isFile();
  const start = isFile ? FIRST_CONTENT.exec(readText(directory, file))?.[1] : undefined;
  return start === undefined ? undefined : /^(-\s?$|\[)/.test(start);
}

/** Whether the command's file is a playbook. Flags that are for the other kind are refused. */
export function namesPlaybook({ args: [file], workspace, givenFlags }: Invocation<object>): boolean {
  const flagUnder = (heading: string): string | undefined => givenFlags.find((flag) => flag.heading === heading)?.name;
  if (file === undefined) return false;
  const isPlaybook = isPlaybookFile(workspace.directory, file);
  if (isPlaybook === undefined) return flagUnder(PLAYBOOK_HEADING) !== undefined;
  const stray = flagUnder(isPlaybook ? STACK_HEADING : PLAYBOOK_HEADING);
  if (stray === undefined) return isPlaybook;
  const [actual, other] = isPlaybook ? ["playbook", "template"] : ["template", "playbook"];
  throw failure("bad-flag", `${stray} is for a ${other}, and ${file} is read as a ${actual}.`, {
    hint: "A playbook is a list of plays, each starting with a dash. A template is a map. --help lists the flags of each.",
  });
}
