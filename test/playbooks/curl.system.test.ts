import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { curl, shownUrl } from "../../src/playbooks/modules/curl.js";
import { builtInRunner } from "../../src/playbooks/tasks/built-in-runner.js";
import { requireProgram } from "../support/prerequisites.js";
import { serve } from "../support/registry.js";
import { serveTls } from "../support/tls.js";
import { busyBoxPath, connect, failureOf, pathOf, processes, programs, which } from "./connections/fixtures.js";

function requester(context, settings) {
  requireProgram(context, "curl", "curl");
  const made = connect(settings);
  const request = (given, mayWrite = true) =>
    made.use((host) =>
      builtInRunner("curl", { query: () => curl({ writes: false, ...given }) }, {}, host).perform(
        "query",
        [],
        mayWrite,
      ),
    );
  return { ...made, request };
}

/** Answers with the request as JSON, or with the redirect that its query asks for. */
async function echo(request, response) {
  const body = Buffer.concat(await request.toArray()).toString();
  const query = new URL(request.url, "http://test").searchParams;
  if (query.has("to"))
    response.writeHead(Number(query.get("status") ?? 302), { location: query.get("to") }).end("moved");
  else response.end(JSON.stringify({ method: request.method, url: request.url, headers: request.headers, body }));
}

const echoed = async (response) => JSON.parse((await response).body);
const originOf = async (server) => new URL((await server).url).origin;

test("what is sent stays text, and is in no process's arguments", async (context) => {
  const { request, files } = requester(context);
  writeFileSync(join(files.home, ".curlrc"), 'header = "X-Rc: read"\n');
  let running;
  const url = await originOf(
    serve((incoming, response) => {
      running = processes().map(({ command }) => command);
      echo(incoming, response);
    }),
  );
  const odd = `hush-7 "a" \\n \\c 'b' $(c) %s`;
  const body = `@/etc/passwd\0\r\nurl = x\n${odd.repeat(20_000)}`;
  const headers = { "X-Odd": odd, "X-Empty": "" };
  const seen = await echoed(
    request({ url: `${url}/hush-7?[1-2]{a,b}`, method: "PUT", headers, body, username: "u", password: `${odd}\n` }),
  );
  expect(seen).toMatchObject({ method: "PUT", url: "/hush-7?[1-2]{a,b}", headers: { "x-odd": odd, "x-empty": "" } });
  expect(seen.body === body).toBe(true);
  expect(seen.headers.authorization).toBe(`Basic ${btoa(`u:${odd}\n`)}`);
  expect(seen.headers["x-rc"]).toBeUndefined();
  expect(running.join("\n")).toContain("curl --disable");
  expect(running.filter((command) => /^(sh|curl) /.test(command)).join("\n")).not.toContain("hush-7");
});

test("gives the status, the headers and the very bytes, also with BusyBox", async (context) => {
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const url = await originOf(
    serve((_, response) => {
      response.writeEarlyHints({ link: "</a>; rel=preload" });
      response.writeHead(418, { "X-Two": ["a", "b"], Trailer: "X-Late" }).write(bytes);
      response.addTrailers({ "X-Late": "yes" });
      response.end();
    }),
  );
  for (const PATH of [process.env.PATH, `${busyBoxPath(context)}:${programs({ curl: which("curl") })}`]) {
    const { request, files } = requester(context, { env: { PATH } });
    expect(await request({ url })).toMatchObject({ status: 418, headers: { "x-two": "a, b" }, body: bytes });
    expect((await request({ url, outputFile: "-out" })).body).toHaveLength(0);
    expect(readFileSync(files.path("-out"))).toEqual(bytes);
    expect((await failureOf(request({ url, outputFile: "no/out" }))).message).toMatch(/cannot store/);
  }
});

