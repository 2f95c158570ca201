import { Agent } from "node:https";

/** The `requestHandler` of an SDK client. */
export interface HttpOptions {
  readonly connectionTimeout: number;
  readonly socketTimeout: number;
  readonly httpsAgent: Agent | undefined;
}

/**
 * Each call of the result makes a new agent, because destroying a client destroys its agent. As in the AWS CLI, the
 * certificate authorities in `ca` take the place of the usual ones.
 */
export async function httpOptionsFactory(
  variables: NodeJS.ProcessEnv,
  ca: string | undefined,
): Promise<() => HttpOptions> {
  const proxy = variables.HTTPS_PROXY || variables.https_proxy ? await import("./proxy.js") : undefined;
  function createAgent(): Agent | undefined {
    if (proxy) return new proxy.EnvironmentProxyAgent(variables, ca === undefined ? {} : { ca }) as unknown as Agent;
    return ca === undefined ? undefined : new Agent({ ca, keepAlive: true });
  }
  return () => ({ connectionTimeout: 10_000, socketTimeout: 120_000, httpsAgent: createAgent() });
}
