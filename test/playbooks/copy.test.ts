import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, IGNORE_ERRORS, sh, task, tree } from "../support/alternate-root.js";
import { onHost, play } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { connect } from "./connections/fixtures.js";
import { folderCases, interruptionCases, validateCases } from "./copy.cases.js";
import { withFiles } from "./files.cases.js";

const open = (context, files) => withFiles(context, "local", files);
const KEY = "-----BEGIN PRIVATE KEY-----\nhush\n-----END PRIVATE KEY-----\n";

describe("a folder", () => {
  folderCases(open);

  test("litter is left out, and no mode for the whole tree opens a secret", async (context) => {
    const litter = [".git/config", "a~", ".a.swp", "#a#", ".DS_Store"];
    const secrets = { ".env": "hush", "tls.pem": KEY, closed: "hush", "vault/a": "hush", ".ssh/config": "hush" };
    const files = {
      a: "shown",
      ".env.example": "",
      ...secrets,
      ...Object.fromEntries(litter.map((name) => [name, ""])),
    };
    const { made, at, mode, converge, plan } = await open(
      context,
      Object.fromEntries(Object.entries(files).map(([name, text]) => [`files/site/${name}`, text])),
    );
    sh(made, "cd files/site; chmod 600 closed; chmod 700 vault");
    const modes = (top) =>
      ["a", ".env.example", "vault", ...Object.keys(secrets)].map((name) => mode(`${top}/${name}`)).join(" ");
    const plain = task("copy", { src: "site/", dest: at("one") });
    expect((await plan(plain, { args: ["--show-secrets"] })).diff).toContain("+hush");
    const done = await converge(plain);
    expect([done.diff.includes("+shown"), done.diff.includes("hush")]).toEqual([true, false]);
    expect(done.message).toMatch(/Kept private: .* and 4 more.*\nLeft out.* and 2 more/);
    expect(litter.filter((name) => made.has(`root/one/${name}`))).toEqual([]);
    expect(modes("one")).toBe("644 644 700 600 600 600 600 600");
    const withModes = (mode, directory_mode) =>
      task("copy", { src: "site/", dest: at("two"), directory_mode, attributes: { mode } });
    await converge(withModes("0o664", "0o775"));
    expect(modes("two")).toBe("664 664 700 600 600 600 600 600");
    await converge(withModes("0o640", "0o750"));
    expect(modes("two")).toBe("640 640 700 640 640 640 640 640");
  });

  test("a plan hides the old lines of what is private on the host", async (context) => {
    const names = ["open", "closed", "vault/a"];
    const { made, at, plan } = await open(
      context,
      Object.fromEntries(
        names.flatMap((name) => [
          [`files/site/${name}`, "new\n"],
          [`root/site/${name}`, `old ${name}\n`],
        ]),
      ),
    );
    sh(made, "cd root/site; chmod 600 closed; chmod 750 vault");
    const oldLines = async () => (await plan(task("copy", { src: "site", dest: at("") }))).diff.match(/^-old.*/gm);
    expect(await oldLines()).toEqual(["-old open"]);
    sh(made, "chmod 750 root");
    expect(await oldLines()).toBeNull();
  });

  test("what cannot be copied is refused by the plan and the apply, before any change", async (context) => {
    const { made, at, run, apply } = await open(context, {
      "files/site/a": "a",
      "files/site/sub/.env": "new",
      "root/file/sub": "",
      "root/folder/a/x": "",
      "root/open/sub/.env": "old",
    });
    sh(made, "mkdir root/link; ln -s ../folder root/link/sub");
    const cases = [
      [{ dest: at("file") }, "has a file where the copy needs a directory"],
      [{ dest: at("keep/below") }, "has a file where the copy needs a directory"],
      [{ dest: at("folder") }, "has a directory where the copy needs a file"],
      [{ dest: at("link") }, "has a symbolic link where the copy needs a directory"],
      [{ dest: at("open") }, "anyone on the host may read the file"],
      [{ dest: at("new"), attributes: { owner: "no-such-user" } }, "no-such-user"],
      [{ dest: at("new"), src: "site/{{ empty }}" }, "empty"],
      [{ dest: at("new"), src: "site/a", directory_mode: "0o755" }, "needs a folder"],
    ];
    const before = tree(at(""));
    for (const [keys, cause] of cases) {
      for (const command of ["plan", "apply"]) {
        const { results } = await run(command, task("copy", { src: "site/", ...keys }), { more: "vars: {empty: ''}" });
        expect(results).toMatchObject([failure(cause)]);
      }
    }
    for (const [make, cause] of [
      ["ln -s ../../site.yml odd", "leads out of the folder"],
      ['ln -s "$PWD/a" odd', "leads out of the folder"],
      ["mkfifo odd", "not a file, a folder or a link"],
    ]) {
      sh(made, `cd files/site; rm -f odd; ${make}`);
      const tasks = task("file", { path: at("first") }) + task("copy", { src: "site", dest: at("new") });
      expect(await apply(tasks)).toMatchObject(failure(cause));
    }
    expect(tree(at(""))).toEqual(before);
  });

  test("a link in a file's place is replaced, and a dest that is a link is followed", async (context) => {
    const { made, at, converge } = await open(context, { "files/site/a": "new" });
    sh(made, "cd root; mkdir real; ln -s real current; ln -s ../keep real/a");
    const copy = task("copy", { src: "site/", dest: at("current") });
    expect((await converge(copy)).fields).toEqual(["type", "content"]);
    expect([made.read("root/real/a"), made.read("root/keep")]).toEqual(["new", ""]);
  });

  test("a plan follows the tasks before and after it", async (context) => {
    const { at, run } = await open(context, { "files/site/sub/a": "a" });
    const tasks =
      task("directory", { path: at("new") }) +
      task("copy", { src: "site/", dest: at("new") }) +
      task("copy", { content: "", dest: at("new/sub/b") }) +
      task("file", { path: at("new/sub/a") });
    expect((await run("plan", tasks)).statuses).toEqual(["created", "created", "created", "unknown"]);
    expect((await run("apply", tasks)).statuses).toEqual(["created", "created", "created", "matched"]);
  });

  test("--expect notices a change to a private file in it", async () => {
    const made = project({
      "kombustion.yaml": "Name: Shop\nPlaybooks:\n  site: {Playbook: site.yml}\n",
      "site.yml": play(task("copy", { src: "{{ name }}", dest: "." }), "vars: {name: site}"),
      "files/site/.env": "hush",
      "site/.env": "one",
    });
    sh(made, "chmod 600 site/.env");
    await made.succeed("plan --out plan.json");
    expect(made.read("plan.json")).not.toContain("hush");
    expect((await made.write({ "files/site/.env": "else" }).run("apply --yes --expect plan.json")).code).toBe(1);
    await made.write({ "files/site/.env": "hush" }).succeed("apply --yes --expect plan.json");
    expect(made.read("site/.env")).toBe("hush");
  });

  test("a thousand files take a few requests, at first and when converged", async (context) => {
    const files = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`files/site/${at % 10}/${at}`, `${at}`]));
    const { made, apply } = await onHost(context, "local", {
      files,
      env: (made) => ({ PATH: `${made.path("bin")}:${process.env.PATH}` }),
    });
    made.write({ "bin/sh": `#!/bin/sh\nPATH=\${PATH#*:}\ntee '${made.path("sent")}' | sh\n` });
    sh(made, "chmod +x bin/sh");
    for (const status of ["created", "matched"]) {
      expect(await apply(task("copy", { src: "site", dest: "out" }))).toMatchObject({ status });
      expect(made.read("sent").match(/k_done \$\?/g).length).toBeLessThan(12);
    }
    expect(tree(made.path("out/site"))).toEqual(tree(made.path("files/site")));
  });

  test("a scratch folder goes with its task, also one that fails", async () => {
    const { use, files } = connect();
    const failing = use(async (host) => {
      await host.run(["touch", `${await host.scratch(".")}/a`]);
      expect(readdirSync(files.directory)).toHaveLength(1);
      throw new Error("failed");
    });
    await expect(failing).rejects.toThrow(/^failed$/);
    expect(readdirSync(files.directory)).toEqual([]);
  });
});

