import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { sh } from "../support/alternate-root.js";
import { requireRoot } from "../support/prerequisites.js";
import { withUpstream } from "./git.cases.js";

test("a tag and then a commit are checked out over SSH, in a folder that another user owns", async (context) => {
  requireRoot(context);
  const { made, within, commit, converge } = await withUpstream(context, "ssh");
  sh(made, "install -d -o nobody work/site");
  const keys = { path: made.path("work/site"), attributes: { owner: "nobody" } };
  await converge({ ...keys, version: "v1" });
  for (const text of ["two", "three"]) commit("upstream", "file", text);
  await converge({ ...keys, version: within("upstream", "git rev-parse --short HEAD^") });
  expect([made.read("work/site/file"), statSync(made.path("work/site/file")).uid]).toEqual(["two", 65534]);
});
