import { createHash } from "node:crypto";
import { chmodSync, readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, task, tree } from "../support/alternate-root.js";
import { TRANSPORTS } from "../support/playbooks.js";
import { requireProgram } from "../support/prerequisites.js";
import { serve } from "../support/registry.js";
import { serveTls } from "../support/tls.js";
import { eventually } from "./connections/fixtures.js";
import { HANDLER, NOTIFY } from "./copy.cases.js";
import { withFiles } from "./files.cases.js";

const BYTES = Buffer.from(Array.from({ length: 300_000 }, (_, at) => (at * 7) % 256));
const digest = (data, algorithm = "sha256") => createHash(algorithm).update(data).digest("hex");

async function withServer(context, transport, pages) {
  requireProgram(context, "curl", "curl");
  const server = await serve((request, response) => {
    const page = pages[request.url.slice(1).split("?")[0]];
    if (typeof page === "function") page(response, request);
    else response.writeHead(page === undefined ? 404 : 200).end(page ?? "not found");
  });
  const host = await withFiles(context, transport);
  const download = (name, keys) => task("download", { url: server.url + name, dest: host.at("file"), ...keys });
  return { ...host, ...server, download };
}

describe.for(TRANSPORTS)("over %s", (transport) => {
  test("a file with a checksum is fetched once, and keeps the old one's mode", async (context) => {
    const { made, at, mode, converge, download, requests, url } = await withServer(context, transport, { app: BYTES });
    const checksum = `sha256:${digest(BYTES)}`;
    expect(await converge(download("app", { checksum }))).toMatchObject({
      status: "created",
      diff: `url: ${url}app\nchecksum: ${checksum}`,
    });
    const other = { checksum: `SHA512:${digest(BYTES, "sha512").toUpperCase()}` };
    expect(await converge(download("app", { ...other, attributes: { mode: "0o750" } }))).toMatchObject({
      fields: ["mode"],
    });
    expect(requests).toHaveLength(1);
    made.write({ "root/file": "edited" });
    chmodSync(at("file"), 0o604);
    expect(await converge(download("app", other))).toMatchObject({ fields: ["content"] });
    expect([made.bytes("root/file").equals(BYTES), mode("file"), readdirSync(at("")).sort()]).toEqual([
      true,
      "604",
      ["file", "keep"],
    ]);
  });

  test("a bad response never becomes the file, and notifies nobody", async (context) => {
    const cut = (response) => response.writeHead(200, { "content-length": 9 }).write("a", () => response.destroy());
    const partial = (response) => response.writeHead(206).end("a");
    const { at, run, download } = await withServer(context, transport, { app: BYTES, cut, partial });
    const before = tree(at(""));
    for (const [name, keys, cause] of [
      ["absent", {}, "HTTP 404"],
      ["partial", {}, "HTTP 206"],
      ["cut", {}, "cut short"],
      ["app", { checksum: `md5:${digest("other", "md5")}` }, `received: md5:${digest(BYTES, "md5")}`],
      ["app", { dest: at("absent/file") }, "directory does not exist"],
      ["app", { dest: at("") }, "is a directory"],
    ])
      expect(
        (await run("apply", download(name, { dest: at("keep"), ...keys, ...NOTIFY }), HANDLER)).results,
      ).toMatchObject([failure(cause)]);
    expect(tree(at(""))).toEqual(before);
    expect((await run("apply", task("stat", { path: at("keep") }), HANDLER)).echoed).toEqual([]);
  });

  test("a download that is stopped leaves nothing behind", async (context) => {
    const endless = (response) => response.write(BYTES);
    const { made, at, flags, plan, download, requests } = await withServer(context, transport, { endless });
    await plan(download("endless"));
    const { child } = made.spawn(["apply", "site.yml", ...flags]);
    await eventually(() => expect([requests.length, readdirSync(at("")).length]).toEqual([1, 2]));
    child.kill("SIGINT");
    await eventually(() => expect(readdirSync(at(""))).toEqual(["keep"]));
  });
});

test("with no checksum, a file is fetched again only for another URL, after an edit, or by force", async (context) => {
  const pages = { one: "1", two: "2", empty: "" };
  const { made, converge, plan, apply, download, requests } = await withServer(context, "local", pages);
  const ends = async (tasks) => [(await converge(tasks)).status, made.read("root/file"), requests.length];
  made.write({ "root/file": "was here" });
  expect(await ends(download("one"))).toEqual(["modified", "1", 1]);
  expect(await ends(download("two"))).toEqual(["modified", "2", 2]);
  made.write({ "root/file": "3" });
  expect(await ends(download("two"))).toEqual(["modified", "2", 3]);
  pages.two = "4";
  expect(await ends(download("two"))).toEqual(["matched", "2", 3]);
  const forced = download("two", { force: true });
  expect([(await plan(forced)).status, (await apply(forced)).status, (await apply(forced)).status]).toEqual([
    "unknown",
    "modified",
    "matched",
  ]);
  expect(made.read("root/file")).toBe("4");
  expect(await ends(download("empty"))).toEqual(["modified", "", 6]);
});

