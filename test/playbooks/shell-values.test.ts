import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { KombustionError } from "../../src/diagnostics/diagnostic.js";
import { guardShell } from "../../src/playbooks/guards/shell.js";
import { task } from "../support/alternate-root.js";
import { functionPlugin } from "../support/functions.js";
import { onHost } from "../support/playbooks.js";
import { shellValueCases } from "./shell-values.cases.js";

const place = () => ({});
const escaped = (text) => (text === "" ? "''" : text.replace(/[^\w./-]/g, "\\$&"));

/** What `sh` prints for `script` with the value at each `@`, or at `%E` through shell_escape. Undefined if it is refused. */
function printed(script, value) {
  const fragments = script.split(/(@|%E)/).map((text) => {
    if (text === "%E") return { text: escaped(value), source: "file", escapeCount: 1, place };
    return text === "@" ? { text: value, source: "file", place } : { text, source: "template", place };
  });
  try {
    return execFileSync("sh", ["-c", guardShell(fragments)], {
      encoding: "utf8",
      env: { ...process.env, HOME: "/home/x" },
    });
  } catch (error) {
    if (error instanceof KombustionError) return undefined;
    throw error;
  }
}

/** Each script, and what it prints if the value at `@` stayed one word. */
const PLACES = [
  ["printf '[%s]' a @ b", "[a][@][b]"],
  ["printf '[%s]' x@y", "[x@y]"],
  ["printf '[%s]' @y", "[@y]"],
  [`printf '[%s]' "@" '@'`, "[@][@]"],
  [`printf '[%s]' "it's" x@ 'a"b' x@`, `[it's][x@][a"b][x@]`],
  [`printf '[%s]' \\" x@`, `["][x@]`],
  [`printf '[%s]' "$(printf '<%s>' x@ "@")"`, "[<x@><@>]"],
  ["printf '[%s]' \"`printf '<%s>' x@`\"", "[<x@>]"],
  [`v=@; printf '[%s]' "$v"`, "[@]"],
  [`v=a:@; printf '[%s]' "$v"`, "[a:@]"],
  ["# it's a note\nprintf '[%s]' x@", "[x@]"],
  ["cat <<END\nit's @\nEND\nprintf '[%s]' x@", "it's @\n[x@]"],
  ["cat <<-'END'\n\t\"@\n\tEND\nprintf '[%s]' x@", '"@\n[x@]'],
  ["cat <<a\n@\na", "@\n"],
  [`sh -c "printf '[%s]' x@"`, "[x@]"],
  [`sh -c "printf '[%s]' '@'"`, "[@]"],
  [`sh -c 'printf "[%s]" "$1"' sh "@"`, "[@]"],
  [`eval "printf '[%s]' @ z"`, "[@][z]"],
  [`echo "printf '[%s]' x@" | sh`, "[x@]"],
  ["sh <<END\nprintf '[%s]' x@\nEND", "[x@]"],
  [`trap "printf '[%s]' x@" EXIT`, "[x@]"],
  ["cat <<'END'\nx%E\nEND", "x@\n"],
  ["printf '[%s]' %E", "[@]"],
  [`printf '[%s]' "%E"`, "[@]"],
  ["printf '[%s]' '%E'", "[@]"],
  [`sh -c 'printf "[%s]" %E'`, "[@]"],
  [`sh -c "printf '[%s]' %E"`, "[@]"],
  ["eval printf %s/ %E", "@/"],
];

test("a value is one word of plain text to a real sh, or is refused", () => {
  const values = fc.string({ unit: fc.constantFrom(..."aa  \t~~=:-!#$'\";*\\"), maxLength: 4 });
  let passed = 0;
  fc.assert(
    fc.property(fc.constantFrom(...PLACES), values, ([script, expected], value) => {
      const output = printed(script, value);
      if (output === undefined) return;
      passed++;
      expect(output).toBe(expected.replaceAll("@", () => value));
    }),
    { seed: 14, numRuns: Number(process.env.RUNS ?? 1500) },
  );
  expect(passed).toBeGreaterThan(300);
});

