// What the manual promises. After a deliberate change, run: npm run build && npx vitest run public-api --update
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { allCommands, pathOf } from "./support/command-tree.js";
import { ROOT } from "./support/project.js";

const require = createRequire(join(ROOT, "package.json"));

test("the package's exports", () => {
  const entries = ["kombustion", "kombustion/plugin-api", "kombustion/testing"];
  expect(
    entries.map((entry) => `${entry}: ${Object.keys(require(entry)).sort().join(" ")}`).join("\n"),
  ).toMatchSnapshot();
});

test("the commands, with their arguments and flags", () => {
  const commands = allCommands();
  const [program] = commands;
  const flagsOf = (command) =>
    command.options.filter(({ hidden }) => !hidden).map(({ flags }) => flags.replace(", ", "|"));
  const lines = commands.map((command) => {
    const own = flagsOf(command).filter((flag) => command === program || !flagsOf(program).includes(flag));
    const args = command.registeredArguments.map(
      (argument) =>
        command.createHelp().argumentTerm(argument) + (argument.variadic ? "..." : "") + (argument.required ? "" : "?"),
    );
    return [[pathOf(command), ...command.aliases()].join("|"), ...args, ...own].join(" ");
  });
  expect(lines.join("\n")).toMatchSnapshot();
});