test("a file of sums is read in its usual forms, and gets credentials only at the same origin", async (context) => {
  const [right, wrong] = [digest("app"), digest("other")];
  const pages = {
    "v1/linux/app": "app",
    gnu: `\uFEFF${right} *./app\r\n${wrong}  myapp\r\n`,
    folders: `${wrong}  mac/app\n${right}  linux/app\n`,
    bsd: `SHA256 (other) = ${wrong}\nSHA256 (app) = ${right}\n`,
    bare: `${right}\n`,
    stale: `${right}  app-0.9\n`,
    twice: `${right}  app\n${wrong}  app\n`,
  };
  const { converge, plan, download, requests, url } = await withServer(context, "local", pages);
  const keys = { headers: { "X-Key": "k" }, url_username: "u", url_password: "p" };
  const summed = (sums) => download("v1/linux/app", { checksum: `sha256:${sums}`, ...keys });
  for (const name of ["gnu", "folders", "bsd", "bare"]) await converge(summed(url + name));
  expect(requests.filter((request) => request.url.endsWith("app"))).toHaveLength(1);
  expect(
    requests.every(({ headers }) => headers["x-key"] === "k" && headers.authorization === `Basic ${btoa("u:p")}`),
  ).toBe(true);
  expect(await plan(summed(`${url}stale`))).toMatchObject(failure("has no sha256 checksum"));
  expect(await plan(summed(`${url}twice`))).toMatchObject(failure("more than one"));
  const other = await serve((_, response) => response.end(right));
  expect(await plan(summed(other.url))).toMatchObject({ status: "matched" });
  expect(Object.keys(other.requests[0].headers).sort()).toEqual(["accept", "host", "user-agent"]);
});

test("a certificate is checked", async (context) => {
  const { made, apply, download } = await withServer(context, "local", {});
  const { url } = await serveTls(context, made, (_, response) => response.end("a"));
  expect(await apply(download("", { url }))).toMatchObject(failure("does not trust"));
  expect(await apply(download("", { url, ca_path: "ca" }))).toMatchObject({ status: "created" });
  expect(await apply(download("", { url: `${url}b`, validate_certs: false }))).toMatchObject({ status: "modified" });
});

test("no password or token of a URL is printed or stored", async (context) => {
  const { made, at, flags, plan, host } = await withServer(context, "local", { "hush3/app": "a" });
  for (const name of ["absent", "app"]) {
    const url = `http://u:hush1@${host}/hush3/${name}?key=hush2`;
    const block = `- !download\n  url: ${url}\n  dest: ${at("file")}\n  url_password: hush4\n`;
    for (const tasks of [block, task("download", { url, dest: at("file"), url_password: "hush4" })]) {
      await plan(tasks);
      for (const command of ["plan", "apply"]) {
        const { stdout, stderr } = await made.run([command, "site.yml", ...flags]);
        expect(stdout + stderr).toContain("download");
        expect(stdout + stderr).not.toContain("hush");
      }
    }
  }
  expect(made.read("root/.file.kombustion")).not.toContain("hush");
});

test("a download that needed a secret is private", async (context) => {
  const { mode, converge, download } = await withServer(context, "local", { app: "a" });
  await converge(download("app", { headers: { "X-Key": "{{ key }}" } }), {
    more: "vars: {key: !Call [sensitive, hush]}",
  });
  expect(mode("file")).toBe("600");
});

test("what nothing vouches for is refused with no request", async (context) => {
  const { at, plan } = await withFiles(context, "local");
  const planned = (keys) => plan(task("download", { url: "http://mirror.invalid/a", dest: at("a"), ...keys }));
  expect(await planned({})).toMatchObject(failure("plain http"));
  expect(await planned({ url: "http://127.0.0.1.invalid/a" })).toMatchObject(failure("plain http"));
  expect(await planned({ url: "file:///dev/null" })).toMatchObject(failure("not a valid http"));
  expect(await planned({ checksum: digest("") })).toMatchObject(failure("known algorithm"));
  expect(await planned({ checksum: "sha256:abc" })).toMatchObject(failure("64 hexadecimal digits"));
  expect(await planned({ checksum: `sha256:${digest("")}` })).toMatchObject({ status: "created" });
  expect(await planned({ allow_http: true })).toMatchObject({ status: "created" });
});
