import { createHash } from "node:crypto";
import { once } from "node:events";
import { basename, join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { awsVariables } from "../../../scripts/moto.mjs";
import { failure } from "../../../src/diagnostics/diagnostic.js";
import { ArtifactBucket } from "../../../src/stacks/artifacts/bucket.js";
import { Connection } from "../../../src/stacks/aws/connection.js";
import { proxyFor } from "../../../src/stacks/aws/proxy.js";
import { resolveTarget } from "../../../src/stacks/target.js";
import { TestClock } from "../../support/clock.js";
import { project, ROOT } from "../../support/project.js";
import { serve } from "../../support/registry.js";
import { Refusal, ScriptedAws } from "../../support/scripted-aws.js";
import { ScriptedS3 } from "../../support/scripted-s3.js";

const children = vi.hoisted(() => []);
// The child's script exists only in the build.
vi.mock("node:child_process", async (importOriginal) => {
  const real = await importOriginal();
  const fork = (file, options) => {
    children.push(real.fork(join(ROOT, "dist", basename(file)), options));
    return children.at(-1);
  };
  return { ...real, fork };
});

const ROLE = "arn:aws:iam::123456789012:role/deploy";
const NO_KEYS = { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" };
const keys = (id) => `aws_access_key_id = ${id}\naws_secret_access_key = s\n`;
const signedFor = ({ authorization }) => /Credential=(\w+)\/\d+\/([\w-]+)/.exec(authorization).slice(1).join(" ");
const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();
const issued = (AccessKeyId, minutes = 60) => ({
  AccessKeyId,
  SecretAccessKey: "s",
  SessionToken: "t",
  Expiration: inMinutes(minutes),
});

/** A project with a server of its own. */
async function account(files = {}, variables = {}) {
  const aws = new ScriptedAws().deploy();
  aws.hooks.AssumeRole = () => ({ Credentials: issued("assumed") });
  const { url, server } = await serve((request, response) => aws.answer(request, response));
  const made = project(files);
  const clock = new TestClock();
  const stop = new AbortController();
  const operator = { clock, signal: stop.signal, notifyStatus: vi.fn(), mfaCode: vi.fn(async () => "123456") };
  const workspace = {
    directory: made.directory,
    clock,
    variables: { ...made.env, ...awsVariables(url), ...variables },
  };
  async function open(flags = {}, logins = undefined) {
    const target = resolveTarget(undefined, { stackName: "app", ...flags }, undefined);
    const connection = await Connection.open(target, workspace, operator, logins);
    onTestFinished(() => connection.close());
    return connection;
  }
  /** The key and the region that a connection signs with. */
  async function signer(connection = undefined) {
    await (connection ?? (await open())).call("describeStacks", { StackName: "app" });
    return signedFor(aws.calls.at(-1));
  }
  return { aws, url, server, made, stop, operator, variables: workspace.variables, open, signer };
}

let decoy;

beforeEach(async () => {
  children.length = 0;
  const config = `[default]\n${keys("decoy")}region = us-west-2\n[profile decoy]\n${keys("decoy")}`;
  decoy = await account({ "../home/.aws/config": config });
  const variables = {
    ...awsVariables(decoy.url),
    HOME: decoy.made.home,
    AWS_ACCESS_KEY_ID: "decoy",
    AWS_REGION: "us-west-2",
    AWS_PROFILE: "decoy",
    AWS_CONFIG_FILE: decoy.made.path("../home/.aws/config"),
    AWS_ENDPOINT_URL_STS: decoy.url,
    AWS_ENDPOINT_URL_S3: decoy.url,
    AWS_USE_FIPS_ENDPOINT: "true",
    AWS_USE_DUALSTACK_ENDPOINT: "true",
    AWS_CA_BUNDLE: "absent",
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true",
    HTTPS_PROXY: decoy.url,
    KEY: "decoy",
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  expect(decoy.aws.calls).toEqual([]);
  expect(children.filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null)).toEqual([]);
});

describe("a connection uses its workspace, and not the process", () => {
  test("two with different keys, regions and endpoints are open at once, with no child process", async () => {
    const before = { ...process.env };
    const one = await account({}, { AWS_ACCESS_KEY_ID: "one", AWS_SESSION_TOKEN: "" });
    const two = await account({ "../home/.aws/config": `[default]\n${keys("two")}region = ap-south-1` }, NO_KEYS);
    two.variables.AWS_REGION = "";
    expect(await Promise.all([one.signer(), two.signer()])).toEqual(["one eu-west-1", "two ap-south-1"]);
    expect([one.aws.calls.length, two.aws.calls.length, children.length]).toEqual([2, 2, 0]);
    expect({ ...process.env }).toEqual(before);
  });

  test("what the workspace lacks is missing", async () => {
    const { open, variables } = await account({}, NO_KEYS);
    await expect(open()).rejects.toThrow("Could not load credentials from any providers");
    await expect(open({ profile: "decoy" })).rejects.toThrow("The profile decoy does not exist");
    variables.AWS_REGION = "";
    await expect(open()).rejects.toThrow("No AWS region is set");
  });

  test("with no endpoint in the workspace, a client is addressed to AWS", async () => {
    const { open, variables, url } = await account();
    Object.assign(variables, { AWS_ENDPOINT_URL: "", AWS_ENDPOINT_URL_STS: url });
    const { CloudFormation } = await import("@aws-sdk/client-cloudformation");
    const client = (await open()).createClient("cloudformation", CloudFormation);
    // Stops the request before it is sent.
    client.middlewareStack.add(
      () =>
        ({ request }) =>
          Promise.reject(new Error(request.hostname)),
      { step: "build" },
    );
    await expect(client.listStacks({})).rejects.toThrow(/^cloudformation\.eu-west-1\.amazonaws\.com$/);
  });

  test("the SDK looks up no setting in process.env", async () => {
    const s3 = new ScriptedS3();
    const store = await serve((request, response) => s3.answer(request, response));
    const { open, signer } = await account(
      { "../home/.aws/config": "[default]\n" },
      { AWS_ENDPOINT_URL_S3: store.url, ASSUMED_ROLE: ROLE },
    );
    const [real, read] = [process.env, new Set()];
    const watching = (how) => (target, name) => {
      read.add(String(name));
      return how(target, name);
    };
    process.env = new Proxy(real, { get: watching(Reflect.get), has: watching(Reflect.has) });
    try {
      const connection = await open();
      await signer(connection);
      await new ArtifactBucket(connection, s3.name).put({ key: "k", name: "n", bytes: Buffer.from("b") });
    } finally {
      process.env = real;
    }
    expect(read.size).toBeGreaterThan(0);
    expect(s3.objects.size).toBe(1);
    // These describe the process in request headers, or concern a default that is not used.
    const harmless = /^AWS_(LAMBDA_|EXECUTION_ENV$|SDK_JS_NODE_VERSION_|ENABLE_DEFAULT_SOCKET_TIMEOUT)/;
    expect([...read].filter((name) => name.startsWith("AWS_") && !harmless.test(name))).toEqual([]);
  });

  test("config files are found from the workspace's directory, and read again for each connection", async () => {
    const { made, signer } = await account(
      { config: "[default]\nregion = eu-north-1", "../home/keys": `[default]\n${keys("first")}` },
      { ...NO_KEYS, AWS_REGION: "", AWS_CONFIG_FILE: "config", AWS_SHARED_CREDENTIALS_FILE: "~/keys" },
    );
    expect(await signer()).toBe("first eu-north-1");
    made.write({ config: "[default]\nregion = eu-south-1", "../home/keys": `[default]\n${keys("second")}` });
    expect(await signer()).toBe("second eu-south-1");
  });

  test("endpoints come from a profile's services and endpoint_url, and variables beat both", async () => {
    const [own, other] = [await account(), await account()];
    const config = `[profile p]\nendpoint_url = ${own.url}\nservices = s\n[services s]\nsts =\n  endpoint_url = ${other.url}`;
    own.made.write({ "../home/.aws/config": config });
    Object.assign(own.variables, { AWS_PROFILE: "p", AWS_ENDPOINT_URL: "" });
    const actions = ({ aws }) => aws.calls.splice(0).map(({ Action }) => Action);
    await own.signer();
    expect([actions(own), actions(other)]).toEqual([["DescribeStacks"], ["GetCallerIdentity"]]);
    own.variables.AWS_ENDPOINT_URL = own.url;
    await own.signer();
    expect([actions(own), actions(other)]).toEqual([["GetCallerIdentity", "DescribeStacks"], []]);
  });

  test("FIPS and dual-stack come from the variables or the profile", async () => {
    const { open, variables } = await account({ "../home/.aws/config": "[default]\nuse_fips_endpoint = true" });
    await expect(open()).rejects.toThrow("FIPS and custom endpoint are not supported");
    Object.assign(variables, { AWS_USE_FIPS_ENDPOINT: "false", AWS_USE_DUALSTACK_ENDPOINT: "true" });
    await expect(open()).rejects.toThrow("Dualstack and custom endpoint are not supported");
  });
});

describe("credentials that the SDK has to fetch", () => {
  const PROCESS = {
    "../home/.aws/config": `[default]\ncredential_process = "${process.execPath}" fetch.cjs`,
    "fetch.cjs": `const Expiration = require("fs").readFileSync("expiry", "utf8");
      console.log(JSON.stringify({ Version: 1, AccessKeyId: process.env.KEY, SecretAccessKey: "s", Expiration }));`,
    expiry: inMinutes(60),
  };
  const guarded = (id) =>
    `[profile base]\n${keys(id)}[profile role]\nsource_profile = base\nrole_arn = ${ROLE}\nmfa_serial = device`;

  test("a role and a credential process serve two connections at once", async () => {
    const one = await account({ "../home/.aws/config": guarded("base") }, { ...NO_KEYS, AWS_PROFILE: "role" });
    const two = await account(PROCESS, { ...NO_KEYS, KEY: "fetched" });
    expect(await Promise.all([one.signer(), two.signer()])).toEqual(["assumed eu-west-1", "fetched eu-west-1"]);
    one.made.write({ "../home/.aws/config": guarded("changed") });
    await one.open();
    expect(one.aws.sent("AssumeRole").map(signedFor)).toEqual(["base eu-west-1", "changed eu-west-1"]);
  });

  test("connections that share a login ask for MFA once, and outlive each other", async () => {
    const { aws, open, signer, operator } = await account({ "../home/.aws/config": guarded("base") });
    const logins = new Map();
    const first = await open({ profile: "role" }, logins);
    const second = await open({ profile: "role", region: "eu-north-1" }, logins);
    first.close();
    expect(await signer(second)).toBe("assumed eu-north-1");
    expect(operator.mfaCode.mock.calls).toEqual([["device"]]);
    expect(aws.sent("AssumeRole")).toMatchObject([{ TokenCode: "123456" }]);
  });

  test("a failure keeps its cause", async () => {
    const { aws, open, operator } = await account({ "../home/.aws/config": guarded("base") });
    aws.hooks.AssumeRole = () => {
      throw new Refusal("AccessDenied", "Not you", 403);
    };
    await expect(open({ profile: "role" })).rejects.toMatchObject({ reason: "AccessDenied", status: 403 });
    operator.mfaCode.mockRejectedValue(failure("no-mfa-code", "No terminal."));
    await expect(open({ profile: "role" })).rejects.toMatchObject({ diagnostics: [{ code: "no-mfa-code" }] });
  });

  test("they are renewed before they expire, and serve until then if renewal fails", async () => {
    const { made, open, signer } = await account(PROCESS, { ...NO_KEYS, KEY: "first" });
    const connection = await open();
    const wait = (minutes) => vi.setSystemTime(Date.now() + minutes * 60_000);
    made.write({ "fetch.cjs": "process.exit(1)" });
    expect([await signer(connection), children.length]).toEqual(["first eu-west-1", 1]);
    wait(56);
    expect([await signer(connection), children.length]).toEqual(["first eu-west-1", 2]);
    wait(5);
    await expect(signer(connection)).rejects.toThrow("CredentialsProviderError");
    made.write({ "fetch.cjs": PROCESS["fetch.cjs"].replace("process.env.KEY", "'second'"), expiry: inMinutes(60) });
    expect(await signer(connection)).toBe("second eu-west-1");
  });

  test("a web identity's token file is relative to the workspace", async () => {
    const variables = { ...NO_KEYS, AWS_WEB_IDENTITY_TOKEN_FILE: "token", AWS_ROLE_ARN: ROLE };
    const { aws, signer } = await account({ token: "jwt" }, variables);
    aws.hooks.AssumeRoleWithWebIdentity = () => ({ Credentials: issued("web") });
    expect(await signer()).toBe("web eu-west-1");
    expect(aws.calls[0].WebIdentityToken).toBe("jwt");
  });

  test("the cache of aws login is in the workspace's home", async () => {
    const session = "arn:aws:iam::123456789012:user/me";
    const accessToken = {
      accessKeyId: "login",
      secretAccessKey: "s",
      sessionToken: "t",
      accountId: "123456789012",
      expiresAt: inMinutes(60),
    };
    const cached = `../home/.aws/login/cache/${createHash("sha256").update(session).digest("hex")}.json`;
    const files = {
      "../home/.aws/config": `[default]\nlogin_session = ${session}`,
      [cached]: { accessToken, clientId: "c", refreshToken: "r", dpopKey: "k" },
    };
    expect(await (await account(files, NO_KEYS)).signer()).toBe("login eu-west-1");
  });

  test("a container and an instance give their roles, and an instance its region", async () => {
    const metadata = await serve(({ url }, response) => {
      const role = (name) => JSON.stringify({ ...issued(name), Token: "t" });
      if (url.endsWith("/region")) response.end("sa-east-1");
      else if (url.endsWith("/container") || url.endsWith("/instance")) response.end(role(basename(url)));
      else response.end("instance");
    });
    const { signer, variables } = await account({}, NO_KEYS);
    Object.assign(variables, {
      AWS_REGION: "",
      AWS_EC2_METADATA_DISABLED: "",
      AWS_EC2_METADATA_SERVICE_ENDPOINT: metadata.url,
    });
    expect(await signer()).toBe("instance sa-east-1");
    variables.AWS_CONTAINER_CREDENTIALS_FULL_URI = `${metadata.url}container`;
    expect(await signer()).toBe("container sa-east-1");
  });

  test("a stop ends a credential process that hangs", async () => {
    const listener = await serve(() => {});
    const files = {
      "../home/.aws/config": `[default]\ncredential_process = exec "${process.execPath}" hang.cjs`,
      "hang.cjs": `require("http").get("${listener.url}")`,
    };
    const { open, stop } = await account(files, NO_KEYS);
    const opening = open().catch((error) => error);
    const [request] = await once(listener.server, "request");
    const ended = Promise.all([once(request.socket, "close"), once(children[0], "close")]);
    stop.abort();
    expect((await opening).message).toBe("Interrupted.");
    await ended;
  });
});

test("close ends idle sockets and a request that is under way", async () => {
  const { aws, server, open, signer } = await account();
  server.keepAliveTimeout = 0;
  const sockets = () => new Promise((resolve) => server.getConnections((_error, count) => resolve(count)));
  const connection = await open();
  aws.hooks.ListStacks = () => new Promise(() => {});
  const hanging = connection.call("listStacks", {}).catch((error) => error);
  await vi.waitFor(() => expect(aws.sent("ListStacks")).toHaveLength(1));
  await signer(connection);
  connection.close();
  expect((await hanging).reason).toBe("AbortError");
  await vi.waitFor(async () => expect(await sockets()).toBe(0));
});

test.each([
  [{}, "https://proxy"],
  [{ https_proxy: "http://lower" }, "http://lower"],
  [{ npm_config_https_proxy: "http://npm" }, "http://npm"],
  [{ NO_PROXY: "*" }, undefined],
  [{ no_proxy: "other, STS.example.com" }, undefined],
  [{ NO_PROXY: ".example.com" }, undefined],
  [{ NO_PROXY: "*.example.com:443" }, undefined],
  [{ NO_PROXY: "example.com,sts.example.com:80" }, "https://proxy"],
])("the proxy under %j is %s", (variables, expected) => {
  expect(proxyFor("sts.example.com", 443, { HTTPS_PROXY: "proxy", ...variables })).toBe(expected);
});