test("a redirect carries headers and credentials to the same origin only", async (context) => {
  const { request } = requester(context);
  const [one, other] = [await originOf(serve(echo)), await originOf(serve(echo))];
  const withUser = one.replace("//", "//u:p%40@");
  const headers = { "X-Token": "t" };
  const same = await request({ url: `${withUser}/?to=/next`, headers });
  expect(same.url).toBe(`${one}/next`);
  expect((await echoed(same)).headers).toMatchObject({ "x-token": "t", authorization: `Basic ${btoa("u:p@")}` });
  const away = await echoed(request({ url: `${withUser}/?to=${other}`, headers }));
  expect(Object.keys(away.headers).sort()).toEqual(["accept", "host", "user-agent"]);

  const post = { method: "POST", body: "b" };
  expect(await echoed(request({ url: `${one}/?to=/`, ...post }))).toMatchObject({ method: "GET", body: "" });
  expect(await echoed(request({ url: `${one}/?to=/&status=307`, ...post }))).toMatchObject(post);
  const refusal = await failureOf(request({ url: `${one}/?to=${other}&status=307`, ...post }));
  expect(refusal.message).toMatch(/body to another origin/);
  expect((await request({ url: `${one}/?to=/`, followsRedirects: false })).status).toBe(302);
  expect((await failureOf(request({ url: `${one}/?to=file:///dev/null` }))).message).toMatch(/not a valid http/);
  expect(await request({ url: one, method: "HEAD" })).toMatchObject({ status: 200, body: Buffer.alloc(0) });
  expect((await echoed(request({ url: one, method: "POST" }))).headers["content-length"]).toBe("0");
});

test("checks certificates, and never goes from https to http", async (context) => {
  const { request, files } = requester(context);
  const url = await originOf(serveTls(context, files, echo));
  expect((await failureOf(request({ url }))).message).toMatch(/does not trust/);
  expect((await request({ url, validateCerts: false })).status).toBe(200);
  expect((await request({ url, caPath: "ca" })).status).toBe(200);
  expect((await failureOf(request({ url, caPath: "absent" }))).message).toMatch(/cannot read the certificates/);
  const plain = await originOf(serve(echo));
  expect((await failureOf(request({ url: `${url}/?to=${plain}`, caPath: "ca" }))).message).toMatch(/https to http/);
});

test("uses the host's proxy", async (context) => {
  const { request } = requester(context, { env: { http_proxy: await originOf(serve(echo)) } });
  const url = `${await originOf(serve(echo))}/a`;
  expect((await echoed(request({ url }))).url).toBe(url);
});

test("explains a failure, and quotes no more of the URL than its origin", async (context) => {
  const { request } = requester(context);
  const answers = {
    "/cut": (response) => response.writeHead(200, { "content-length": 9 }).write("a", () => response.destroy()),
    "/silent": () => {},
    "/long": (response) => response.end("a".repeat(11)),
    "/streamed": (response) => response.write("a".repeat(11), () => response.end()),
    "/loop": (response) => response.writeHead(302, { location: "/loop" }).end(),
  };
  const url = await originOf(serve((incoming, response) => answers[incoming.url.split("?")[0]](response)));
  for (const [path, given, message] of [
    ["/cut", {}, /cut short/],
    ["/silent", { seconds: 0.2 }, /in time/],
    ["/long", { maxBytes: 10 }, /limit of 10 bytes/],
    ["/streamed", { maxBytes: 10 }, /limit of 10 bytes/],
    ["/streamed", { maxBytes: 10, outputFile: "out" }, /limit of 10 bytes/],
    ["/loop", {}, /more than 10 times/],
    ["/long", { headers: { A: "hush\r\nB: c" } }, /line end/],
    ["/long", { headers: { "@hush": "" } }, /name is not valid/],
    ["/long", { method: "GET /" }, /not a valid HTTP method/],
  ]) {
    const failure = await failureOf(request({ url: `${url.replace("//", "//u:hush@")}${path}?hush`, ...given }));
    expect(failure.message).toMatch(message);
    expect(JSON.stringify(failure)).not.toContain("hush");
  }
  expect((await failureOf(request({ url, writes: true }, false))).code).toBe("ask-refused");
  const bare = requester(context, { env: { PATH: pathOf(["sh", "uname", "stat", "head", "rm", "cat", "id"]) } });
  expect(await failureOf(bare.request({ url }))).toMatchObject({ message: /not installed/, code: "not-yet" });
});

test("a URL is shown without the parts that may hold a token", () => {
  expect(shownUrl(new URL("https://u:p@example.com/token/app.tgz;s=1?t=1#f"))).toBe("https://example.com/.../app.tgz");
  expect(shownUrl(new URL("https://example.com/app.tgz"))).toBe("https://example.com/app.tgz");
});
