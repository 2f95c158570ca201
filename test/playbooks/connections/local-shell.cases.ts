import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { requireProgram } from "../../support/prerequisites.js";
import { connect, content, pathOf, sha256, which } from "./fixtures.js";

export const TOOLS = "sh stat uname head cat wc rm mv mkdir rmdir ls dd chmod chown sleep".split(" ");

export const payload = content("touch ran\n".repeat(50_000));

// Takes the options of BSD's stat, and refuses GNU's.
const BSD_STAT = [
  '[ "$1" = -f ] || { echo "stat: illegal option" >&2; exit 1; }',
  "format=$(echo $2 | sed 's/%Xp/%f/; s/%z/%s/; s/%Su/%U/; s/%Sg/%G/'); shift 2",
  `if [ "$1" = -L ] && [ ! -e "$2" ]; then shift; fi`,
  `exec ${which("stat")} -c "$format" "$@"`,
];

export function bsdCases(hasher, debianPackage) {
  test(`a BSD stat and ${hasher} will do`, async (context) => {
    requireProgram(context, hasher, debianPackage);
    const { host, files } = connect({ env: { PATH: pathOf([...TOOLS, "sed", hasher], { stat: BSD_STAT }) } });
    symlinkSync("nowhere", files.path("broken"));
    expect(await host.stat("broken")).not.toHaveProperty("followed");
    await host.write("file", content("old"), { mode: 0o604 });
    await host.write("file", content("new"), {});
    expect(await host.stat("file", 3)).toMatchObject({ type: "file", mode: 0o604, sha256: sha256("new") });
  });
}
