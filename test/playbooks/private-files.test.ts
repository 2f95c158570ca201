import { describe, expect, test } from "vitest";
import { failure, sh, task } from "../support/alternate-root.js";
import { play } from "../support/playbooks.js";
import { privateFileCases, withSetup } from "./private-files.cases.js";

const SECRET = { more: "vars:\n  pw: !Call [sensitive, hunter2hunter2]" };

privateFileCases("local");

test("text, Markdown and a plan file have no line of a private file, and the plan file can be applied", async (context) => {
  const { made } = await withSetup(context, "true");
  made.write({ "site.yml": play(task("copy", { src: "a", dest: "root/closed" })) });
  for (const command of ["plan site.yml", "plan", "plan --json", "plan --format markdown --out plan.json"]) {
    const { stdout, stderr } = await made.succeed(command);
    expect(stdout + stderr, command).toContain("--show-secrets");
    expect(stdout + stderr, command).not.toContain("password=");
  }
  expect(made.read("plan.json")).not.toContain("password=");
  await made.succeed("apply --yes --expect plan.json");
  expect(made.read("root/closed")).toBe("password=NEW\n");
});

test("--expect refuses another change to a private file, whether or not the plan showed it", async (context) => {
  const { made } = await withSetup(context, "true");
  made.write({ "site.yml": play(task("copy", { src: "a", dest: "root/closed" })) });
  await made.succeed("plan --out hidden.json");
  await made.succeed("plan --show-secrets --out shown.json");
  made.write({ "files/a": "password=OTHER\n" });
  expect((await made.run("apply --yes --expect hidden.json")).stderr).toContain("not planned");
  made.write({ "files/a": "password=NEW\n" });
  await made.succeed("apply --yes --expect shown.json");
});

test("a template that others may not read makes a private file", async (context) => {
  const { made, at, plan, apply, modes } = await withSetup(context, "true");
  sh(made, "cp -p files/key templates/key.hb");
  const tasks = task("template", { src: "key.hb", dest: at("new") });
  expect((await plan(tasks)).diff).not.toContain("password=");
  await apply(tasks);
  expect(modes("new")).toEqual(["600"]);
});

test("a new file made from a secret or a private file is private, unless a mode is given", async (context) => {
  const { at, run, modes } = await withSetup(context, "true");
  const tasks = [
    task("template", { src: "secret.hb", dest: at("a") }),
    task("copy", { src: "key", dest: at("b") }),
    task("acme::put", { path: at("c"), text: "{{ pw }}" }),
    task("acme::backup", { path: at("closed"), to: at("d") }),
    task("template", { src: "secret.hb", dest: at("e"), attributes: { mode: "0o644" } }),
    task("copy", { src: "a", dest: at("f") }),
    task("acme::backup", { path: at("open"), to: at("g") }),
  ];
  const { results } = await run("apply", tasks.join(""), SECRET);
  expect(modes("a b c d e f g")).toEqual(["600", "600", "600", "600", "644", "644", "644"]);
  expect(results.filter(({ message }) => message?.includes("mode 0o600"))).toHaveLength(4);
});

describe("an existing file that anyone may read", () => {
  test.for([
    ["template", { src: "secret.hb" }],
    ["template", { src: "secret.hb", in_place: true }],
    ["copy", { src: "key" }],
    ["acme::append", { text: "{{ pw }}" }],
  ])("is not given a secret by %s %j, and the plan says so", async ([module, keys], context) => {
    const { made, at, plan, apply, modes } = await withSetup(context, "true");
    const tasks = task(module, { ...keys, [keys.src ? "dest" : "path"]: at("open") });
    for (const command of [plan, apply])
      expect(await command(tasks, SECRET)).toMatchObject(failure("anyone on the host may read"));
    expect([made.read("root/open"), modes("open"), sh(made, "ls -A root | wc -l")]).toEqual([
      "password=OLD\n",
      ["644"],
      "3",
    ]);
  });

  test("is not given the lines of a private file of the host", async (context) => {
    const { made, at, apply } = await withSetup(context, "echo password=OTHER >closed");
    const tasks = task("acme::backup", { path: at("closed"), to: at("open") });
    expect(await apply(tasks)).toMatchObject(failure("anyone on the host may read"));
    expect(made.read("root/open")).toBe("password=OLD\n");
  });

  test("takes a secret once a mode is given, or when a task or a folder has made it private", async (context) => {
    const { made, at, run, modes } = await withSetup(context, "cp open a; cp open b; cp open c");
    const put = (name, keys) => task("template", { src: "secret.hb", dest: at(name), ...keys });
    const tasks = [
      put("open", { attributes: { mode: "0o644" } }),
      put("a", { attributes: { mode: "0o600" } }),
      put("folder/open"),
      put("closed"),
      task("file", { path: at("b"), attributes: { mode: "0o640" } }),
      put("b"),
      task("shell", { cmd: `chmod 600 ${at("c")}` }),
      put("c"),
    ].join("");
    for (const command of ["plan", "apply"]) expect((await run(command, tasks, SECRET)).code).toBe(0);
    const names = "open a folder/open closed b c";
    expect(modes(names)).toEqual(["644", "600", "644", "640", "640", "600"]);
    for (const name of names.split(" ")) expect(made.read(`root/${name}`)).toBe("pw=hunter2hunter2\n");
  });

  test("can have a secret taken out", async (context) => {
    const { made, at, plan, apply } = await withSetup(context, "echo hunter2hunter2 >>open");
    const tasks = task("acme::append", { path: at("open"), text: "{{ pw }}", undo: true });
    for (const command of [plan, apply]) expect((await command(tasks, SECRET)).status).toBe("executed");
    expect(made.read("root/open")).toBe("password=OLD\n");
  });

  test("is still written from a checkout in which every file is private", async (context) => {
    const { made, modes } = await withSetup(context, "true");
    made.write({ "site.yml": play(task("copy", { src: "a", dest: "root/open" })) });
    sh(made, "chmod 600 site.yml files/a");
    for (const command of ["plan", "apply"])
      expect((await made.succeed(`${command} site.yml`)).stdout).toContain("though not its source");
    expect([made.read("root/open"), modes("open")]).toEqual(["password=NEW\n", ["644"]]);
  });
});

describe("a plugin's write", () => {
  test("is refused for a file that it could not read", async (context) => {
    const { made, at, apply } = await withSetup(context, "printf '\\351' >latin");
    expect(await apply(task("acme::careless", { path: at("latin") }))).toMatchObject(failure("could not read"));
    expect([...made.bytes("root/latin")]).toEqual([0xe9]);
  });

  test("starts the task again if the file has changed, though the plugin would ignore an error", async (context) => {
    const { made, at, apply } = await withSetup(context, "true");
    made.write({ "rival.sh": "grep -q theirs root/open || echo theirs >>root/open" });
    expect(await apply(task("acme::overtaken", { path: at("open"), rival: ["sh", "rival.sh"] }))).toMatchObject({
      status: "executed",
    });
    expect(made.read("root/open")).toBe("password=OLD\ntheirs\nmine\n");
  });

  test("takes a change by its own command for no conflict", async (context) => {
    const { made, at, apply } = await withSetup(context, "true");
    await apply(task("acme::overtaken", { path: at("open"), rival: ["sh", "-c", "echo own >>root/open"] }));
    expect(made.read("root/open")).toBe("password=OLD\nmine\n");
  });
});
