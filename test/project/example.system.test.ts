import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.js";
import { outcomes } from "../support/shop.js";
import { simulated } from "../support/simulated-aws.js";
import { startSshd } from "../support/sshd.js";

test("the example goes from two stacks to a configured SSH host, and a second apply changes nothing", async (context) => {
  const server = await startSshd(context);
  const { aws, made } = await simulated({});
  cpSync(join(ROOT, "examples/project"), made.directory, { recursive: true });
  for (const file of ["kombustion.yaml", "kombustion.lock"])
    made.write({ [file]: made.read(file).replaceAll("../../plugins", join(ROOT, "plugins")) });
  aws.attributes.PrivateIp = "web1";
  const flags = [
    "-e",
    "staging",
    "--ssh-config",
    server.sshConfig,
    "--extra-vars",
    JSON.stringify({ root: made.path("shop") }),
  ];

  const first = await made.succeed(["apply", ...flags, "--yes"]);
  expect(aws.executed).toEqual(["Shop-network-staging", "Shop-app-staging"]);
  const { Vpc, Size } = aws.named("Shop-app-staging").state.values;
  expect([Vpc, Size]).toEqual([aws.named("Shop-network-staging").Outputs[0].OutputValue, "t4g.micro"]);
  expect(made.read("shop/shop.env")).toBe(`QUEUE_URL=${aws.named("Shop-app-staging").Outputs[1].OutputValue}\n`);
  expect(first.stdout).toMatch(/network +stack +changed\n +app +stack +changed\n +web +playbook +changed\n$/);
  expect(first.stderr).toMatch(/CREATE_COMPLETE .* network\/Shop-network-staging/);
  expect(aws.sent("GetCallerIdentity")).toHaveLength(1);

  const second = await made.succeed(["apply", ...flags, "--no-validate", "--json"]);
  expect(outcomes(second)).toEqual({ network: "unchanged", app: "unchanged", web: "unchanged" });
  expect(aws.executed).toHaveLength(2);
  expect(aws.changeSets.size).toBe(0);
  await made.succeed(["plan", ...flags, "--no-validate", "--exit-code"]);
});
