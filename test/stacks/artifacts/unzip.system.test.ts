import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readlinkSync } from "node:fs";
import { beforeEach, describe, expect, test } from "vitest";
import { requireProgram } from "../../support/prerequisites.js";
import { PLAN, withBucket } from "../../support/scripted-s3.js";
import { each, link } from "./files.js";

beforeEach((context) => requireProgram(context, "unzip", "unzip"));

/** Plans the layer, and unpacks its zip into `../out` with unzip. */
async function unpacked({ made, s3, plan }, flags) {
  const { said, sent } = await plan(flags);
  made.write({ "../sent.zip": s3.at(sent.Resources.Lib) });
  const unzip = (...args) => execFileSync("unzip", args, { cwd: made.base, env: { ...made.env, LC_ALL: "C.UTF-8" } });
  unzip("-qo", "sent.zip", "-d", "out");
  return { said, names: String(unzip("-Z1", "sent.zip")).trim().split("\n").sort() };
}

describe("links", () => {
  test("those that stay inside are stored as links, and empty folders as folders", async () => {
    const bucket = await withBucket(each("lib/v1/a.so"));
    const { made } = bucket;
    const kept = { "lib/current": "v1", "lib/a.so": "current/a.so", "lib/b.so": "./a.so", self: "." };
    const rewritten = { absolute: made.path("code/lib/v1"), "lib/around": "../../code/lib/v1/a.so" };
    for (const [name, target] of Object.entries({ ...kept, ...rewritten })) link(made, { [`code/${name}`]: target });
    mkdirSync(made.path("code/tmp/empty"), { recursive: true });
    const { names, said } = await unpacked(bucket);
    const links = { ...kept, absolute: "lib/v1", "lib/around": "v1/a.so" };
    expect(names).toEqual([...Object.keys(links), "lib/v1/a.so", "tmp/empty/"].sort());
    for (const [name, target] of Object.entries(links)) expect(readlinkSync(made.path(`../out/${name}`))).toBe(target);
    expect(readdirSync(made.path("../out/tmp/empty"))).toEqual([]);
    expect(said).not.toContain("links");
  });

  test("one that leads out is followed and named, and the links in its target stay links", async () => {
    const bucket = await withBucket({
      ...each("a"),
      ...each("v1/b .env key.txt", "shared/"),
      ".kombustionignore": "/shared/key.txt",
    });
    const { made } = bucket;
    link(made, { "code/out": "../shared", "shared/now": "v1", "shared/back": "../code/a", "code/via": "out/v1/b" });
    const { names, said } = await unpacked(bucket);
    expect(names).toEqual(["a", "out/back", "out/now", "out/v1/b", "via"]);
    expect(["now", "back"].map((name) => readlinkSync(made.path(`../out/out/${name}`)))).toEqual(["v1", "../a"]);
    expect(said).toMatch(/followed.*out -> \.\.\/shared/);
    link(made, { "code/up": ".." });
    expect(await made.fail(PLAN)).toContain("code/up is a link to a folder that holds it");
  });

  test("none brings in what is left out, unless the link is named", async () => {
    const outside = each(".env private/key plain ../home/.aws/credentials", "");
    const bucket = await withBucket({
      ...each("a .git/config b.pem"),
      ...outside,
      ".kombustionignore": "*.pem\n/private\n",
    });
    const { made } = bucket;
    const links = {
      env: "../.env",
      git: ".git/config",
      pem: "b.pem",
      key: "../private/key",
      chain: "../.env.link",
      aws: `${made.home}/.aws`,
    };
    link(made, { ".env.link": "plain", "code/.env": "../plain" });
    for (const [name, target] of Object.entries(links)) link(made, { [`code/${name}`]: target });
    const { names, said } = await unpacked(bucket);
    expect(names).toEqual(["a"]);
    expect(said).toContain("as their targets are: aws, chain, env, git, key, pem.");
    made.write({ ".kombustionignore": "*.pem\n/private\n!code/env\n" });
    expect((await unpacked(bucket)).names).toEqual(["a", "env"]);
    expect(made.read("../out/env")).toBe(".env");
  });

  test("one that leads nowhere is stored, and a pipe is left out, each with a warning", async () => {
    const bucket = await withBucket(each("a"));
    const { made } = bucket;
    link(made, { "code/layer": "/opt/absent-here", "code/loop": "loop" });
    execFileSync("mkfifo", [made.path("code/pipe")]);
    const { names, said } = await unpacked(bucket);
    expect(names).toEqual(["a", "layer", "loop"]);
    expect(readlinkSync(made.path("../out/layer"))).toBe("/opt/absent-here");
    expect(said).toMatch(/lead nowhere.*: layer, loop\.[\s\S]*socket, pipe or device.*: pipe\./);
  });
});

const NAMES = "10 9 __proto__ constructor sub/__proto__/x é e\u0301 日本語.py bin/run";

test("names come through exactly, and a plain folder keeps the key that deployed templates have", async () => {
  const bucket = await withBucket(each(NAMES));
  chmodSync(bucket.made.path("code/bin/run"), 0o700);
  expect((await unpacked(bucket)).names).toEqual(NAMES.split(" ").sort());
  for (const name of NAMES.split(" ")) expect(bucket.made.read(`../out/${name}`)).toBe(name);
  expect([...bucket.s3.objects.keys()]).toEqual([
    "kombustion/684b27e2a5cf0caa5312a94596d4c4dbb9afdf8cc54b1668ad09ed42a218d880.zip",
  ]);
});
