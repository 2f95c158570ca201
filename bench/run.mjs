// Usage: node bench/run.mjs [pattern that the names of the cases to run must match]
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { measure } from "./measure.mjs";

const SUITES = ["generate", "functions", "install", "stacks"];
const ROUNDS = 9;
const BASELINE = "node -e 0";

const scratch = mkdtempSync(join(tmpdir(), "kombustion-bench-"));
const cleanUps = [() => rmSync(scratch, { recursive: true, force: true })];
try {
  const cases = { [BASELINE]: { command: [process.execPath, "-e", "0"], cwd: scratch } };
  for (const suite of SUITES) {
    mkdirSync(join(scratch, suite));
    const prepared = await (await import(`./${suite}.mjs`)).prepare(join(scratch, suite), cleanUps);
    for (const name of Object.keys(prepared)) if (name.match(process.argv[2] ?? "")) cases[name] = prepared[name];
  }
  const results = await measure(cases, ROUNDS, scratch);
  console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}, medians of ${ROUNDS}`);
  console.table(Object.fromEntries(Object.keys(cases).map((name) => [name, row(name, cases[name].target, results)])));
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}

function row(name, target, results) {
  const { median, megabytes } = results[name];
  const times = (other) => median / results[other]?.median;
  const figures = {
    ms: Math.round(median),
    N: Number(times(BASELINE).toFixed(1)),
    ...(megabytes && { MB: Math.round(megabytes) }),
  };
  if (target === undefined || !results[target.of ?? BASELINE]) return figures;
  const ratio = times(target.of ?? BASELINE);
  const isMet = ratio <= target.ratio && !(megabytes > target.megabytes);
  const bound = target.of ? `${ratio.toFixed(2)} x "${target.of}" <= ${target.ratio}` : `<= ${target.ratio} N`;
  return {
    ...figures,
    target: bound + (target.megabytes ? `, ${target.megabytes} MB` : ""),
    met: isMet ? "yes" : "MISSED",
  };
}
