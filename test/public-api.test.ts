import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { read } from "./support/manual.js";
import { ROOT } from "./support/project.js";
import { publicApi } from "./support/public-api.js";

const SNAPSHOT = "test/public-api.txt";

const recorded = (): string[] => read(SNAPSHOT).split("\n").filter(Boolean);
const lacking = (wanted: string[], found: string[]): string[] => wanted.filter((entry) => !found.includes(entry));
const current = publicApi();

test("nothing in the snapshot of the public API has disappeared", () => {
  expect(lacking(recorded(), current), "Users rely on these. Keep them working, hidden if need be").toEqual([]);
});

test("the snapshot has all of the public API", () => {
  if (process.env.RECORD_API) {
    // The old entries stay, so that recording cannot hide a loss.
    const entries = [...new Set([...recorded(), ...current])].sort();
    writeFileSync(join(ROOT, SNAPSHOT), `${entries.join("\n")}\n`);
  }
  const advice = `To promise these for good, run RECORD_API=1 npx vitest run public-api, and commit ${SNAPSHOT}`;
  expect(lacking(current, recorded()), advice).toEqual([]);
});
