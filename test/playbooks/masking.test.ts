import { expect, test } from "vitest";
import { withoutAddressPasswords } from "../../src/diagnostics/address-passwords.js";
import { task } from "../support/alternate-root.js";
import { localHosts, onHost, play } from "../support/playbooks.js";
import { project } from "../support/project.js";

test.each([
  ["postgres://ann:pw@db:5432/shop", "postgres://ann:****@db:5432/shop"],
  ["redis://:pw@cache", "redis://:****@cache"],
  ["https://ann:p@ss@host/a@v1", "https://ann:****@host/a@v1"],
  ["https://ann:a/b+c=@host/x", "https://ann:****@host/x"],
  ["a://u:1@h,b://u:2@h", "a://u:****@h,b://u:****@h"],
  ['{"url":"a://u:pw@h","mail":"ann@example.com"}', '{"url":"a://u:****@h","mail":"ann@example.com"}'],
  ["https://ghp_0123456789abcdefghij@host/r.git", "https://****@host/r.git"],
  ["jdbc:mysql://h/db?user=ann&password=pw&ssl=1", "jdbc:mysql://h/db?user=ann&password=****&ssl=1"],
  ["jdbc:sqlserver://h:1433;user=a;password=pw", "jdbc:sqlserver://h:1433;user=a;password=****"],
  ["jdbc:oracle:thin:scott/pw@h:1521", "jdbc:oracle:thin:scott/****@h:1521"],
  ["Server=db;User Id=a;Password={p;w};", "Server=db;User Id=a;Password=****;"],
  ["host=db user=a password='p w' sslmode=require", "host=db user=a password=**** sslmode=require"],
  ["https://ghp_abcdef123456@host/x", "https://****@host/x"],
  ["psql postgres://u:a\\ b@h/db", "psql postgres://u:****@h/db"],
  ["ann:pw@http://host/site.git", "ann:****@http://host/site.git"],
  ["dsn=ann:pw@tcp(db:3306)/shop", "dsn=ann:****@tcp(db:3306)/shop"],
])("the password of %s is hidden", (text, shown) => {
  expect(withoutAddressPasswords(text)).toBe(shown);
});

test.each([
  "https://host:8080/a@b",
  "ssh://git@host:22/r.git",
  "git@host:shop/site.git",
  "nginx:1.27@sha256:abc",
  "https://ann:$PASSWORD@host",
  '{"url":"http://host:80","mail":"ann@example.com"}',
])("%s has none", (text) => {
  expect(withoutAddressPasswords(text)).toBe(text);
});

test("a password in an address is in no output of a playbook", async () => {
  const url = "postgres://ann:example-pass@db/shop";
  const tasks = [
    task("echo", { name: `Reach ${url}`, msg: "{{ item }}", with: { items: ["{{ url }}"] } }),
    task("debug", {}),
    task("template", { src: "t.hb", dest: "out" }),
    task("shell", { cmd: "echo {{ url }}; false", save: "r" }),
  ];
  const made = project({
    ...localHosts({ web: ["a"] }, { a: { url } }),
    "templates/t.hb": "url={{ url }}\n",
    "site.yml": play(tasks.join("")),
  });
  const runs = [
    "plan site.yml --out plan.json",
    "plan site.yml --json",
    "apply site.yml --verbose",
    "apply site.yml --json",
  ];
  for (const args of [...runs, "jet show-inventory --show-hosts a"]) {
    const { stdout, stderr } = await made.run(`${args} -i inventory`);
    expect(stdout + stderr).toContain("postgres://ann:****@db/shop");
    expect(stdout + stderr).not.toContain("example-pass");
  }
  expect(made.read("plan.json")).not.toContain("example-pass");
  expect(made.read("out")).toBe(`url=${url}\n`);
});

test("a short value of the environment is masked, unless it is a mere switch", async (context) => {
  const env = () => ({ PIN: "48213", SHORT_PIN: "77", STAGE: "qa7", DEBUG: "1" });
  const files = { "templates/t.hb": "{{ ENV_PIN }} {{ ENV_SHORT_PIN }} {{ ENV_STAGE }} {{ ENV_DEBUG }}" };
  const { run } = await onHost(context, "local", { files, env });
  const tasks = [
    task("template", { src: "t.hb", dest: "out" }),
    task("shell", { cmd: "cat out", save: "r" }),
    task("echo", { msg: "{{ r.out }}" }),
  ];
  expect((await run("apply", tasks.join(""))).echoed).toEqual(["**** **** **** 1"]);
});

test("masking alters no path, field or key that happens to spell a secret", async (context) => {
  const files = { "files/a": "new\n", "templates/t.hb": "{{ pw }}", "content/app.conf": "old\n" };
  const { run } = await onHost(context, "local", { files });
  const tasks = [
    task("template", { src: "t.hb", dest: "out" }),
    task("copy", { src: "a", dest: "content/app.conf" }),
    task("debug", { vars: ["site"] }),
  ];
  const more = "vars: {pw: !Call [sensitive, content], site: {content: content}}";
  const [, copied, shown] = (await run("plan", tasks.join(""), { more })).results;
  expect(copied).toMatchObject({ fields: ["content"], diff: expect.stringContaining("--- content/app.conf") });
  expect(shown.message).toMatch(/^site:\n {2}content: "?\*{4}"?$/);
});
