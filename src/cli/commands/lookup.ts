import { redacted, withMaskedAddresses } from "../../documents/secrets.js";
import { mapping, type Value } from "../../documents/value.js";
import { writeCompactJson } from "../../documents/write-json.js";
import type { Step } from "../../functions/lookup/hiera.js";
import type { Invocation } from "../invocation.js";
import { printStatus } from "../print.js";
import { type FunctionOptions, printValueOf, readJsonFlag } from "../with-functions.js";

interface Options extends FunctionOptions {
  merge?: string;
  type?: string;
  default?: string;
  explain?: boolean;
}

const WIDEST_VALUE = 200;

export async function run(invocation: Invocation<Options>): Promise<void> {
  const { args, options } = invocation;
  const merge = options.merge?.trimStart().startsWith("{")
    ? readJsonFlag("--merge", options.merge, '{"strategy": "deep"}')
    : options.merge;
  const how = mapping({ merge, value_type: options.type, default_value: readDefault(options.default) });
  await printValueOf(invocation, (frame) => {
    if (options.explain) frame.engine.hiera.onStep = stepPrinter();
    return frame.engine.call({ name: "lookup", args: [args[0] as string, how] }, frame);
  });
}

function readDefault(text: string | undefined): Value | undefined {
  try {
    return text === undefined ? undefined : readJsonFlag("--default", text, "80");
  } catch {
    return text;
  }
}

function stepPrinter(): (step: Step) => void {
  let lastLevel: string | undefined;
  return (step) => {
    if (step.kind === "search") {
      printStatus(
        `Searching for ${step.key} through ${step.config || "no hiera.yaml"}\nMerge: ${step.merge}, from ${step.from}`,
      );
      return;
    }
    const { level, location } = step.source;
    if (level.name !== lastLevel) printStatus(`Level "${level.name}" (${level.backend})`);
    lastLevel = level.name;
    const where = location.path ?? location.uri ?? level.backend;
    const written =
      location.written?.includes("%{") || /[*?{[]/.test(location.written ?? "") ? ` (${location.written})` : "";
    const shown = step.value === undefined ? undefined : writeCompactJson(withMaskedAddresses(redacted(step.value)));
    const found = shown && `found ${shown.slice(0, WIDEST_VALUE)}${shown.length > WIDEST_VALUE ? "…" : ""}`;
    printStatus(`  ${where}${written}: ${found ?? (location.exists ? "no such key" : "no such file")}`);
  };
}
