import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { failure, sh, task, tree } from "../support/alternate-root.js";
import { eventually, isRunning, pidsIn } from "./connections/fixtures.js";
import { withFiles } from "./files.cases.js";

const NAMES = [
  "with space",
  "it's",
  '"q"',
  "-dash",
  "héllo 世界",
  "$(touch x); `y` *",
  "line\nbreak",
  "back\\slash",
  ".hidden",
];
const BINARY = Buffer.from(Array.from({ length: 70_000 }, (_, at) => (at * 7) % 256));

export const HANDLER = { more: `handlers:\n  - !echo {msg: handled, with: {subscribe: changed}}` };
export const NOTIFY = { and: { notify: "changed" } };

/** `open(context, files)` gives what `withFiles` gives. */
export function folderCases(open) {
  test("a folder of any names, bytes, links and programs arrives whole, and converges", async (context) => {
    const { made, at, mode, converge } = await open(context, {
      ...Object.fromEntries(NAMES.map((name) => [`files/site/${name}/${name}`, `${name}\n`])),
      "files/site/data.bin": BINARY,
      "files/site/large": Buffer.alloc(9 * 1024 * 1024, 1),
      "files/site/nothing": "",
      "files/site/run": "one\n",
    });
    sh(made, "cd files/site; mkdir empty; chmod +x run large; ln -s run link; ln -s ../-dash empty/up; mkdir void");
    const copy = task("copy", { src: "site", dest: at("new/deep") });
    const first = await converge(copy);
    expect(first.status).toBe("created");
    expect(first.diff).toContain(`create ${at("new/deep/site/run")} (executable)\n@@ -0,0 +1,1 @@\n+one`);
    expect(first.diff).toContain(`create ${at("new/deep/site/link")} -> run`);
    expect(tree(at("new/deep/site"))).toEqual(tree(made.path("files/site")));

    made.write({
      "files/site/run": "two\n",
      "files/site/line\nbreak/line\nbreak": "line\nBREAK\n",
      "root/new/deep/site/own": "",
    });
    sh(made, "chmod +x files/site/nothing; ln -sfn void files/site/empty/up");
    chmodSync(at("new/deep/site/run"), 0o754);
    const second = await converge(copy);
    expect(second).toMatchObject({ status: "modified", fields: ["content", "mode"] });
    expect(second.diff).toContain(`modify ${at("new/deep/site/run")}\n@@ -1,1 +1,1 @@\n-one\n+two`);
    expect(second.diff.match(/^(create|modify) /gm)).toHaveLength(4);
    expect([mode("new/deep/site/run"), mode("new/deep/site/nothing")]).toEqual(["754", "755"]);
    expect([readlinkSync(at("new/deep/site/empty/up")), made.has("root/new/deep/site/own")]).toEqual(["void", true]);
  });

  test("a final slash copies what is in the folder, and dest itself is left as it is", async (context) => {
    const { at, mode, converge } = await open(context, { "files/site/sub/a": "a" });
    chmodSync(at(""), 0o751);
    const copy = (dest, directory_mode) =>
      task("copy", { src: "site/", dest, directory_mode, attributes: { mode: "0o640" } });
    expect(await converge(copy(at(""), "0o2750"))).toMatchObject({ status: "created" });
    expect([mode(""), mode("sub"), mode("sub/a")]).toEqual(["751", "2750", "640"]);
    expect(await converge(copy(at(""), "0o710"))).toMatchObject({ fields: ["mode"] });
    await converge(copy(at("parent/new"), "0o750"));
    expect([mode("sub"), mode("parent"), mode("parent/new")]).toEqual(["710", "755", "750"]);
  });
}

export function validateCases(open) {
  test("a refused file changes nothing and notifies nobody, also in place", async (context) => {
    const { made, at, run, converge } = await open(context, { "root/a.conf": "good old\n" });
    const validate = `grep -q good %s || { echo "%s: bad"; exit 3; }`;
    for (const in_place of [false, true]) {
      const copy = (content) => task("copy", { content, dest: at("a.conf"), validate, in_place, ...NOTIFY });
      const before = tree(at(""));
      const planned = await run("plan", copy("wrong\n"), HANDLER);
      expect(planned.results[0]).toMatchObject({
        status: "modified",
        message: expect.stringContaining("validated at apply"),
      });
      const refused = await run("apply", copy("wrong\n"), HANDLER);
      expect(refused.results).toMatchObject([failure(`exit status 3, so nothing was changed.\n${at("a.conf")}: bad`)]);
      expect(tree(at(""))).toEqual(before);
      expect((await run("apply", task("stat", { path: at("a.conf") }), HANDLER)).echoed).toEqual([]);
      await converge(task("copy", { content: `good ${in_place}`, dest: at("a.conf"), validate, in_place }));
      expect([made.read("root/a.conf"), readdirSync(at("")).sort()]).toEqual([`good ${in_place}`, ["a.conf", "keep"]]);
    }
  });

  test("the validator finds the file beside its neighbours, hidden from a glob, with its final mode", async (context) => {
    const { made, at, apply } = await open(context, { "root/it's (a) $dir/old.conf": "", "templates/a.hb": "a" });
    const folder = at("it's (a) $dir");
    chmodSync(`${folder}/old.conf`, 0o604);
    const validate = `{ stat -c %%a %s; cd "$(dirname %s)"; echo *.conf {{ word }}; basename %s; } >>{{ here }}/seen`;
    const more = "vars: {word: '%s'}";
    await apply(task("template", { src: "a.hb", dest: `${folder}/old.conf`, validate }), { more });
    await apply(
      task("template", { src: "a.hb", dest: `${folder}/new.conf`, validate, attributes: { mode: "0o440" } }),
      { more },
    );
    expect(made.read("seen")).toMatch(/^604\nold.conf %s\n\.kombustion-\w+\.conf\n440\nold.conf %s\n/);
  });
}

export function interruptionCases(transport) {
  test("a validator that is stopped leaves nothing behind", async (context) => {
    const { made, at, flags, plan } = await withFiles(context, transport);
    const validate = "echo $$ >{{ here }}/pid; exec tail -f %s";
    await plan(task("copy", { content: "new", dest: at("keep"), validate }));
    const { child } = made.spawn(["apply", "site.yml", ...flags]);
    await eventually(() => expect(existsSync(made.path("pid"))).toBe(true));
    const [pid] = await pidsIn(made.path("pid"), 1);
    child.kill("SIGINT");
    await eventually(() => expect([readdirSync(at("")), isRunning(pid)]).toEqual([["keep"], false]));
    expect(readFileSync(at("keep"), "utf8")).toBe("");
  });
}
