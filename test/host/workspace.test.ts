import { createServer } from "node:http";
import { userInfo } from "node:os";
import { dirname } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { homeFolder } from "../../src/host/home.js";
import { download } from "../../src/host/network/http.js";
import { loadNpmSettings } from "../../src/host/network/npm-settings.js";
import { pluginAtPath } from "../../src/host/plugin-at-path.js";
import { temporaryFolder, temporaryRoot } from "../../src/host/temporary-folder.js";
import { TestClock } from "../support/clock.js";
import { DEAD_END, project } from "../support/project.js";
import { serve } from "../support/registry.js";
import { serveTls } from "../support/tls.js";

afterEach(() => vi.unstubAllEnvs());

const workspaceOf = (made, variables = {}) => ({
  directory: made.directory,
  variables: { HOME: made.home, ...variables },
  clock: new TestClock(),
});

async function get(url, workspace) {
  const settings = await loadNpmSettings(workspace);
  return String((await download(new URL(url), { settings, authorize: settings.authorizer(), limit: 100 })).bytes);
}

test("the home folder and the temporary folder follow the workspace, and not the process", () => {
  const made = project({ "scratch/.keep": "" });
  vi.stubEnv("HOME", made.home).stubEnv("TMPDIR", made.home);
  expect([homeFolder({ HOME: "/a" }), homeFolder({})]).toEqual(["/a", userInfo().homedir]);
  expect(temporaryRoot(workspaceOf(made))).toBe("/tmp");
  const folder = temporaryFolder("test", workspaceOf(made, { TMPDIR: "scratch" }));
  folder.remove();
  expect(dirname(folder.path)).toBe(made.path("scratch"));
});

test("the plugin at . is named after the workspace's directory", () => {
  expect(pluginAtPath("/plugins/queue", ".").label).toBe("queue");
});

test("npm's settings neither read nor change the variables of the process", async () => {
  const [server, proxy] = [
    await serve((_, response) => response.end("direct")),
    await serve((_, response) => response.end("proxied")),
  ];
  const made = project({ ".npmrc": "omit=dev" });
  vi.stubEnv("http_proxy", DEAD_END).stubEnv("no_proxy", "*").stubEnv("npm_config_proxy", DEAD_END);
  vi.stubEnv("npm_config_user_agent", "unchanged");
  const before = { ...process.env };
  const answers = [{}, { HTTP_PROXY: proxy.url }].map((variables) => get(server.url, workspaceOf(made, variables)));
  expect(await Promise.all(answers)).toEqual(["direct", "proxied"]);
  expect(Object.keys(process.env).filter((name) => process.env[name] !== before[name])).toEqual([]);
});

test("relative paths in npm's settings start at the workspace's directory", async (context) => {
  const made = project({ "team.npmrc": "cafile=${NAME}" });
  const server = await serveTls(context, made, (_, response) => response.end("trusted"));
  expect(await get(server.url, workspaceOf(made, { npm_config_userconfig: "team.npmrc", NAME: "ca" }))).toBe("trusted");
});

test("a retry waits by the workspace's clock, and the download leaves no socket or deadline", async () => {
  const sockets = new Set();
  let requests = 0;
  const server = await serve(
    (_, response) => (requests++ === 0 ? response.writeHead(503, { "retry-after": "45" }).end() : response.end("ok")),
    (answer) =>
      createServer({ keepAliveTimeout: 60_000 }, answer).on("connection", (socket) =>
        sockets.add(socket.on("close", () => sockets.delete(socket))),
      ),
  );
  const workspace = workspaceOf(project({ ".npmrc": "fetch-retries=1" }));
  expect(await get(server.url, workspace)).toBe("ok");
  expect(workspace.clock).toMatchObject({ pauses: [45_000], deadlines: [] });
  await expect.poll(() => sockets.size, { timeout: 10_000 }).toBe(0);
});

test("a download that never ends is given up at the clock's deadline", async () => {
  const workspace = workspaceOf(project());
  const server = await serve(() => workspace.clock.expire(600_000));
  await expect(get(server.url, workspace)).rejects.toThrow("aborted due to timeout");
});