describe("content", () => {
  test("is written as it stands, and data as JSON", async (context) => {
    const { made, at, converge } = await open(context);
    const cases = [
      ["|\n    port={{ port }}\n\n    end", "port=80\n\nend\n"],
      ["|-\n    bare", "bare"],
      ['""', ""],
      ["1.10", "1.10"],
      ["True", "True"],
      ["!Call [upcase, a]", "A"],
      [
        "{on: true, n: 1, text: '{{ port }}', none: null}",
        '{\n  "on": true,\n  "n": 1,\n  "text": "80",\n  "none": null\n}\n',
      ],
      ["[false, 2]", "[\n  false,\n  2\n]\n"],
      ["'{{ map }}'", '{\n  "a": []\n}\n'],
      ["'{{ port }}'", "80"],
      ["!Var map", '{\n  "a": []\n}\n'],
    ];
    const tasks = cases.map(([content], index) => `- !copy\n  dest: ${at(index)}\n  content: ${content}\n`);
    await converge(tasks.join(""), { more: "vars: {port: 80, map: {a: []}}" });
    expect(cases.map((_, index) => made.read(`root/${index}`))).toEqual(cases.map(([, text]) => text));
  });

  test("with a secret in it makes the file private, and is never shown", async (context) => {
    const { made, at, mode, run } = await open(context, { token: "hush-hush" });
    const tasks = ["!Deferred [read_file, token]", "'a={{ pw }}'", "{a: !Var pw}", "'{{ nested }}'"]
      .map((content, index) => `- !copy\n  dest: ${at(index)}\n  content: ${content}\n`)
      .join("");
    for (const command of ["plan", "apply"]) {
      const { stdout, stderr, code } = await run(command, tasks, {
        more: "vars: {pw: !Call [sensitive, hush-hush], nested: {a: !Deferred [read_file, token]}}",
      });
      expect([code, stdout.includes("hush"), stderr]).toEqual([0, false, ""]);
    }
    expect([0, 1, 2, 3].map(mode)).toEqual(["600", "600", "600", "600"]);
    expect(JSON.parse(made.read("root/3"))).toEqual({ a: "hush-hush" });
    expect([0, 1].map((name) => made.read(`root/${name}`))).toEqual(["hush-hush", "a=hush-hush"]);
  });

  test("or src is needed, and not both, before any task runs", async (context) => {
    const { made, at, apply } = await open(context, { "files/a": "" });
    for (const [keys, cause] of [
      [{}, "needs src or content"],
      [{ content: null }, "needs src or content"],
      [{ src: "a", content: "{{ here }}" }, "both src and content"],
    ])
      expect(await apply(task("file", { path: at("first") }) + task("copy", { dest: at("a"), ...keys }))).toMatchObject(
        failure(cause),
      );
    expect(made.has("root/first")).toBe(false);
  });
});

