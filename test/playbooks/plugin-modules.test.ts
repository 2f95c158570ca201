import { expect, test } from "vitest";
import { task } from "../support/alternate-root.js";
import { pluginModuleCases, withPlugin } from "./plugin-modules.cases.js";

pluginModuleCases("local");

test("without the grant, a module cannot reach the host", async (context) => {
  const { path, plan } = await withPlugin(context, "local", { grants: "" });
  expect(await plan(task("acme::marker", { path }))).toMatchObject({
    status: "failed",
    message: expect.stringContaining("commands"),
  });
});

test("a query never writes, and nothing does in a plan", async (context) => {
  const { made, path, plan, apply } = await withPlugin(context, "local");
  expect((await apply(task("acme::writesInQuery", { path }))).message).toContain("a query may not change the host");
  expect((await plan(task("acme::writesPassively", { path }))).message).toContain(
    "nothing may change the host in a plan",
  );
  expect(made.has("root/marker")).toBe(false);
});

test("only the legal next step is taken, and a module's fault fails its own task alone", async (context) => {
  const { path, run } = await withPlugin(context, "local", { env: { KOMBUSTION_PLUGIN_TIMEOUT: "1" } });
  const and = { ignore_errors: true };
  const verdicts = [
    null,
    { need: "dance" },
    { need: "remove" },
    { need: "modify" },
    { need: "modify", fields: ["a"], diff: 1 },
  ];
  const tasks = [
    ...verdicts.map((verdict) => task("acme::answers", { verdict, and })),
    task("acme::throws", { and }),
    task("acme::spins", { and }),
    task("acme::marker", { path }),
  ];
  const { results } = await run("apply", tasks.join(""));
  const causes = ["no valid need", "no valid need", "no such method", "list of fields", "diff", "out of cheese", "1 s"];
  expect(results.map(({ message }) => message)).toEqual([
    ...causes.map((cause) => expect.stringContaining(cause)),
    undefined,
  ]);
  expect(results.at(-1).status).toBe("created");
});

test("its name and keys are checked before any host is touched", async (context) => {
  const { made, path, apply } = await withPlugin(context, "local");
  const { message } = await apply(
    task("file", { path }) + task("acme::markre", {}) + task("acme::marker", { path, cuont: 1 }),
  );
  expect(message).toMatch(/Did you mean acme::marker.*cuont/s);
  expect(made.has("root/marker")).toBe(false);
});
