import { createPrivateKey, type KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { readText } from "../../documents/files.js";
import type { Workspace } from "../../host/project.js";
import type { ResolvedLevel } from "./locations.js";

const DEFAULT_FILE = "keys/private_key.pkcs7.pem";
const VARIABLE_OPTIONS = ["pkcs7_private_key_env_var", "pkcs7_b64_private_key_env_var"];

export interface PrivateKey {
  readonly key: KeyObject;
  /** The file or the variable that it came from. */
  readonly origin: string;
  /** The plain text of each value that the key has decrypted. */
  readonly decrypted: Map<string, string>;
}

// Each key is read once for a workspace, so that all hosts share its decrypted values.
const keys = new WeakMap<Workspace, Map<string, PrivateKey>>();

/** The level's key. As in eyaml, a variable that is set beats the file. */
export function privateKeyOf({ options, config, name, place }: ResolvedLevel, workspace: Workspace): PrivateKey {
  const { directory, variables } = workspace;
  const refuse = (cause: string, hint: string): Error =>
    failure("eyaml", `The level ${name} has an encrypted value, but ${cause}.`, { ...place, hint });
  function option(key: string, shape: RegExp, wanted: string): string | undefined {
    const value = options.get(key) ?? undefined;
    // A key that was pasted in place of its name must not be repeated in a message.
    if (value === undefined || (typeof value === "string" && shape.test(value))) return value;
    throw failure("eyaml", `The option ${key} of the level ${name} must be ${wanted}.`, {
      ...place,
      sourceLine: undefined,
    });
  }
  const names = VARIABLE_OPTIONS.map((key) => option(key, /^\w{1,200}$/, "the name of an environment variable"));
  const variable = names.find((one) => one !== undefined && Object.hasOwn(variables, one) && variables[one]);
  const written = option("pkcs7_private_key", /^(?!.*-----).{1,500}$/, "the path of a file") ?? DEFAULT_FILE;
  const file = isAbsolute(written) ? written : join(config.folder, written);
  const origin = variable === undefined ? file : `the variable ${variable}`;
  const known = keys.get(workspace) ?? new Map<string, PrivateKey>();
  keys.set(workspace, known);
  if (known.has(origin)) return known.get(origin) as PrivateKey;

  if (variable === undefined && !existsSync(resolve(directory, file))) {
    const unset = names.find(Boolean);
    throw refuse(
      `${unset === undefined ? "" : `${unset} is not set, and `}there is no private key at ${file}`,
      "Give the level the option pkcs7_private_key with the key's path, or pkcs7_private_key_env_var with a variable that holds the key.",
    );
  }
  const text = variable === undefined ? readText(directory, file) : (variables[variable] as string);
  const key = rsaKeyIn(variable !== undefined && variable === names[1] ? Buffer.from(text, "base64").toString() : text);
  if (key === undefined) {
    throw refuse(
      `${origin} does not hold an RSA private key`,
      "It must be in PEM form with no passphrase, like the private_key.pkcs7.pem that eyaml createkeys writes.",
    );
  }
  known.set(origin, { key, origin, decrypted: new Map() });
  return known.get(origin) as PrivateKey;
}

/** A secret store or an editor may have indented the key's lines, joined them, or written their ends as `\n`. */
function rsaKeyIn(text: string): KeyObject | undefined {
  const [, rsa, body = ""] = /-----BEGIN (RSA )?PRIVATE KEY-----([^-]+)-----END/.exec(text) ?? [];
  try {
    const der = Buffer.from(body.replace(/\\[rn]/g, ""), "base64");
    const key = createPrivateKey({ key: der, format: "der", type: rsa ? "pkcs1" : "pkcs8" });
    return key.asymmetricKeyType === "rsa" ? key : undefined;
  } catch {
    return undefined;
  }
}
