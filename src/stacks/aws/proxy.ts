import type { Agent as HttpAgent } from "node:http";
import { type AgentOptions, Agent as HttpsAgent } from "node:https";
import { Agent, type AgentConnectOpts } from "agent-base";
import { HttpsProxyAgent } from "https-proxy-agent";

/** Honours `HTTPS_PROXY` and `NO_PROXY`, as the AWS CLI does and the SDK does not. */
export class EnvironmentProxyAgent extends Agent {
  readonly #direct = new HttpsAgent({ keepAlive: true });

  constructor(
    private readonly variables: NodeJS.ProcessEnv,
    options: AgentOptions,
  ) {
    super(options);
  }

  override connect(_request: unknown, { host = "", port }: AgentConnectOpts): HttpAgent {
    const proxy = proxyFor(host, port, this.variables);
    return proxy === undefined ? this.#direct : new HttpsProxyAgent(proxy);
  }

  override destroy(): void {
    this.#direct.destroy();
    super.destroy();
  }
}

/** The address of the proxy for an https request, or undefined if the request goes direct. */
export function proxyFor(host: string, port: number, variables: NodeJS.ProcessEnv): string | undefined {
  // npm passes its own settings to the scripts that it runs.
  const setting = (name: string): string =>
    [`npm_config_${name}`, name].map((key) => variables[key] || variables[key.toUpperCase()]).find(Boolean) ?? "";
  const proxy = setting("https_proxy");
  const exceptions = setting("no_proxy").toLowerCase().split(/[,\s]/).filter(Boolean);
  if (!proxy || exceptions.some((exception) => matches(exception, host, port))) return undefined;
  return proxy.includes("://") ? proxy : `https://${proxy}`;
}

/** An entry of `NO_PROXY` is a host, or a suffix that starts with `.` or `*`. Either may end in a port. */
function matches(entry: string, host: string, port: number): boolean {
  const [, name = entry, onlyPort = port] = /^(.+):(\d+)$/.exec(entry) ?? [];
  if (Number(onlyPort) !== Number(port)) return false;
  return /^[.*]/.test(name) ? host.endsWith(name.replace(/^\*/, "")) : host === name;
}
