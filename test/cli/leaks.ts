import { expect } from "vitest";
import type { Project } from "../support/project.js";

// Escaping leaves the core as it is, so one search finds every form but base64.
export const CORE = "Zq7plantedXk9";
export const SECRET = `a "b"  ${CORE}/+`;
export const base64 = (text: string): string => Buffer.from(text).toString("base64");
const FORMS = [CORE, ...[0, 1, 2].map((skipped) => base64(CORE.slice(skipped, skipped + 9)))];

export const leaksIn = (text: string): string[] => FORMS.filter((form) => text.includes(form));

/** Runs a command with `--verbose`, checks its exit code, and gives all that it printed, which must hold no secret. */
export async function search(made: Project, command: string | string[], exitCode = 0): Promise<string> {
  const args = typeof command === "string" ? command.split(" ") : command;
  const { code, stdout, stderr } = await made.run([...args, "--verbose"]);
  const printed = stdout + stderr;
  expect({ code, leaks: leaksIn(printed) }, `${args.join(" ")}\n${printed}`).toEqual({ code: exitCode, leaks: [] });
  expect(printed).not.toContain("[internal]");
  return printed;
}
