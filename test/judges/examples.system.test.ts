import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { read } from "../support/manual.js";
import { requireTool } from "../support/pipelines.js";
import { Project, ROOT } from "../support/project.js";
import { type Expansion, exampleOf, expandExamples } from "./examples.js";
import { cfnLint, checkov, type Finding, synthesise, validator } from "./judges.js";

const PAGE = read("docs/scanners.md");
const NOT_CLOUDFORMATION = ["crossplane", "playbook", "rollout"];
// Any other example must have at most half of the CDK's findings. The page says why these do not.
const MISSES = [
  "adopt-queue",
  "conditions",
  "container",
  "network",
  "policy",
  "project",
  "serverless",
  "triggers",
  "workflow",
];
const SUPPRESSION = /checkov|bridgecrew|cortex:skip|cfn-lint|cfn_nag|cdk_nag|ignore_checks|SuppressedRules/i;
const CDK_FUNCTION = /^(CustomCDKBucketDeployment|BucketNotificationsHandler)/;
const TWINS = readdirSync(join(ROOT, "test/judges/cdk")).map((file) => basename(file, ".cjs"));
const twinFile = (name: string) => `cdk/${name}.template.json`;

// Each judge gets this beside the examples, to show that it can fail.
const FAULTY = "faulty.json";
const FAULTY_TEMPLATE = {
  Parameters: { Unused: { Type: "String" } },
  Resources: {
    Misspelt: { Type: "AWS::SQS::Queue", Properties: { Nope: 1 } },
    Hushed: { Type: "AWS::SQS::Queue", Metadata: { checkov: { skip: [{ id: "CKV_AWS_27" }] } } },
  },
};

const made = new Project({ [FAULTY]: FAULTY_TEMPLATE });
let expansions: Expansion[];
let files: string[];
let requests = 0;
const proxy = createServer((socket) => {
  requests += 1;
  socket.destroy();
});

beforeAll(async () => {
  expansions = await expandExamples(made);
  files = [...expansions.map(({ file }) => file), FAULTY];
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${proxy.address().port}`;
  mkdirSync(made.path("tmp"));
  Object.assign(made.env, { TMPDIR: made.path("tmp"), http_proxy: url, https_proxy: url });
});

afterAll(() => {
  proxy.close();
  made.remove();
});

/** The cells of the table under a heading of the page. */
function table(heading: string): string[][] {
  const section = PAGE.split(/^## /m).find((text) => text.startsWith(`${heading}\n`)) ?? "";
  const rows = section.split("\n").filter((line) => line.startsWith("|"));
  return rows.slice(2).map((row) => row.split(/ *\| */).slice(1, -1));
}

/** The page's findings in the rows whose first cell matches, as "rule example resource". */
function listed(checks: RegExp): string[] {
  return table("Findings")
    .filter(([check]) => checks.test(check))
    .flatMap(([check, places, reason]) => {
      expect(reason, `the reason for ${check}`).toMatch(/\w+ \w+.*\.$/);
      const rule = check.split("`")[1];
      return places.split("; ").flatMap((place) => {
        const [example, resources] = place.split(": ");
        return resources.split(", ").map((resource) => `${rule} ${example} ${resource.replaceAll("`", "")}`);
      });
    })
    .sort();
}

/** The same for what was found in any environment. */
function found(findings: Finding[]): string[] {
  const lines = expansions.flatMap(({ example, file }) =>
    findings.filter((one) => one.file === file).map(({ rule, resource }) => `${rule} ${example} ${resource}`),
  );
  return [...new Set(lines)].sort();
}

function expectOnlyListedWarnings(findings: Finding[], judge: RegExp) {
  const faults = findings.filter(({ file }) => file === FAULTY);
  expect(faults).toContainEqual(expect.objectContaining({ resource: "Misspelt", isError: true }));
  expect(faults).toContainEqual(expect.objectContaining({ rule: "W2001", isError: false }));
  const others = findings.filter(({ file }) => file !== FAULTY);
  expect(others.filter(({ isError }) => isError)).toEqual([]);
  expect(found(others), others.map(({ message }) => message).join("\n")).toEqual(listed(judge));
}

