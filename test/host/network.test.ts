import { describe, expect, test } from "vitest";
import { TestClock } from "../support/clock.js";
import { answerAsRegistry } from "../support/fake-registry.js";
import { markerOf, pluginArchive, THING } from "../support/plugins.js";
import { requireProgram } from "../support/prerequisites.js";
import { DEAD_END, project } from "../support/project.js";
import { serve } from "../support/registry.js";
import { serveTls } from "../support/tls.js";

const ARCHIVES = { acme: pluginArchive(), "@team/acme": pluginArchive({ name: "@team/acme", prefix: "Team" }) };
const registry = answerAsRegistry(ARCHIVES);
const using = (npmrc) => project({ "../home/.npmrc": npmrc, "stack.yaml": THING });
const credentials = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.authorization))];
const base64 = (text) => Buffer.from(text).toString("base64");

describe(".npmrc", () => {
  test("a scope has its own registry and token; the project's file beats the user's, and the environment both", async () => {
    const [main, scoped] = [await serve(registry), await serve(registry)];
    const made = using(`registry=${DEAD_END}/\n@team:registry=${DEAD_END}/\n//${scoped.host}/:_authToken=short`);
    made.write({
      ".npmrc": `; note\r\n@team:registry=${scoped.url}npm/team\r\n//${scoped.host}/npm/team/:_authToken=\${TOKEN}\r\n`,
    });
    await made.succeed("add acme @team/acme", { env: { NPM_CONFIG_REGISTRY: main.url, TOKEN: "s3cret" } });
    expect(credentials(main)).toEqual([undefined]);
    expect(scoped.requests[0]).toMatchObject({
      url: "/npm/team/@team%2facme",
      headers: { authorization: "Bearer s3cret" },
    });
    expect(made.read("kombustion.lock")).not.toMatch(/s3cret|127\.0\.0\.1/);
  });

  test.each([
    (host) => `registry=http://${host}/\n//${host}/:_auth=${base64("me:p:w")}`,
    (host) => `registry=http://${host}/\n//${host}/:username=me\n//${host}/:_password=${base64("p:w")}`,
    (host) => `registry=http://me:p%3Aw@${host}/`,
  ])("basic authentication, form %#", async (npmrc) => {
    const server = await serve(registry);
    await using(npmrc(server.host)).succeed("add acme");
    expect(credentials(server)).toEqual([`Basic ${base64("me:p:w")}`]);
  });

  test("a proxy is used, from the file or the environment, unless noproxy says not to", async () => {
    const proxy = await serve(registry);
    await using(`registry=${DEAD_END}/\nproxy=${proxy.url}`).succeed("add acme");
    await using(`registry=${DEAD_END}/`).succeed("add acme", { env: { HTTP_PROXY: proxy.url } });
    expect(proxy.requests.map(({ url }) => url.replace(DEAD_END, ""))).toEqual([
      "/acme",
      "/acme.tgz",
      "/acme",
      "/acme.tgz",
    ]);
    const direct = await serve(registry);
    await using(`registry=${direct.url}\nproxy=${proxy.url}\nnoproxy=127.0.0.1`).succeed("add acme");
    expect([proxy.requests.length, direct.requests.length]).toEqual([4, 2]);
  });

  test("a private authority is trusted through cafile, and https never falls back to http", async (context) => {
    const made = project();
    const plain = await serve(registry);
    const answer = (request, response) =>
      request.url === "/down.tgz"
        ? response.writeHead(302, { location: `${plain.url}acme.tgz` }).end()
        : registry(request, response);
    const server = await serveTls(context, made, answer);
    expect(await made.write({ ".npmrc": `registry=${server.url}` }).fail("add acme")).toContain("set cafile");
    await made.write({ ".npmrc": `registry=${server.url}\ncafile=${made.path("ca")}` }).succeed("add acme");
    expect(await made.fail(`add ${server.url}down.tgz`)).toContain("not https");
    expect(plain.requests).toEqual([]);
  });
});

describe("a token", () => {
  test("does not follow a tarball's address, or a redirect, to another origin", async () => {
    const other = await serve(registry);
    const pointing = await serve(answerAsRegistry(ARCHIVES, other.url));
    const redirecting = await serve((request, response) =>
      response.writeHead(307, { location: other.url + request.url.slice(1) }).end(),
    );
    for (const { url, host } of [pointing, redirecting])
      await using(`registry=${url}\n//${host}/:_authToken=s3cret`).succeed("add acme");
    expect([pointing, redirecting, other].map(credentials)).toEqual([
      ["Bearer s3cret"],
      ["Bearer s3cret"],
      [undefined],
    ]);
  });

  test("is in no message, nor is a signed address or a password", async () => {
    const server = await serve((request, response) =>
      request.url.includes("?")
        ? response.writeHead(500).end("s3cret")
        : response.writeHead(302, { location: "/x?s3cret" }).end(),
    );
    const made = using(
      `registry=http://me:s3cret@${server.host}/\n//${server.host}/:_authToken=s3cret\nfetch-retries=0`,
    );
    const said = await made.fail("add acme --verbose");
    expect(said).toContain("HTTP 500");
    expect(said).not.toContain("s3cret");
  });
});

