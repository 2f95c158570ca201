import { chownSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { requireRoot } from "../support/prerequisites.js";
import { convergenceCases, planCases, withFiles } from "./files.cases.js";

convergenceCases("ssh");
convergenceCases("jump");
planCases("ssh");

describe("attributes", () => {
  test("an owner is a name or a number, and recursion settles", async (context) => {
    requireRoot(context);
    const { at, converge } = await withFiles(context, "local", { "root/tree/a/b": "" });
    const attributes = { owner: "54321", group: "root", mode: "0o750" };
    expect(await converge(task("directory", { path: at("tree"), recurse: true, attributes }))).toMatchObject({
      fields: ["owner", "mode"],
    });
    expect(statSync(at("tree/a/b"))).toMatchObject({ uid: 54321, mode: 0o100750 });
    chownSync(at("tree/a/b"), 1, 0);
    expect(await converge(task("file", { path: at("tree/a/b"), attributes }))).toMatchObject({ fields: ["owner"] });
  });
});
