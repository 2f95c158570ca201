import { Sensitive, type Value } from "../../documents/value.js";
import { dataLayer, type Layer } from "./layer.js";

const LEFT_OUT = new Set([
  "PWD",
  "OLDPWD",
  "SHLVL",
  "_",
  "SSH_AUTH_SOCK",
  "SSH_AGENT_PID",
  "TERM_SESSION_ID",
  "XPC_FLAGS",
  "XPC_SERVICE_NAME",
]);

// Masking such a value as `root` or `1` would garble all other output.
const WELL_KNOWN = /^(HOME|USER|LOGNAME|HOSTNAME|PATH|SHELL|TERM|TMPDIR|TZ|LANG|LC_\w+)$/;
const SWITCH = /^(.{0,2}|true|false|yes|off)$/i;
const SECRET_NAME = /PIN|PASS|PW|SECRET|TOKEN|KEY|CODE|OTP|CRED|AUTH/i;

/**
 * The `ENV_NAME` variables. Jet playbooks get secrets this way, so each is Sensitive unless it is plainly no secret.
 */
export function environmentLayer(variables: NodeJS.ProcessEnv): Layer {
  const values = new Map<string, Value>();
  for (const [name, text] of Object.entries(variables)) {
    if (text === undefined || LEFT_OUT.has(name)) continue;
    const isPlain = WELL_KNOWN.test(name) || (SWITCH.test(text) && !SECRET_NAME.test(name));
    values.set(`ENV_${name}`, isPlain ? text : new Sensitive(text));
  }
  return dataLayer(values, "the environment");
}
