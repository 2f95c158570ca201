import { expect, test } from "vitest";
import { diagnosticCodes } from "../support/diagnostic-codes.js";
import { block, blocks, read, replay } from "../support/manual.js";
import { project } from "../support/project.js";

const PAGE = "docs/errors.md";

test("the page on errors lists each code of src/ once, and no other", () => {
  const firstCells = read(PAGE).match(/^\| _?`[^|]*/gm) ?? [];
  const listed = Array.from(firstCells.join().matchAll(/`(.*?)`/g), ([, code]) => code);
  expect(listed.sort(), `Give each code a row in ${PAGE}`).toEqual(diagnosticCodes());
});

test("its error is printed as shown, as text and as JSON", async () => {
  const made = project({ "app.yaml": block(PAGE, "yaml") });
  await made.succeed("add kombustion:storage --offline");
  expect(blocks(PAGE, "console")).toHaveLength(2);
  for (const transcript of blocks(PAGE, "console")) await replay(made, transcript);
});
