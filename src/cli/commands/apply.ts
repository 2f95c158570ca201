import { statSync } from "node:fs";
import type { AllowedToDestroy } from "../../stacks/plan/guard.js";
import type { Invocation } from "../invocation.js";
import { namesPlaybook } from "../playbooks/choose.js";
import { withKeysAsOnly } from "../project/keys.js";

type Options = { allowDestroy?: true | string[] };

export async function run(given: Invocation<Options>): Promise<void> {
  const { args, allowed } = readArguments(given);
  const invocation = await withKeysAsOnly({ ...given, args } as Invocation<never>);
  if (invocation.args.length === 0) await (await import("../project/apply-project.js")).run(invocation, allowed);
  else if (namesPlaybook(invocation)) await (await import("../playbooks/plan-or-apply.js")).run(invocation, false);
  else await (await import("../stacks/apply-stack.js")).run(invocation, allowed);
}

/** `--allow-destroy` takes any number of IDs, so a template written after it arrives as the last of them. */
function readArguments({ args, options: { allowDestroy = [] } }: Invocation<Options>): {
  args: string[];
  allowed: AllowedToDestroy;
} {
  const words = allowDestroy === true ? [] : [...allowDestroy];
  const isFile = (word: string): boolean =>
    /[^\w,/-]|^\//.test(word) || statSync(word, { throwIfNoEntry: false })?.isFile() === true;
  const takesFile = args.length === 0 && words.length > 0 && isFile(words.at(-1) as string);
  const files = takesFile ? words.splice(-1) : args;
  const allowsAll = allowDestroy === true || (takesFile && words.length === 0);
  return { args: files, allowed: allowsAll || words.flatMap((word) => word.split(",")) };
}
