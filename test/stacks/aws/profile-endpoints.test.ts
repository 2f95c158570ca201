import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { awsVariables } from "../../../scripts/moto.mjs";
import { resolveClientSettings } from "../../../src/stacks/aws/client-settings.js";
import { Connection } from "../../../src/stacks/aws/connection.js";
import { resolveTarget } from "../../../src/stacks/target.js";
import { TestClock } from "../../support/clock.js";
import { project, ROOT } from "../../support/project.js";
import { serve } from "../../support/registry.js";
import { ScriptedAws } from "../../support/scripted-aws.js";

// The child's script exists only in the build.
vi.mock("node:child_process", async (importOriginal) => {
  const real = await importOriginal();
  return { ...real, fork: (file, options) => real.fork(join(ROOT, "dist", basename(file)), options) };
});

const KEYS = "aws_access_key_id = k\naws_secret_access_key = s";
const ROLE = "role_arn = arn:aws:iam::123456789012:role/deploy\nsource_profile = base";
const IN_AN_HOUR = new Date(Date.now() + 3_600_000);

async function fakeAws() {
  const aws = new ScriptedAws().deploy();
  const Expiration = IN_AN_HOUR.toISOString();
  aws.hooks.AssumeRole = () => ({
    Credentials: { AccessKeyId: "assumed", SecretAccessKey: "s", SessionToken: "t", Expiration },
  });
  const { url } = await serve((request, response) => {
    if (!request.url.startsWith("/federation/credentials")) return aws.answer(request, response);
    aws.calls.push({ Action: "GetRoleCredentials" });
    const roleCredentials = { accessKeyId: "sso", secretAccessKey: "s", sessionToken: "t", expiration: +IN_AN_HOUR };
    return response.end(JSON.stringify({ roleCredentials }));
  });
  return { url, actions: () => aws.calls.map(({ Action }) => Action) };
}

/** Signs in and sends one request. No endpoint and no keys are in the variables. */
async function connect(config, { profile, variables = {}, files = {} }) {
  const made = project({ "../home/.aws/config": config.join("\n"), ...files });
  // A request that is addressed to AWS by mistake ends at this proxy, which forwards nothing.
  const proxy = await serve((_request, response) => response.writeHead(403).end());
  const clock = new TestClock();
  const workspace = {
    directory: made.directory,
    clock,
    variables: {
      ...made.env,
      ...awsVariables(""),
      AWS_ACCESS_KEY_ID: "",
      AWS_SECRET_ACCESS_KEY: "",
      HTTPS_PROXY: proxy.url,
      ...variables,
    },
  };
  const io = { clock, signal: new AbortController().signal, notifyStatus: vi.fn() };
  const target = resolveTarget(undefined, { stackName: "app", profile }, undefined);
  const connection = await Connection.open(target, workspace, io);
  onTestFinished(() => connection.close());
  await connection.call("describeStacks", { StackName: "app" });
  return { made, s3Options: connection.settings.optionsFor("s3") };
}

test.each([
  ["--profile beside a default profile", { profile: "chosen" }],
  ["--profile beside AWS_PROFILE", { profile: "chosen", variables: { AWS_PROFILE: "other" } }],
  ["AWS_DEFAULT_PROFILE", { variables: { AWS_DEFAULT_PROFILE: "chosen" } }],
])("endpoint_url and services are those of the profile chosen by %s", async (_how, choice) => {
  const [own, sts, wrong] = [await fakeAws(), await fakeAws(), await fakeAws()];
  const config = [
    `[default]\nendpoint_url = ${wrong.url}`,
    `[profile other]\nendpoint_url = ${wrong.url}`,
    `[profile base]\n${KEYS}`,
    `[profile chosen]\n${ROLE}\nendpoint_url = ${own.url}\nservices = local`,
    `[services local]\nsts =\n  endpoint_url = ${sts.url}`,
  ];
  await connect(config, choice);
  expect(wrong.actions()).toEqual([]);
  expect(sts.actions()).toEqual(["AssumeRole", "GetCallerIdentity"]);
  expect(own.actions()).toEqual(["DescribeStacks"]);
});

