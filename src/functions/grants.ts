import { failure, type KombustionError } from "../diagnostics/diagnostic.js";
import { allowHint, type Grant, lacksGrant } from "../host/runtime/asks.js";
import type { Frame } from "./frame.js";

export function grantRefusal(what: string, grant: Grant): KombustionError {
  return failure("ask-refused", lacksGrant(what, grant), { hint: allowHint(grant) });
}

/** Throws if the caller is a plugin without the `secrets` grant. */
export function requireSecrets({ caller }: Frame, what: string): void {
  if (caller !== undefined && !caller.grants.includes("secrets")) throw grantRefusal(what, "secrets");
}
