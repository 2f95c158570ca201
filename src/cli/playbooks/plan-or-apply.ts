import { failure } from "../../diagnostics/diagnostic.js";
import type { Invocation } from "../invocation.js";
import type { PlaybookOptions } from "./options.js";
import { runPlaybooks } from "./run-playbooks.js";

interface Options extends PlaybookOptions {
  format?: string;
  exitCode?: boolean;
}

const NO_CHANGE = ["matched", "passive", "skipped", "ignored"];

export async function run(invocation: Invocation<Options>, isPlanning: boolean): Promise<void> {
  const { args, options } = invocation;
  if (options.format === "markdown")
    throw failure("bad-flag", "A playbook's plan has no Markdown form.", { hint: "Use --format text or json." });
  if (/^[{@]/.test(options.environment ?? ""))
    throw failure("bad-flag", "Here -e names an environment.", { hint: "Give variables with --extra-vars." });
  const json = options.json || options.format === "json";
  const recap = await runPlaybooks({ ...invocation, options: { ...options, json } }, { playbooks: args, isPlanning });
  const statuses = Object.values(recap.hosts).flatMap(Object.keys);
  if (options.exitCode && statuses.some((status) => !NO_CHANGE.includes(status))) process.exitCode ||= 2;
}