test.each([
  ["printf '[%s]' ./@", "[./old logs]"],
  ["printf '[%s]' --name=@", "[--name=old logs]"],
  [`printf '[%s]' "@" '@'`, "[old logs][old logs]"],
  ["echo @", "old logs\n"],
  [`sh -c "printf '[%s]' '@'"`, "[old logs]"],
  ["cat <<END\n@\nEND", "old logs\n"],
  [`sh -c 'printf "[%s]" %E'`, "[old logs]"],
])("a space passes where only one word can be meant: %s", (script, expected) => {
  expect(printed(script, "old logs")).toBe(expected);
});

shellValueCases("local");

test.for([
  ["echo {{ v }}/cache", "'~'", "would expand"],
  ["rm -rf apps/{{ v }}", "''", "is empty"],
  ["rm -rf apps/{{ shell_escape v }}", "null", "is empty"],
  [`rm -rf "./apps/{{ v }}"/*`, "''", "is empty"],
  [`sh -c "rm -rf 'apps/{{ v }}'"`, "''", "is empty"],
  ["cd {{ v }} && rm -rf apps", "''", "is empty"],
  [`cd "{{ v }}" && rm -rf apps`, "''", "with.condition"],
  [`git -C "{{ v }}" --version`, "''", "is empty"],
  ["rm -rf apps/{{ v }}*", "''", "is empty"],
  ["false && rsync -a --delete src/ h:{{ v }}", "''", "is empty"],
  ["trap 'rm -rf x{{ v }}' EXIT", "a apps", "second shell"],
  ["cat <<'END'\n{{ shell_escape v }}\nEND", "p$w", "printf"],
  ["cat <<END\n{{ v }}\nEND", "p$w", "printf"],
  ["rm -rf apps/{{ v }}", "..", "names no entry"],
  ["chmod {{ v }} apps", "0o700", "octal"],
  [`echo "{{ shell_escape v }}"`, "a b", "inside quotes"],
])("%s is refused with %s", async ([cmd, value, cause], context) => {
  const { made, apply } = await onHost(context, "local", { files: { "apps/shop/a": "" } });
  const { status, message } = await apply(task("shell", { cmd }), { more: `vars: {v: ${value}}` });
  expect([status, message, made.has("apps/shop/a")]).toEqual(["failed", expect.stringContaining(cause), true]);
});

test("an empty value passes where it cannot change a path or a count of arguments", async (context) => {
  const { made, run } = await onHost(context, "local");
  const cmd = `printf '[%s]' "{{ v }}" app{{ v }} {{#if v}}{{ v }}{{/if}} http://h/{{ v }} | sed s/app/{{ v }}/ >out`;
  await run("apply", task("shell", { cmd }), { more: "vars: {v: ''}" });
  expect(made.read("out")).toBe("[][][http://h/]");
});

test("a plugin's key that is marked as shell text has the same guard", async (context) => {
  const plugin = functionPlugin(`modules: { job: {
    properties: { type: "object", properties: { run: { type: "string", format: "shell" }, unsafe: { type: "boolean" } } },
    query: () => ({ need: "passive" }),
    passive: ({ run }) => ({ message: run }),
  } }`);
  const files = { "acme.ts": plugin, "kombustion.yaml": "Plugins:\n  acme: {Name: ./acme.ts}\n" };
  const { made, apply } = await onHost(context, "local", { files });
  await made.succeed("lock");
  const said = async (keys) =>
    (await apply(task("acme::job", keys), { more: "vars: {bad: 'x; touch PWN', dir: a b}" })).message;
  expect(await said({ run: "backup {{ bad }}" })).toContain("has shell syntax in it");
  expect(await said({ run: { "Fn::Var": "bad" } })).toContain("has shell syntax in it");
  expect(await said({ run: "backup /{{ dir }} | gzip" })).toBe("backup /a\\ b | gzip");
  expect(await said({ run: "backup {{ shell_escape bad }}" })).toBe("backup x\\;\\ touch\\ PWN");
  expect(await said({ run: "backup {{ bad }}", unsafe: true })).toBe("backup x; touch PWN");
});
