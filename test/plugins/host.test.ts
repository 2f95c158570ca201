import { execFileSync } from "node:child_process";
import { readdirSync, readlinkSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failure, IGNORE_ERRORS, sh, task, tree, wrap } from "../support/alternate-root.js";
import { ALL_WRITES, applyTogether, cron, items, withPlugin } from "./host.fixtures.js";

describe("line_in_file", () => {
  const EDITS = {
    "the last match": ["a=1\nb\na=2\n", { regexp: "^a=", line: "a=$&" }, "a=1\nb\na=$&\n"],
    "the first match": ["a=1\na=2\n", { regexp: "^a=", line: "a=3", first_match: true }, "a=3\na=2\n"],
    "a line that does not match": ["on\nx\non\n", { regexp: "^on$", line: "off" }, "off\nx\noff\n"],
    "already there": ["b\na", { line: "a", insert_before: "b" }, "b\na"],
    after: ["[a]\n[b]\n", { line: "x", insert_after: "^\\[a" }, "[a]\nx\n[b]\n"],
    before: ["a\nb\nb\n", { line: "x", insert_before: "b" }, "a\nb\nx\nb\n"],
    "no anchor": ["a\n", { line: "x", insert_before: "z" }, "a\nx\n"],
    "at the end": ["EOF\na\n", { line: "x", insert_after: "EOF" }, "EOF\na\nx\n"],
    "byte order mark": ["\uFEFFa\n", { line: "é", insert_before: "BOF" }, "\uFEFFé\na\n"],
    "CRLF, replaced": ["a=1\r\nb\n", { regexp: "^a=1$", line: "a=2" }, "a=2\r\nb\n"],
    "CRLF, added": ["a\r\nb", { line: "c" }, "a\r\nb\r\nc\r\n"],
    "no final newline": ["a\nb=1", { regexp: "^b=", line: "b=2" }, "a\nb=2"],
    "a number": ["", { line: 5 }, "5\n"],
    empty: ["", { line: "a" }, "a\n"],
    groups: ["  k: 1\n", { regexp: "^( *)(?<key>k):", line: "\\1\\g<key>: 2", backrefs: true }, "  k: 2\n"],
    "groups, no match": ["a\n", { regexp: "(z)", line: "\\1", backrefs: true }, "a\n"],
    "removed by expression": ["a1\nb\na2", { regexp: "^a", remove: true }, "b\n"],
    "removed by text": ["a.\nab\n", { line: "a.", remove: true }, "ab\n"],
  };

  test("makes each kind of edit once", async (context) => {
    const each = (pick) => Object.fromEntries(Object.entries(EDITS).map(([name, edit]) => [name, pick(edit, name)]));
    const { read, line, apply } = await withPlugin(
      context,
      "local",
      each(([before]) => before),
    );
    const tasks = Object.values(each(([, keys], name) => line(name, keys))).join("");
    for (const run of ["first", "second"]) {
      await apply(tasks);
      expect(
        each((_, name) => read(name)),
        run,
      ).toEqual(each(([, , after]) => after));
    }
  });

  test("edits through a link, and plans a file that an earlier task may make", async (context) => {
    const { made, at, read, line, plan, results } = await withPlugin(context, "local", { real: "a\n" });
    sh(made, "ln -s real root/link");
    const later = line("later", { line: "a" });
    expect(await plan(later)).toMatchObject({ status: "modified" });
    expect(
      await results("apply", line("link", { line: "b" }), line("later", { line: "a", remove: true }), later),
    ).toMatchObject([{ status: "modified" }, { status: "matched" }, failure("create: true")]);
    expect([readlinkSync(at("link")), read("real")]).toEqual(["real", "a\nb\n"]);
  });

  test("writes a secret, and shows neither it nor the one it replaces", async (context) => {
    const { read, line, run } = await withPlugin(context, "local", { settings: "password=old-s3cret\n" });
    const more = "vars:\n  password: !Call [sensitive, new-s3cret]";
    const keys = { regexp: "^password=", line: "password={{ password }}" };
    const tasks = line("settings", { ...keys, mode: "0o600" });
    const runs = [];
    for (const command of ["plan", "apply", "apply"]) runs.push(await run(command, tasks, { more }));
    expect(runs.flatMap(({ statuses }) => statuses)).toEqual(["modified", "modified", "matched"]);
    expect(read("settings")).toBe("password=new-s3cret\n");
    expect(runs.map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain("s3cret");
  });

  test("puts a secret into a file that anyone may read only if a mode is given", async (context) => {
    const { made, read, line, run } = await withPlugin(context, "local", { settings: "a=1\n" });
    const more = "vars:\n  password: !Call [sensitive, new-s3cret]";
    const keys = { line: "password={{ password }}" };
    for (const command of ["plan", "apply"]) {
      const { results } = await run(command, line("settings", keys), { more });
      expect(results).toMatchObject([failure("anyone on the host may read")]);
    }
    expect(read("settings")).toBe("a=1\n");
    await run("apply", line("settings", { ...keys, mode: "0o644" }), { more });
    expect([read("settings"), sh(made, "stat -c %a root/settings")]).toEqual(["a=1\npassword=new-s3cret\n", "644"]);
  });

  test("keeps the line of a file that it would make private out of the plan", async (context) => {
    const { results } = await withPlugin(context, "local");
    const tasks = ["0o600", "0640", "'0o600'", "0o644"].map(
      (mode) => `- !kombustion::host::line_in_file {path: new, line: hunter2, create: true, mode: ${mode}}\n`,
    );
    const shown = (await results("plan", ...tasks)).map(({ diff }) => diff.includes("hunter2"));
    expect(shown).toEqual([false, false, false, true]);
  });

  test("changes every name of a hard link, and closes a file to its mode before a secret goes in", async (context) => {
    const { made, at, read, line, apply } = await withPlugin(context, "local", { one: "a=1\n" });
    sh(made, "ln root/one root/two");
    await apply(line("one", { regexp: "^a=", line: "a=2" }));
    expect(read("two")).toBe("a=2\n");
    const more = "vars:\n  password: !Call [sensitive, new-s3cret]";
    await apply(line("one", { line: "{{ password }}", mode: "0o660" }), { more });
    expect(statSync(at("two")).mode & 0o777).toBe(0o640);
  });

  test("refuses what would damage a file or never settle", async (context) => {
    const { line, results } = await withPlugin(context, "local", { latin: Uint8Array.of(0xe9, 10), text: "a\n" });
    expect(
      await results(
        "plan",
        line("latin", { line: "a", ...IGNORE_ERRORS }),
        line("text", { line: "a\nb", ...IGNORE_ERRORS }),
        line("text", { regexp: "(.+)", line: "\\1!", backrefs: true, ...IGNORE_ERRORS }),
        line("text", { regexp: "[[:space:]]", remove: true }),
      ),
    ).toMatchObject(["not UTF-8", "line break", "every run", "POSIX class"].map(failure));
  });
});

describe("a pattern", () => {
  test("that cannot match as it was meant is refused, and the file is left alone", async (context) => {
    const { read, line, results } = await withPlugin(context, "local", { text: "port=1\n" });
    const patterns = {
      "\\Aport": "write ^",
      "1\\Z": "write $",
      "1\\z": "write $",
      "port\\h*=": "write [ \\t]",
      "[\\h]": "write [ \\t]",
      "\\<port\\>": "start of a word",
      "\\p{L}": "plain p",
      "\\x{70}": "plain x",
      "(?i)PORT": "flag",
      "(?P<key>port)": "(?<name>",
      "^port=1\n": "line break",
      "^port=1\\n": "line break",
      "\bport": "single quotes",
      "t{,2}": "{0,N}",
      "[]p]ort": "starts with ]",
      "^$port": "dollar sign",
      "^\\(port\\|host\\)=": "as grep would",
      "=[0-9]\\+": "as grep would",
    };
    const tasks = Object.keys(patterns).map((regexp) => line("text", { regexp, line: "port=2", ...IGNORE_ERRORS }));
    const unused = line("text", { line: "port=1", insert_after: "\\Aport" });
    expect(await results("apply", ...tasks, unused)).toMatchObject(
      [...Object.values(patterns), "insert_after has"].map(failure),
    );
    expect(read("text")).toBe("port=1\n");
  });

  test("of ordinary JavaScript is let through", async (context) => {
    const text = "a (ALL) $x ^ c:\\Apps\n";
    const { line, results } = await withPlugin(context, "local", { text });
    const patterns = [
      "\\(ALL\\)",
      "\\$x",
      "[$^]",
      "\\bALL\\b",
      "c:\\\\Apps",
      "s\\r?$",
      "[^\\n]+",
      "s(\\n|$)",
      "(?:^|\\s)a",
      "(?<l>L)\\k<l>",
    ];
    const tasks = patterns.map((regexp) => line("text", { regexp, line: text.trim(), backrefs: true }));
    expect(await results("plan", ...tasks)).toMatchObject(patterns.map(() => ({ status: "matched" })));
  });
});

describe("two applies at once", () => {
  test("lose no line of a file", async (context) => {
    const { made, at, read, line } = await withPlugin(context, "local");
    await applyTogether(made, (name) => line("shared", { line: `${name}{{ item }}`, create: true, with: { items } }));
    expect(read("shared").trim().split("\n").sort()).toEqual(ALL_WRITES);
    expect(readdirSync(at(""))).toEqual(["keep", "shared"]);
  });
});

describe("symlink", () => {
  test("refuses a ~, which would make a broken link", async (context) => {
    const { link, results } = await withPlugin(context, "local");
    expect(await results("plan", link("link", { target: "~/app" }))).toMatchObject([failure("not expanded")]);
  });

  test("replaces a file only by force, and a directory never", async (context) => {
    const { at, link, results } = await withPlugin(context, "local", { file: "", "folder/file": "" });
    expect(
      await results(
        "apply",
        link("file", { target: "keep", ...IGNORE_ERRORS }),
        link("file", { remove: true, ...IGNORE_ERRORS }),
        link("folder", { target: "keep", force: true, ...IGNORE_ERRORS }),
        link("file", { target: "keep", force: true }),
      ),
    ).toMatchObject([...["force: true", "not a link", "is a directory"].map(failure), { status: "modified" }]);
    expect(readlinkSync(at("file"))).toBe("keep");
  });
});

describe("cron", () => {
  test("refuses a job that would never run", async (context) => {
    const { at, results } = await withPlugin(context, "local");
    const cases = [
      [{ month: "jum" }, "no month jum"],
      [{ weekday: "mon-fry" }, "no weekday fry"],
      [{ weekday: "fri-mon" }, "backwards"],
      [{ day: 30, month: "feb" }, "never comes"],
      [{ day: 31, month: "4,6" }, "never comes"],
      [{ minute: "*/90" }, "step of 90"],
      [{ job: "x".repeat(999) }, "998"],
    ];
    const inFile = (keys) => cron({ cron_file: at("jobs"), job: "true", ...IGNORE_ERRORS, ...keys });
    expect(
      await results("plan", ...cases.map(([keys]) => inFile(keys)), inFile({ day: 29, month: "FEB", minute: "*/60" })),
    ).toMatchObject([...cases.map(([, cause]) => failure(cause)), { status: "created" }]);
  });

  test("does not take a missing crontab program for an empty table", async (context) => {
    const { made, plan, apply } = await withPlugin(context, "local");
    wrap(made, { crontab: "exit 127" });
    expect(await plan(cron({ job: "true" }))).toMatchObject({ diff: expect.stringContaining("not installed") });
    expect(await apply(cron({ remove: true }))).toMatchObject(failure("not installed"));
  });

  test("a system file names the user, has variables on top, and gives the shell each job whole", async (context) => {
    const { at, read, converge } = await withPlugin(context, "local");
    const jobs = ["printf '%s|' 100% a", "echo 'one\n* * * * * two'\necho \"it's\"", "printf %s 'a\\%b\\\\c' d\\\\"];
    const inFile = (keys) => cron({ cron_file: at("jobs"), ...keys });
    const entries = jobs.map((job, index) => inFile({ entry: `job ${index}`, hour: 3, job }));
    await converge(entries.join("") + inFile({ entry: "MAILTO", value: "" }) + inFile({ entry: "A", value: "5%" }));
    const lines = read("jobs").match(/^[^#\n].*/gm);
    expect(lines.slice(0, 2)).toEqual(["A=5%", 'MAILTO=""']);
    const commands = lines.slice(2).map((line) => /^\* 3 \* \* \* root (.*)/.exec(line)[1]);
    expect(commands.join("\n")).not.toMatch(/(?<!\\)%|\\\\/);
    const output = (script) => execFileSync("sh", ["-c", script], { encoding: "utf8" });
    expect(commands.map((command) => output(command.replaceAll("\\%", "%")))).toEqual(jobs.map(output));
  });

  test("refuses a bad schedule, and does not take an unreadable crontab for an empty one", async (context) => {
    const { made, at, results } = await withPlugin(context, "local");
    const inFile = (keys) => cron({ cron_file: at("jobs"), job: "true", ...IGNORE_ERRORS, ...keys });
    wrap(made, { crontab: "echo 'crontabs/root: fopen: Permission denied' >&2; exit 1" });
    expect(
      await results("plan", inFile({ hour: 24 }), inFile({ hour: 1, special_time: "daily" }), cron({ job: "true" })),
    ).toMatchObject(["hour must be from 0 to 23", "cannot both", "Permission denied"].map(failure));
  });
});

test("a plan does not vouch for a line in a file that an earlier task changes, nor the reverse", async (context) => {
  const { made, at, line, results } = await withPlugin(context, "local", { f: "hi\nx=1\n", g: "hi\n" });
  made.write({ "files/hi": "hi\n" });
  const copy = (name) => task("copy", { src: "hi", dest: at(name) });
  const planned = await results("plan", copy("f"), line("f", { line: "x=1" }), line("g", { line: "x=1" }), copy("g"));
  expect(planned.map(({ status }) => status)).toEqual(["modified", "unknown", "modified", "unknown"]);
});

test("a slip in a pattern, a target or a cron file changes nothing", async (context) => {
  const { at, line, link, run } = await withPlugin(context, "local", { f: "10 a\n20 b\n" });
  const before = tree(at(""));
  const slips = [
    [line("f", { regexp: "^{{ v }}", remove: true }), "matches every line"],
    [line("f", { regexp: "^{{ v }}", line: "c" }), "matches every line"],
    [line("f", { regexp: "/^10/", line: "c" }), "slashes around it"],
    [line("f", { regexp: "^(10)", line: "$1 z", backrefs: true }), "write \\1"],
    [link("current", { target: "releases/{{ v }}" }), "is empty"],
    [cron({ job: "true", cron_file: at("{{ v }}/jobs") }), "is empty"],
    [cron({ job: "backup {{ bad }}", cron_file: at("jobs") }), "shell syntax"],
  ];
  const more = "vars: {v: '', bad: 'x; touch PWN'}";
  for (const [tasks, cause] of slips)
    expect((await run("apply", tasks, { more })).results).toMatchObject([{ message: expect.stringContaining(cause) }]);
  expect(tree(at(""))).toEqual(before);
  const [planned] = (await run("plan", cron({ job: "true", cron_file: "/etc/cron.d/backup.cron" }))).results;
  expect(planned.message).toContain("cron ignores");
});
