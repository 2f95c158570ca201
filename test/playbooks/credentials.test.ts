import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { failure, sh, task } from "../support/alternate-root.js";
import { onHost, play } from "../support/playbooks.js";
import { project } from "../support/project.js";

const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
const BODY = KEY.split("\n")[1];
const files = {
  ".aws/config": "",
  "files/id_ed25519": BODY,
  "files/prod.env": BODY,
  "files/tls": KEY,
  "templates/prod.env.hb": BODY,
  "templates/app.yml": `key: |\n${KEY.replace(/^/gm, "  ")}`,
};

test.for([
  ["copy", { src: "id_ed25519" }],
  ["copy", { src: "prod.env" }],
  ["copy", { src: "tls" }],
  ["copy", { content: KEY }],
  ["copy", { content: { key: KEY } }],
  ["copy", { content: BODY, dest: ".env" }],
  ["copy", { content: BODY, dest: ".aws/credentials" }],
  ["template", { src: "prod.env.hb" }],
  ["template", { src: "app.yml" }],
])("one file with a key or a login is private (%#)", async ([tag, keys], context) => {
  const { made, run, apply } = await onHost(context, "local", { files });
  const { dest = "out" } = keys;
  const send = (more = {}) => task(tag, { dest, ...keys, ...more });
  const planned = await run("plan", send());
  expect([planned.statuses, planned.stdout.includes(BODY)]).toEqual([["created"], false]);
  await apply(send());
  expect(sh(made, `stat -c %a ${dest}; chmod 644 ${dest}`)).toBe("600");
  expect(await apply(send())).toMatchObject({ status: "matched" });
  sh(made, `echo old >${dest}`);
  expect(await apply(send())).toMatchObject(failure("anyone on the host may read"));
  expect(await apply(send({ attributes: { mode: "0o644" } }))).toMatchObject({ fields: ["content"] });
});

test("an example keeps its diff, and a key that is replaced is not shown", async (context) => {
  const { plan } = await onHost(context, "local", { files: { "templates/.env.example.hb": "A=1\n", old: KEY } });
  expect((await plan(task("template", { src: ".env.example.hb", dest: "out" }))).diff).toContain("+A=1");
  expect((await plan(task("copy", { content: "x", dest: "old" }))).diff).toMatch(/^size: /);
});

test.for([
  "user=ada&password=Hunter%212&next=1",
  '{"user": "ada", "password": "Hunter\\u00212"}',
  '{"user": "ada", "tokens": ["Hunter2"]}',
  "<login><user>ada</user><password>Hunter2</password></login>",
  "user: ada\napi_key: Hunter2\n",
  'ada\r\nContent-Disposition: form-data; name="password"\r\n\r\nHunter2\r\n--x--',
])("a plan masks the password in the text body %j", async (body, context) => {
  const { plan } = await onHost(context, "local");
  const { diff } = await plan(task("http", { url: "http://127.0.0.1:1/", method: "POST", body }));
  expect(diff).toMatch(/ada.*\*{4}/s);
  expect(diff).not.toContain("Hunter");
});

test.for([
  ["http", { url: "https://example.com/hook/Hunter2Hunter2Hunter2Hunter2" }],
  ["http", { url: "https://example.com/?token=Hunter2" }],
  ["http", { url: "https://example.com/", headers: { "X-Auth": "Hunter2" } }],
  ["http", { url: "https://example.com/", body: "user=a&password=Hunter2" }],
  ["download", { url: "https://example.com/a", dest: "a", url_username: "a", url_password: "Hunter2" }],
  ["yum_repository", { name: "a", baseurl: "https://example.com/", username: "a", password: "Hunter2" }],
  ["apt_repository", { repo: "deb https://example.com/Hunter2Hunter2Hunter2Hunter2/apt a b" }],
])("an error does not quote a secret that is written in !%s (%#)", async ([tag, keys]) => {
  const said = await project({ "site.yml": play(task(tag, { ...keys, odd: 1 })) }).fail("validate site.yml");
  expect(said).toContain("odd is not a known key");
  expect(said).not.toContain("Hunter2");
});

test("a line that only names a variable is still quoted", async () => {
  const keys = { url: "https://example.com/", url_username: "a", url_password: "{{ pw }}", odd: 1 };
  const made = project({ "site.yml": play(task("http", keys), "vars: {pw: x}") });
  expect(await made.fail("validate site.yml")).toContain("{{ pw }}");
});

test("a request hides its key, and a switch or a count in its body hides nothing", async (context) => {
  const { run } = await onHost(context, "local");
  const body = "password_required=true&max_tokens=100";
  const request = task("http", { url: "http://127.0.0.1:1/?key=hush&page=2", method: "POST", body });
  const { results } = await run(
    "plan",
    request + task("copy", { content: "debug = true\nworkers = 100\n", dest: "a" }),
  );
  expect(results[0].diff).toContain("?key=****&page=2");
  expect(results[1].diff).toContain("+debug = true\n+workers = 100");
});
