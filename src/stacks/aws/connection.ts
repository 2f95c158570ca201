import { Agent, type AgentOptions } from "node:https";
import { devNull } from "node:os";
import { CloudFormation } from "@aws-sdk/client-cloudformation";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { failure } from "../../diagnostics/diagnostic.js";
import { readText } from "../../documents/files.js";
import { homeFolder } from "../../host/home.js";
import type { Workspace } from "../../host/project.js";
import type { Operator } from "../operator.js";
import type { Target } from "../target.js";
import { type CredentialProvider, createCredentials } from "./credentials.js";
import { chooseProfile, type ProfileChoice } from "./profile.js";
import { type Retrying, withRetries } from "./requests.js";

// The SDK is bundled at a version that runs on Node 20, so its notice about later versions does not apply.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
// CI systems pass an unset variable as an empty one, which the SDK would take for a value.
for (const name of Object.keys(process.env))
  if (name.startsWith("AWS_") && !process.env[name]) delete process.env[name];

export interface ClientSettings {
  readonly region: string;
  readonly profile: string | undefined;
  readonly credentials: CredentialProvider;
  readonly maxAttempts: number;
  readonly requestHandler: { connectionTimeout: number; socketTimeout: number; httpsAgent?: Agent | undefined };
}

type Action =
  | `${"create" | "describe" | "execute" | "delete"}ChangeSet`
  | `describe${"Stacks" | "StackEvents" | "Events" | "StackDriftDetectionStatus" | "StackResourceDrifts"}`
  | `${"delete" | "rollback"}Stack`
  | "continueUpdateRollback"
  | "detectStackDrift"
  | "getTemplate"
  | `list${"ChangeSets" | "StackResources" | "Stacks"}`;

// The last overload of each method is the one that names both its input and its output.
type Overloads<Name extends Action> = CloudFormation[Name] extends (
  args: infer Input,
  options: never,
  callback: (error: never, data?: infer Output) => void,
) => void
  ? { input: Input; output: Output }
  : never;

/** By profile. Connections that are given the same one sign in once. */
export type Logins = Map<string | undefined, Promise<{ credentials: CredentialProvider; account: string }>>;

/** An account that the target's allow-list admits, and the way to its CloudFormation. */
export class Connection {
  readonly #cloudFormation: CloudFormation;

  static async open(
    target: Target,
    { variables }: Workspace,
    operator: Operator,
    logins: Logins = new Map(),
  ): Promise<Connection> {
    // With no home folder the SDK fails, even if it needs no file. Unlike HOME, this affects no program that we start.
    if (homeFolder(process.env) === undefined) process.env.USERPROFILE ??= devNull;
    const profile = await chooseProfile(target, variables);
    const region =
      target.region || variables.AWS_REGION || variables.AWS_DEFAULT_REGION || (await profileRegion(profile.name));
    const httpsAgent = await agentFor(variables, variables.AWS_CA_BUNDLE || profile.caBundle);
    const plain = {
      region,
      profile: profile.name,
      maxAttempts: 1,
      requestHandler: { connectionTimeout: 10_000, socketTimeout: 120_000, httpsAgent },
    };
    if (!logins.has(profile.name)) logins.set(profile.name, signIn(plain, profile, variables, operator));
    const { credentials, account } = await (logins.get(profile.name) as ReturnType<typeof signIn>);
    const { accountIds = [], place } = target.environment ?? {};
    if (accountIds.length === 0 || accountIds.includes(account))
      return new Connection({ ...plain, credentials }, account, target, operator);
    const message = `These credentials are for the account ${account}, and ${target.environmentName} allows only ${accountIds.join(", ")}.`;
    throw failure("wrong-account", message, { ...place, hint: "Choose another --profile, or correct AccountIDs." });
  }

  private constructor(
    readonly settings: ClientSettings,
    readonly account: string,
    readonly target: Target,
    readonly operator: Operator,
  ) {
    this.#cloudFormation = new CloudFormation(settings);
  }

  /** One CloudFormation request. By default, stopping the command ends its retries. */
  call<Name extends Action>(
    action: Name,
    input: Overloads<Name>["input"],
    retrying: Partial<Retrying> = {},
  ): Promise<Overloads<Name>["output"]> {
    const method = this.#cloudFormation[action] as (input: unknown) => Promise<Overloads<Name>["output"]>;
    const name = action.charAt(0).toUpperCase() + action.slice(1);
    return withRetries(name, () => method.call(this.#cloudFormation, input), {
      clock: this.operator.clock,
      signal: this.operator.signal,
      say: this.operator.say,
      ...retrying,
    });
  }

  /** Each page of a request that has `NextToken`, fetched as it is reached. */
  async *pages<Name extends Action>(
    action: Name,
    input: Overloads<Name>["input"],
    retrying?: Partial<Retrying>,
  ): AsyncGenerator<Overloads<Name>["output"]> {
    let NextToken: string | undefined;
    do {
      const page = await this.call(action, { ...(input as object), NextToken } as Overloads<Name>["input"], retrying);
      yield page;
      NextToken = (page as { NextToken?: string }).NextToken;
    } while (NextToken);
  }
}

async function signIn(
  settings: Omit<ClientSettings, "credentials">,
  profile: ProfileChoice,
  variables: NodeJS.ProcessEnv,
  operator: Operator,
): Promise<{ credentials: CredentialProvider; account: string }> {
  if (profile.missing !== undefined)
    operator.say(`The profile ${profile.missing} does not exist here, so the keys in the environment are used.`);
  const credentials = createCredentials(settings, profile, variables, operator);
  const sts = new STSClient({ ...settings, credentials });
  const { Account = "" } = await withRetries(
    "GetCallerIdentity",
    () => sts.send(new GetCallerIdentityCommand()),
    operator,
  );
  return { credentials, account: Account };
}

/** As for the AWS CLI, a bundle takes the place of the usual certificate authorities. */
async function agentFor(variables: NodeJS.ProcessEnv, caBundle: string | undefined): Promise<Agent | undefined> {
  const options: AgentOptions = caBundle === undefined ? {} : { ca: readText(".", caBundle) };
  if (variables.HTTPS_PROXY || variables.https_proxy)
    return new (await import("./proxy.js")).EnvironmentProxyAgent(options) as unknown as Agent;
  return caBundle === undefined ? undefined : new Agent({ ...options, keepAlive: true });
}

async function profileRegion(profile: string | undefined): Promise<string> {
  try {
    return await new STSClient({ profile }).config.region();
  } catch {
    throw failure("no-region", "No AWS region is set.", {
      hint: "Pass --region, set Region in the manifest, or set AWS_REGION.",
    });
  }
}