test("another profile's ignore_configured_endpoint_urls has no effect", async () => {
  const own = await fakeAws();
  const config = [
    "[default]\nignore_configured_endpoint_urls = true",
    `[profile base]\n${KEYS}`,
    `[profile chosen]\n${ROLE}\nendpoint_url = ${own.url}`,
  ];
  await connect(config, { profile: "chosen" });
  expect(own.actions()).toEqual(["AssumeRole", "GetCallerIdentity", "DescribeStacks"]);
});

test("SSO is reached at the chosen profile's endpoint", async () => {
  const [own, wrong] = [await fakeAws(), await fakeAws()];
  const sso = `sso_start_url = ${own.url}\nsso_region = eu-west-1\nsso_account_id = 123456789012\nsso_role_name = r`;
  const config = [`[default]\nendpoint_url = ${wrong.url}`, `[profile chosen]\n${sso}\nendpoint_url = ${own.url}`];
  const cached = `../home/.aws/sso/cache/${createHash("sha1").update(own.url).digest("hex")}.json`;
  const files = { [cached]: { accessToken: "t", expiresAt: IN_AN_HOUR.toISOString() } };
  await connect(config, { profile: "chosen", files });
  expect(wrong.actions()).toEqual([]);
  expect(own.actions()).toEqual(["GetRoleCredentials", "GetCallerIdentity", "DescribeStacks"]);
});

test("a credential process keeps the run's AWS_PROFILE, and its role is assumed at the chosen endpoint", async () => {
  const [own, wrong] = [await fakeAws(), await fakeAws()];
  const config = [
    `[profile other]\nendpoint_url = ${wrong.url}`,
    `[profile base]\ncredential_process = "${process.execPath}" fetch.cjs`,
    `[profile chosen]\n${ROLE}\nendpoint_url = ${own.url}`,
  ];
  const files = {
    "fetch.cjs": `require("fs").writeFileSync("seen", process.env.AWS_PROFILE);
      console.log(JSON.stringify({ Version: 1, AccessKeyId: "k", SecretAccessKey: "s" }));`,
  };
  const { made } = await connect(config, { profile: "chosen", variables: { AWS_PROFILE: "other" }, files });
  expect(readFileSync(made.path("seen"), "utf8")).toBe("other");
  expect(wrong.actions()).toEqual([]);
  expect(own.actions()).toEqual(["AssumeRole", "GetCallerIdentity", "DescribeStacks"]);
});

test("S3 has path-style addresses exactly when the chosen profile gives it an endpoint", async () => {
  const { url } = await fakeAws();
  const config = [
    `[default]\nendpoint_url = ${url}`,
    `[profile emulator]\n${KEYS}\nendpoint_url = ${url}`,
    `[profile partial]\n${KEYS}\nservices = local`,
    `[services local]\nsts =\n  endpoint_url = ${url}\ncloudformation =\n  endpoint_url = ${url}`,
  ];
  const s3OptionsOf = async (profile) => (await connect(config, { profile })).s3Options;
  expect(await s3OptionsOf("emulator")).toMatchObject({ endpoint: url, forcePathStyle: true });
  expect(await s3OptionsOf("partial")).toMatchObject({ endpoint: undefined, forcePathStyle: false });
});

test("the chosen profile's ignore_configured_endpoint_urls switches its endpoints off", async () => {
  const { url } = await fakeAws();
  const values = { endpoint_url: url, ignore_configured_endpoint_urls: "true" };
  const sources = {
    environment: { directory: ".", home: ".", variables: { AWS_ENDPOINT_URL: url } },
    files: { configFile: { chosen: values }, credentialsFile: {} },
    profile: { name: "chosen", values, usesVariableKeys: false },
  };
  // Only the options are read, because a request would go to AWS.
  const settings = await resolveClientSettings("eu-west-1", sources, new AbortController().signal);
  expect(settings.optionsFor("s3")).toMatchObject({ endpoint: undefined, forcePathStyle: false });
});
