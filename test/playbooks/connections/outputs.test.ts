import { describe, expect, test } from "vitest";
import { binFirst, failure, wrap } from "../../support/alternate-root.js";
import { onHost } from "../../support/playbooks.js";
import { connect, failureOf, firstOnPath } from "./fixtures.js";
import { outputCases } from "./outputs.cases.js";

describe.for(["dash", "bash"])("with %s as sh", (name) => {
  outputCases(name);
});

test("output that cannot be read back is not taken for none", async () => {
  const { host } = connect({ env: { PATH: firstOnPath({ head: ["exit 1"] }) } });
  expect((await failureOf(host.run(["echo", "a"]))).message).toContain("could not be read back");
});

test("an os-release that cannot be read is not taken for none", async (context) => {
  const { made, apply } = await onHost(context, "local", { env: binFirst });
  wrap(made, { cat: "echo denied >&2; exit 1" });
  expect(await apply("- !facts {}")).toMatchObject(failure("cannot read os-release.\ndenied"));
});
