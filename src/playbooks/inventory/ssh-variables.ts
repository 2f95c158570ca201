import { failure } from "../../diagnostics/diagnostic.js";
import { NAME } from "../language/names.js";
import type { Layer } from "../variables/layer.js";

export const SSH_VARIABLES = {
  type: "object",
  properties: {
    jet_ssh_hostname: NAME,
    jet_ssh_user: NAME,
    jet_ssh_port: { type: "integer", minimum: 1, maximum: 65535 },
    jet_ssh_private_key_file: NAME,
    jet_ssh_private_key_passphrase: { type: "string" },
    jet_ssh_key_comment: NAME,
  },
} as const;

export const SSH_NAMES = Object.keys(SSH_VARIABLES.properties);

/** The variables that decide which machine and account a task acts on. */
export const ADDRESS_NAMES = ["jet_ssh_hostname", "jet_ssh_user", "jet_ssh_port"];

/**
 * As in Jet, later variables replace all the earlier ones of a group or a host. Throws if that would drop its address.
 */
export function replaceVariables(owner: { variables?: Layer }, variables: Layer, source: string): void {
  const lost = ADDRESS_NAMES.find((name) => owner.variables?.has(name) && !variables.has(name));
  if (lost !== undefined) {
    const origin = owner.variables?.get(lost)?.origin();
    throw failure("inventory", `${source} replaces all the earlier variables, and so drops ${lost} (${origin}).`, {
      hint: `Give ${lost} there too, or move these variables to a group of their own.`,
    });
  }
  owner.variables = variables;
}
