import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { Controller } from "../../src/functions/controller.js";
import { TestClock } from "../support/clock.js";
import { project } from "../support/project.js";

function controllerWith(variables = {}) {
  const { directory } = project();
  const clock = new TestClock();
  const controller = new Controller({ directory, clock, variables: { PATH: process.env.PATH, ...variables } });
  return { controller, clock, directory };
}

async function serve(respond) {
  const server = createServer(respond).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return new URL(`http://127.0.0.1:${server.address().port}/`);
}

test("a command runs in the workspace's folder, with its variables", async () => {
  const { controller, clock, directory } = controllerWith({ COLOUR: "red" });
  expect(await controller.run(["sh", "-c", "pwd; echo $COLOUR"])).toEqual({
    rc: 0,
    out: `${directory}\nred\n`,
    err: "",
  });
  expect(clock.deadlines).toEqual([]);
});

test("the time limits of a command and of a download are on the workspace's clock", async () => {
  const { controller, clock } = controllerWith();
  const running = controller.run(["sleep", "50"]);
  clock.expire(60_000);
  await expect(running).rejects.toThrow("it passed the limit of 60 s");
  const silent = await serve(() => clock.expire(60_000));
  await expect(controller.download(silent, new Map())).rejects.toThrow("longer than the limit of 60 s");
});

test("a download uses the workspace's proxy, and not that of the process", async () => {
  const origin = await serve((_, response) => response.end("direct"));
  const proxy = await serve((_, response) => response.end("proxied"));
  vi.stubEnv("http_proxy", proxy.href);
  vi.stubEnv("no_proxy", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const download = (variables) => controllerWith(variables).controller.download(origin, new Map());
  expect(await download({})).toBe("direct");
  expect(await download({ HTTP_PROXY: proxy.href })).toBe("proxied");
  expect(await download({ HTTP_PROXY: proxy.href, NO_PROXY: "127.0.0.1" })).toBe("direct");
});
