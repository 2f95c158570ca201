import { expect, test } from "vitest";
import { sh, wrap } from "../support/alternate-root.js";
import { tarOf, unarchiveCases, unpacking } from "./unarchive.cases.js";

unarchiveCases("local");

test("thousands of entries cost no more commands than one", async (context) => {
  const { made, apply, unarchive } = await unpacking(context, "local", true);
  wrap(made, { sh: 'echo >>"$project/commands"; exec "$real" "$@"' });
  const counts = [];
  for (const length of [1, 3000]) {
    const entries = Array.from({ length }, (_, at) => ({ path: `d${at % 20}/file-${at}`, text: String(at) }));
    made.write({ "files/a.tar": tarOf(entries), commands: "" });
    expect(await apply(unarchive("a.tar"))).toMatchObject({ status: "created" });
    counts.push(made.read("commands").length);
  }
  expect(counts[1]).toBe(counts[0]);
  expect([sh(made, "find out -type f | wc -l"), made.read("out/d19/file-2999")]).toEqual(["3000", "2999"]);
  expect(await apply(unarchive("a.tar"))).toMatchObject({ status: "matched" });
});
