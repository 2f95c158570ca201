import { expect, test } from "vitest";
import { fromJson, toJson } from "../../../src/documents/value.js";
import { AskFailure, answerAsk } from "../../../src/host/runtime/asks.js";
import { ask } from "../../../src/plugin-api/index.js";
import { THING, withPlugin } from "../../support/plugins.js";

const TRY = "function* codeOf(task) { try { yield* task; } catch (error) { return error.code; } }";

test("ask.all gets its answers in as many rounds as its longest task needs", async () => {
  const lookup = async (request) => {
    if (request.get("key") === "missing") throw new AskFailure("not-found", "No such key.");
    return `${request.get("key")}!`;
  };
  function* twice(key) {
    return yield* ask.lookup(yield* ask.lookup(key));
  }
  function* orCode(task) {
    try {
      return yield* task;
    } catch (error) {
      return error.code;
    }
  }
  const task = ask.all([twice("a"), ask.all([ask.lookup("b"), orCode(ask.lookup("missing"))]), orCode(ask.stat("/"))]);
  let rounds = 0;
  let step = task.next();
  for (; !step.done; rounds++) {
    step = task.next(
      toJson(
        await answerAsk(fromJson(step.value), {
          grants: ["lookup"],
          handlers: new Map([["lookup", lookup]]),
          atOnce: 2,
        }),
      ).value,
    );
  }
  expect({ rounds, result: step.value }).toEqual({ rounds: 2, result: ["a!!", ["b!", "not-found"], "ask-refused"] });
});

test("a call is resumed with its answers, and logs once", async () => {
  const parser = `Thing: { *parse() {
    console.log("begun");
    const first = yield* codeOf(ask.lookup("a"));
    return { Metadata: { codes: [first, ...(yield* ask.all([codeOf(ask.run(["id"])), codeOf(ask.call("f"))]))] } };
  } }`;
  const made = withPlugin(parser, THING, TRY);
  expect((await made.expand()).Metadata.codes).toEqual(["ask-refused", "ask-refused", "unknown-function"]);
  expect((await made.warnings(["--verbose"])).match(/begun/g)).toHaveLength(1);
  made.write({ "kombustion.yaml": "Plugins:\n  p: {Name: ./plugin.ts, Allow: [lookup]}" });
  await made.succeed("lock");
  expect((await made.generate("stack.yaml")).Metadata.codes).toEqual(["not-found", "ask-refused", "unknown-function"]);
});

test("a refused ask names the grant and the plugin's line", async () => {
  const said = await withPlugin('Thing: { *parse() {\nyield* ask.read("/x");\n} }', THING).refuse();
  expect(said).toContain('ask.read needs the "commands" grant');
  expect(said).toContain("plugin.ts:5:");
});

test("256 rounds of asks are answered, and one more is refused", async () => {
  const asking = (rounds) =>
    `Thing: { *parse() { for (let i = 0; i < ${rounds}; i++) yield* codeOf(ask.block()); return {}; } }`;
  const env = { KOMBUSTION_PLUGIN_TIMEOUT: "50" };
  expect(await withPlugin(asking(256), THING, TRY).expand([], { env })).toEqual({ Resources: {} });
  expect(await withPlugin(asking(257), THING, TRY).refuse([], { env })).toContain("limit of 256 rounds");
});