describe("validate", () => {
  validateCases(open);
  interruptionCases("local");

  test("needs a %s of its own, and keeps values as text", async (context) => {
    const { made, at, run } = await open(context);
    const more = "vars: {mark: '%s', odd: 'a; touch ran'}";
    for (const validate of ["true", "true {{ mark }}"]) {
      const refused = await run("apply", task("copy", { content: "a", dest: at("a"), validate }), { more });
      expect([refused.results, refused.stdout + refused.stderr]).toEqual([[], expect.stringContaining("has no %s")]);
    }
    for (const [validate, cause] of [
      ["true # %s", "has no %s"],
      ["true %s {{ odd }}", "has shell syntax"],
    ])
      expect(
        (await run("plan", task("copy", { content: "a", dest: at("a"), validate }), { more })).results,
      ).toMatchObject([failure(cause)]);
    const missing = await run("apply", task("copy", { content: "a", dest: at("a"), validate: "no-such-program %s" }));
    expect([missing.results, made.has("root/a")]).toMatchObject([[failure("not on the host")], false]);
  });

  test("its output is withheld where it could quote a secret or a private file", async (context) => {
    const { made, at, run } = await open(context, { "files/closed": "hush", "files/open": "hush", "root/old": "" });
    sh(made, "chmod 600 files/closed root/old");
    const tasks = [
      { src: "closed" },
      { src: "open", attributes: { mode: "0o440" } },
      { src: "open", dest: at("old") },
      { content: "{{ pw }}" },
    ].map((keys) =>
      task("copy", { dest: at("new"), validate: "grep -Hn . %s | tr -d -; false", ...keys, ...IGNORE_ERRORS }),
    );
    const more = "vars: {pw: !Call [sensitive, hush-a]}";
    const { results, stdout } = await run("apply", tasks.join(""), { more });
    expect(results).toMatchObject(tasks.map(() => failure("validate refused")));
    expect(stdout).not.toContain("hush");
    const shown = await run("apply", tasks.join(""), { more, args: ["--show-secrets"] });
    expect(shown.results.map(({ message }) => message.includes("hush"))).toEqual([true, true, true, false]);
  });

  test("every file of a folder must pass before any is written", async (context) => {
    const { made, at, apply, converge } = await open(context, { "files/site/a": "good", "files/site/z/b": "bad" });
    const copy = task("copy", { src: "site", dest: at(""), validate: "grep good %s" });
    expect(await apply(copy)).toMatchObject(failure(at("site/z/b")));
    expect(readdirSync(at(""))).toEqual(["keep"]);
    made.write({ "files/site/z/b": "good" });
    expect(await converge(copy)).toMatchObject({ status: "created" });
  });
});
