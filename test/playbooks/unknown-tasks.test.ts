import { expect, test } from "vitest";
import { sh, task } from "../support/alternate-root.js";
import { onHost } from "../support/playbooks.js";

const COMMAND = task("shell", { cmd: "echo new", save: "ran" });
const UNKNOWN_COPY = COMMAND + task("copy", { content: "{{ ran.out }}", dest: "a.tar" });
const UNPACK = task("unarchive", { src: "a.tar", remote_src: true, dest: "out" });

async function unpacked(context) {
  const host = await onHost(context, "local");
  sh(host.made, "mkdir out; echo x >out/x; tar -cf a.tar -C out x; echo y >other");
  return async (tasks) => (await host.run("plan", tasks)).statuses;
}

test("an archive that a forced download may replace is known at apply, with what it unpacks", async (context) => {
  const plan = await unpacked(context);
  const download = task("download", { url: "http://127.0.0.1:1/a.tar", dest: "a.tar", force: true });
  const later = task("file", { path: "out/x" }) + task("file", { path: "other" });
  expect(await plan(UNPACK + later)).toEqual(["matched", "matched", "matched"]);
  expect(await plan(download + UNPACK + later)).toEqual(["unknown", "unknown", "unknown", "matched"]);
});

test.for([
  ["stat", { path: "a.tar" }],
  ["file", { path: "a.tar" }],
  ["unarchive", { src: "other", remote_src: true, dest: "out", creates: "a.tar" }],
])("!%s does not trust a path whose task could not be rendered", async ([tag, keys], context) => {
  expect(await (await unpacked(context))(UNKNOWN_COPY + task(tag, keys))).toEqual(["executed", "unknown", "unknown"]);
});

test("an unknown !directory reaches what is in it only with recurse", async (context) => {
  const plan = await unpacked(context);
  for (const [recurse, status] of [
    [false, "matched"],
    [true, "unknown"],
  ]) {
    const folder = task("directory", { path: "out", recurse, with: { condition: "(eq ran.rc 0)" } });
    expect(await plan(COMMAND + folder + task("file", { path: "out/x" }))).toEqual(["executed", "unknown", status]);
  }
});
