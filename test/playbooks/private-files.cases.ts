import { describe, expect, test } from "vitest";
import { sh, task } from "../support/alternate-root.js";
import { functionPlugin } from "../support/functions.js";
import { onHost, play } from "../support/playbooks.js";

const PLUGIN = functionPlugin(`
modules: {
  put: {
    properties: "Struct[{path => String, Optional[text] => Sensitive[String], Optional[closed] => Boolean}]",
    *query({ path }) { return (yield* ask.stat(path)) ? { need: "nothing" } : { need: "create", diff: { path, before: "", after: "password=NEW" } }; },
    *create({ path, text = "password=NEW", closed }) { yield* ask.write(path, text.unwrap?.() ?? text, closed ? { mode: 0o600 } : {}); },
  },
  append: {
    properties: "Struct[{path => String, text => Sensitive[String], Optional[undo] => Boolean}]",
    *query({ path, text, undo }) {
      const [before, line] = [yield* ask.read(path), text.unwrap() + "\\n"];
      return { need: "execute", diff: { path, before, after: undo ? before.replace(line, "") : before + line } };
    },
    *execute(task) { yield* ask.write(task.path, (yield* this.query(task)).diff.after); },
  },
  reads: { *query({ path }) { return { need: "execute", diff: "was " + (yield* ask.read(path)) }; }, execute() {} },
  cats: { *query({ path }) { return { need: "execute", diff: "was " + (yield* ask.run(["cat", path])).out }; }, execute() {} },
  backup: { query: () => ({ need: "execute" }), *execute({ path, to }) { yield* ask.write(to, yield* ask.read(path)); } },
  careless: {
    query: () => ({ need: "execute" }),
    *execute({ path }) { let text = ""; try { text = yield* ask.read(path); } catch {} yield* ask.write(path, text + "more"); },
  },
  overtaken: {
    *query({ path }) { return (yield* ask.read(path)).includes("mine") ? { need: "nothing" } : { need: "execute" }; },
    *execute({ path, rival }) {
      const text = yield* ask.read(path);
      yield* ask.run(rival);
      try { yield* ask.write(path, text + "mine\\n"); } catch {}
    },
  },
}`);

export async function withSetup(context, setup, transport = "local") {
  const files = {
    "acme.ts": PLUGIN,
    "kombustion.yaml":
      "Name: Shop\nPlugins:\n  acme: {Name: ./acme.ts, Allow: [commands]}\nPlaybooks:\n  site: {Playbook: site.yml}\n",
    "files/a": "password=NEW\n",
    "files/key": "password=NEW\n",
    "templates/secret.hb": "pw={{ pw }}\n",
    "root/open": "password=OLD\n",
    "root/closed": "password=OLD\n",
    "root/folder/open": "password=OLD\n",
    "site.yml": play(task("echo", { msg: "a" })),
  };
  const host = await onHost(context, transport, { files });
  sh(host.made, `chmod 600 files/key; cd root; chmod 640 closed; chmod 750 folder; ${setup}`);
  await host.made.succeed("lock");
  const at = (name) => host.made.path(`root/${name}`);
  return { ...host, at, modes: (names) => sh(host.made, `cd root; stat -c %a ${names}`).split("\n") };
}

export function privateFileCases(transport) {
  describe(`over ${transport}`, () => {
    test("a plan shows no line of a private file, in any module, unless it is asked to", async (context) => {
      const { at, run } = await withSetup(
        context,
        "cp -p closed linked; cp -p closed other; ln -s linked link",
        transport,
      );
      const copy = (name, keys) => task("copy", { src: "a", dest: at(name), ...keys });
      const tasks = [
        task("acme::reads", { path: at("link") }),
        task("acme::cats", { path: at("other") }),
        task("acme::put", { path: at("put"), closed: true }),
        copy("closed", { attributes: { mode: "0o644" } }),
        copy("open", { attributes: { mode: "0o600" } }),
        copy("new", { attributes: { mode: "0o640" } }),
        copy("folder/open"),
        copy("from-key", { src: "key" }),
        task("directory", { path: at("later"), attributes: { mode: "0o700" } }),
        copy("later/new"),
      ].join("");
      const hidden = await run("plan", tasks);
      expect([hidden.code, hidden.stdout + hidden.stderr]).toEqual([0, expect.not.stringContaining("password=")]);
      const { results } = await run("plan", tasks, { args: ["--show-secrets"] });
      expect(results.filter(({ diff }) => diff?.includes("password="))).toHaveLength(9);
    });

    test("a file that anyone may read keeps its diff", async (context) => {
      const { at, run } = await withSetup(context, "cp open other; cp open third", transport);
      const tasks = [
        task("copy", { src: "a", dest: at("open") }),
        task("copy", { src: "a", dest: at("new") }),
        task("acme::reads", { path: at("other") }),
        task("acme::cats", { path: at("third") }),
        task("acme::put", { path: at("put") }),
      ];
      const shown = { diff: expect.stringContaining("password=") };
      expect((await run("plan", tasks.join(""))).results).toMatchObject(tasks.map(() => shown));
    });
  });
}
