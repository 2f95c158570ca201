import { describe, expect, test } from "vitest";
import { binFirst, echo, task, wrap } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";
import { commandCases } from "./commands.cases.js";

const HOSTILE = ["a;b", "a|b", "a&b", "$(id)", "`id`", "a'b", 'a"b', "a\nb", "a>b", "*", "a #b", "a\\b", "(a)"];

commandCases("local");

describe("a value in a command", () => {
  test.for(HOSTILE)("is refused if it is %j", async (value, context) => {
    const { apply } = await onHost(context, "local");
    const refused = await apply(task("shell", { cmd: "echo {{ v }} | cat" }), {
      more: `vars: {v: ${JSON.stringify(value)}}`,
    });
    expect(refused.errors).toMatchObject([{ code: "unsafe-command", line: 5 }]);
  });

  test("is one argument through shell_escape, and shell text with unsafe", async (context) => {
    const { made, run } = await onHost(context, "local");
    const tasks = [
      task("shell", {
        cmd: "printf '[%s]' {{ shell_escape item }} >>out; test -n \"$HOME\"",
        with: { items: [...HOSTILE, ""] },
      }),
      task("shell", { cmd: "printf '<%s>' {{ words }} >>out", unsafe: true }),
      task("shell", { cmd: "{{ script }}", unsafe: true }),
    ];
    const { code } = await run("apply", tasks.join(""), {
      more: "vars: {words: a b=c, script: 'printf x | cat >>out'}",
    });
    expect([code, made.read("out")]).toEqual([0, `${HOSTILE.map((value) => `[${value}]`).join("")}[]<a><b=c>x`]);
  });
});

test("a saved result has all that a script printed, though it opens its streams anew", async (context) => {
  const files = { "say.sh": "echo one; echo two >/dev/stderr; echo three >/dev/stdout" };
  const { run } = await onHost(context, "local", { files });
  const tasks = task("shell", { cmd: "sh say.sh", save: "r" }) + task("echo", { msg: "{{ r.out }}" });
  expect((await run("apply", tasks)).echoed).toEqual(["one\ntwo\nthree"]);
});

test("failed_when replaces the exit status, and a false changed_when notifies nobody", async (context) => {
  const { run } = await onHost(context, "local");
  const tasks = [
    task("shell", { cmd: "exit 1", failed_when: "(gt rc {{ limit }})", changed_when: "false", and: { notify: "h" } }),
    task("shell", { cmd: "echo bad", failed_when: "(contains out 'bad')", and: { ignore_errors: true } }),
  ];
  const { results } = await run("apply", tasks.join(""), {
    more: "vars: {limit: 1}\nhandlers: [!fail {with: {subscribe: h}}]",
  });
  expect(results).toMatchObject([
    { status: "passive" },
    { status: "failed", message: expect.stringContaining("failed_when holds") },
  ]);
});

test("a plan runs no command, and what needs its result is known at apply", async (context) => {
  const { made, run } = await onHost(context, "local", { files: { "modules/m": "#!/bin/sh\ntouch ran; echo {}" } });
  const tasks = [
    task("shell", { cmd: "touch ran", save: "r" }),
    task("external", { use: "m", params: {} }),
    echo("{{ r.out }}"),
    task("file", { path: "x", with: { condition: "(eq r.rc 0)" } }),
    task("debug", { vars: ["r"] }),
  ];
  const { code, statuses, results } = await run("plan", tasks.join(""));
  expect([code, statuses]).toEqual([0, ["executed", "executed", "unknown", "unknown", "passive"]]);
  expect([made.has("ran"), results.at(-1).message]).toEqual([false, 'r: "(known at apply)"']);
});

test("an external module fails by its exit status whatever failed_when says, or by printing no map", async (context) => {
  const files = {
    "modules/exits": "#!/bin/sh\necho why >&2; exit 4",
    "modules/chats": "#!/bin/sh\necho hello",
    "modules/yaml": "#!/bin/sh\necho 'v: 1.0'",
  };
  const { run } = await onHost(context, "local", { files });
  const tasks = ["exits", "chats", "yaml"].map((use) =>
    task("external", { use, params: {}, save: "r", failed_when: "false", and: { ignore_errors: true } }),
  );
  const { results } = await run("apply", tasks.join("") + echo("{{ r.v }}"));
  expect(results.map(({ message }) => message)).toEqual([
    expect.stringMatching(/exited with 4.\nwhy/),
    expect.stringContaining("did not print a JSON"),
    undefined,
    "1.0",
  ]);
});

test.for([
  ["ID=debian", "Debian"],
  ['ID=ubuntu\nID_LIKE="debian"', "Debian"],
  ['ID="rocky"\nID_LIKE="rhel centos fedora"', "EL"],
  ["ID=arch", "Arch"],
  ["ID=alpine", "Unknown"],
])("the flavour of %j is %s", async ([release, flavour], context) => {
  const { made, run } = await onHost(context, "local", { env: binFirst, files: { release } });
  wrap(made, { cat: '[ "$1" = /etc/os-release ] && set -- "$project/release"; exec "$real" "$@"' });
  expect((await run("plan", `- !facts\n${echo("{{ jet_os_flavor }}")}`)).echoed).toEqual([flavour]);
});

test("assert names the test that failed, and fail has a default", async (context) => {
  const { run } = await onHost(context, "local");
  const tasks = [
    "true: (eq n 1), false: (eq n 2), all_true: [n, true], all_false: [false], some_true: [false, n]",
    "true: (eq n 2), msg: 'n is {{ n }}'",
    "false: n",
    "all_true: [n, (eq n 3)]",
    "all_false: [n]",
    "some_true: [false]",
  ].map((keys) => `- !assert {${keys}, and: {ignore_errors: True}}\n`);
  const { results, code } = await run("plan", `${tasks.join("")}- !fail\n`, { more: "vars: {n: 1}" });
  expect(results.map(({ message }) => message?.trim())).toEqual([
    undefined,
    "assert: n is 1 (the condition under true does not hold).",
    "assert: the condition under false holds.",
    "assert: condition 2 of all_true does not hold.",
    "assert: condition 1 of all_false holds.",
    "assert: no condition of some_true holds.",
    "fail: fail invoked.",
  ]);
  expect(code).toBe(1);
});