describe("faults", () => {
  test("429, 500 and a cut download are retried, after the wait that the server asks for", async () => {
    const server = await serve((request, response, count) => {
      if (count === 1) return response.writeHead(429, { "retry-after": "1" }).end();
      if (count === 3) return response.writeHead(500).end();
      if (count !== 4) return registry(request, response);
      response.writeHead(200, { "content-length": ARCHIVES.acme.length }).write("cut", () => response.destroy());
    });
    const made = using(`registry=${server.url}`);
    const clock = new TestClock();
    await made.succeed("add acme", { clock });
    expect(markerOf(await made.generate("stack.yaml"))).toBe("1.0.0");
    expect(clock.pauses).toEqual([1000, expect.any(Number), expect.any(Number)]);
  });

  test.each([
    ["errors", (response) => response.writeHead(503).end(), "HTTP 503", 3],
    ["a long wait", (response) => response.writeHead(429, { "retry-after": "3600" }).end(), "wait 3600 s", 1],
    ["silence", () => {}, "timed out", 2, "fetch-timeout=200\nfetch-retries=1"],
    ["a redirect loop", (response) => response.writeHead(302, { location: "/acme" }).end(), "more than 10 times", 11],
    ["a login page", (response) => response.end("<html>"), "did not answer with JSON", 1],
  ])("with %s it gives up, and writes nothing", async (_title, answer, cause, attempts, settings = "") => {
    const server = await serve((_request, response) => answer(response));
    const made = using(`registry=${server.url}\n${settings}`);
    expect(await made.fail("add acme")).toContain(cause);
    expect([server.requests.length, made.has("kombustion.yaml"), made.has("kombustion.lock")]).toEqual([
      attempts,
      false,
      false,
    ]);
  });

  /** With neither a length nor chunks, only the closing of the connection ends the body. */
  const sendUnmeasured = ({ socket }, body) =>
    socket.end(Buffer.concat([Buffer.from("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n"), body]));

  test.each([0, 1, ARCHIVES.acme.length >> 1, ARCHIVES.acme.length - 1])(
    "an archive with no length that is cut after %i bytes is retried, and is never called changed",
    async (length) => {
      let cuts = 0;
      const server = await serve((request) =>
        sendUnmeasured(request, ARCHIVES.acme.subarray(0, cuts-- > 0 ? length : undefined)),
      );
      const made = using("fetch-retries=1");
      await made.succeed(`add ${server.url}p.tgz`);
      const env = { KOMBUSTION_CACHE_DIR: made.path("empty") };
      cuts = 2;
      const said = await made.fail("install", { env });
      expect(said).toMatch(new RegExp(`cut short after ${length} bytes(.*\n)+.*hint: Try again`));
      expect(said).not.toContain("update");
      cuts = 1;
      expect(markerOf(await made.generate("stack.yaml", { env }))).toBe("1.0.0");
    },
  );

  test("a registry's listing and tarball are retried in the same way", async () => {
    const server = await serve((request, response, count) => {
      if (count % 2 === 0) return registry(request, response);
      sendUnmeasured(request, count === 1 ? Buffer.from('{"versions":') : ARCHIVES.acme.subarray(0, 40));
    });
    await using(`registry=${server.url}`).succeed("add acme");
    expect(server.requests.map(({ url }) => url)).toEqual(["/acme", "/acme", "/acme.tgz", "/acme.tgz"]);
  });

  test("a download with no end stops at the size limit", async () => {
    const server = await serve((_request, response) => {
      const pour = () => response.write(Buffer.alloc(1 << 20), (error) => error || pour());
      pour();
    });
    expect(await project().fail(`add ${server.url}p.tgz`)).toContain("limit of 20 MB");
  });
});

test("an archive URL is pinned, and moves only on update and only to a new version", async () => {
  let archive = pluginArchive();
  const server = await serve((_request, response) => response.end(archive));
  const made = using(`//${server.host}/files/:_authToken=s3cret`);
  await made.succeed(`add ${server.url}files/p-1.0.0.tgz`);
  expect(credentials(server)).toEqual(["Bearer s3cret"]);
  archive = pluginArchive({ marker: "changed" });
  expect(await made.fail("update p")).toContain("have changed");
  archive = pluginArchive({ version: "1.1.0" });
  await made.succeed("lock");
  expect(markerOf(await made.generate("stack.yaml"))).toBe("1.0.0");
  await made.succeed("update");
  expect(markerOf(await made.generate("stack.yaml"))).toBe("1.1.0");
});

test("downloads run side by side with progress, and cached ones ask for nothing", async (context) => {
  requireProgram(context, "script", "bsdutils");
  const names = ["a", "b", "c", "d", "e"];
  const answer = answerAsRegistry(
    Object.fromEntries(names.map((name) => [name, pluginArchive({ name, prefix: name })])),
  );
  const held = [];
  const server = await serve((request, response) => {
    if (!request.url.endsWith(".tgz")) return answer(request, response);
    // None is answered until all have been asked for.
    if (held.push([request, response]) === names.length) for (const pair of held) answer(...pair);
  });
  const made = using(`registry=${server.url}`);
  expect((await made.converse(`add ${names.join(" ")}`)).stdout).toMatch(
    /Downloading .* and 2 more…[\s\S]*Downloaded a@1.0.0/,
  );
  const asked = server.requests.length;
  expect((await made.succeed("install")).stderr).toBe("5 plugins ready.\n");
  expect(server.requests).toHaveLength(asked);
});
