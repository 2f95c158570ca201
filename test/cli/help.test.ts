import type { Command } from "commander";
import { expect, test } from "vitest";
import { allCommands, dryRun, pathOf } from "../support/command-tree.js";
import { words } from "../support/manual.js";
import { project } from "../support/project.js";

const examplesIn = (help: string): string[] =>
  (/^Examples?:\n((?: {2}kombustion .*\n)+)/m.exec(help)?.[1] ?? "").split("\n").filter(Boolean);

function helpOf(command: Command): string {
  let help = "";
  command.configureOutput({
    writeOut: (text) => {
      help += text;
    },
  });
  command.outputHelp();
  return help;
}

test.each(allCommands().map((command) => [pathOf(command), command] as const))(
  "%s --help has examples, which are valid uses of that command",
  (path, command) => {
    const examples = examplesIn(helpOf(command));
    expect(examples).not.toHaveLength(0);
    for (const example of examples)
      expect(dryRun(words(example).slice(1)), example).toEqual({ path: expect.stringMatching(`^${path}( |$)`) });
  },
);

test("the built CLI prints a subcommand's examples", async () => {
  expect(examplesIn((await project().succeed("cache dir --help")).stdout)).toEqual(["  kombustion cache dir"]);
});

test.each(["generate --nope", "generat", "cache nope", "explain", "plan --format nope", "list extra"])(
  "the example %s would be caught",
  (example) => {
    expect(dryRun(words(example)).refusal).toBeDefined();
  },
);

test.each(["help --help", "help help", "cache help -h"])("%s prints help", async (command) => {
  expect((await project().succeed(command)).stdout).toMatch(/^Usage: kombustion/);
});

test.each([
  ["generat", "generat is an unknown command. [usage]\n  hint: Did you mean generate?"],
  ["help generat", "generat is an unknown command. [usage]\n  hint: Did you mean generate?"],
  ["generate --stdot", "--stdot is an unknown option. [usage]\n  hint: Did you mean --stdout?"],
  ["explain", "The argument <template> is missing. [usage]\n  hint: See kombustion explain --help."],
  ["cache dir extra", "[usage]\n  hint: See kombustion cache dir --help."],
])("%s is a usage error", async (command, said) => {
  expect(await project().fail(command)).toContain(said);
});