test("every example is judged, and has a twin if it uses a plugin's type", () => {
  const examples = readdirSync(join(ROOT, "examples")).map((name) => exampleOf(`examples/${name}`));
  expect(new Set([...expansions.map(({ example }) => example), ...NOT_CLOUDFORMATION])).toEqual(new Set(examples));
  expect(new Set(TWINS)).toEqual(new Set(expansions.filter((one) => one.usesPlugins).map((one) => one.example)));
});

test("no example suppresses a finding", () => {
  expect(files.filter((file) => SUPPRESSION.test(made.read(file)))).toEqual([FAULTY]);
});

test("AWS's validator finds no error, and only the warnings that are listed", () => {
  expectOnlyListedWarnings(validator(made, files), /validator/);
});

test("cfn-lint finds no error, and only the warnings that are listed", { timeout: 300_000 }, async (context) => {
  requireTool(context, "cfn-lint");
  expectOnlyListedWarnings(await cfnLint(made, files), /cfn-lint/);
  expect(requests).toBe(0);
});

describe("checkov", { timeout: 300_000 }, () => {
  let scanning: ReturnType<typeof checkov>;
  const scanned = () => [...files, ...TWINS.map(twinFile)];

  function scan(context) {
    requireTool(context, "checkov");
    requireTool(context, "cdk");
    scanning ??= synthesise(made).then(() => checkov(made, scanned()));
    return scanning;
  }

  async function counts(context) {
    const { findings } = await scan(context);
    return TWINS.toSorted().map((name) => {
      const counted = expansions.filter(({ example, isCounted }) => example === name && isCounted);
      const theirs = findings.filter(({ file }) => file === twinFile(name));
      return {
        name,
        ours: findings.filter(({ file }) => counted.some((one) => one.file === file)).length,
        cdk: theirs.length,
        own: theirs.filter(({ resource }) => CDK_FUNCTION.test(resource)).length,
      };
    });
  }

  test("reads every resource of every file, offline, and skips nothing", async (context) => {
    const { summary, skipped, findings } = await scan(context);
    const resources = scanned().flatMap((file) => Object.keys(JSON.parse(made.read(file)).Resources));
    expect(summary).toMatchObject({ parsing_errors: 0, resource_count: resources.length });
    expect(skipped).toMatchObject([{ file: FAULTY, resource: "Hushed" }]);
    expect(findings.filter(({ file }) => file === FAULTY)).toMatchObject([
      { rule: "CKV_AWS_27", resource: "Misspelt" },
    ]);
    expect(requests).toBe(0);
    expect(PAGE).toContain(`checkov ${summary.checkov_version}`);
  });

  test("finds what the page lists, and no more", async (context) => {
    expect(found((await scan(context)).findings)).toEqual(listed(/CKV_/));
  });

  test("finds at most half as much as in the CDK's twin, but for the known misses", async (context) => {
    const misses = (await counts(context)).filter(({ ours, cdk }) => ours > cdk / 2);
    expect(misses.map(({ name }) => name)).toEqual(MISSES);
  });

  test("gives the page's counts", async (context) => {
    const rows = await counts(context);
    const sum = (key: string) => rows.reduce((total, row) => total + row[key], 0);
    const total = { name: "Total", ours: sum("ours"), cdk: sum("cdk"), own: sum("own") };
    expect(total.ours).toBeLessThan(total.cdk - total.own);
    expect(PAGE).toContain(`at ${Math.round((100 * total.ours) / total.cdk)}%`);
    expect(table("Counts").map((cells) => [...cells.slice(0, 4), cells[4].split(/\W/)[0]])).toEqual(
      [...rows, total].map(({ name, ours, cdk, own }) =>
        [name, ours, cdk, own, ours > cdk / 2 ? "No" : "Yes"].map(String),
      ),
    );
  });
});
