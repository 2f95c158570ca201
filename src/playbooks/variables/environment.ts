import { Sensitive, type Value } from "../../documents/value.js";
import { dataLayer, type Layer } from "./layer.js";

const LEFT_OUT = new Set([
  ...["PWD", "OLDPWD", "SHLVL", "_", "SSH_AUTH_SOCK", "SSH_AGENT_PID"],
  ...["TERM_SESSION_ID", "XPC_FLAGS", "XPC_SERVICE_NAME"],
]);

const made = new WeakSet<Sensitive<Value>>();

/** `ENV_NAME` is how a Jet playbook is given a secret, so a file that uses one has no diff shown. */
export function environmentLayer(variables: NodeJS.ProcessEnv): Layer {
  const values = new Map<string, Value>();
  for (const [name, text] of Object.entries(variables)) {
    if (text === undefined || LEFT_OUT.has(name)) continue;
    const secret = new Sensitive(text);
    made.add(secret);
    values.set(`ENV_${name}`, secret);
  }
  return dataLayer(values, "the environment");
}

/** Most are no secret, and masking such a one as `root` would garble all other output. */
export const isFromEnvironment = (secret: Sensitive<Value>): boolean => made.has(secret);
