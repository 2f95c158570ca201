import { withoutAddressPasswords } from "../../diagnostics/address-passwords.js";
import { failure } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { rewriteEntries } from "../../documents/rewrite.js";
import { REDACTED } from "../../documents/secrets.js";
import { child, isContainer, type Mapping, mapping, type Value } from "../../documents/value.js";
import { blended } from "../variables/blend.js";
import { isSecretName, type Layer, type Variable } from "../variables/layer.js";
import { ALL, type Inventory } from "./inventory.js";

/** Describes the named hosts and groups, or else the group `all`. Calls in their variables are not evaluated. */
export function describeInventory(
  inventory: Inventory,
  hosts: readonly string[] = [],
  groups?: readonly string[],
): Mapping {
  const each = (
    names: readonly string[],
    kind: string,
    known: ReadonlyMap<string, unknown>,
    describe: (name: string) => Value,
  ) => {
    const unknown = names.find((name) => !known.has(name));
    if (unknown !== undefined)
      throw failure("bad-flag", `The inventory has no ${kind} called ${unknown}.`, {
        hint: suggest(unknown, known.keys()),
      });
    return names.length === 0 ? undefined : new Map(names.map((name) => [name, describe(name)]));
  };
  return mapping({
    groups: each(groups ?? (hosts.length === 0 ? [ALL] : []), "group", inventory.groups, (name) => {
      const { subgroups, variables } = inventory.group(name);
      return mapping({
        subgroups: [...(name === ALL ? inventory.groups.keys() : subgroups)].filter((one) => one !== ALL).sort(),
        hosts: inventory.hostsOf([name]),
        ...describeVariables(variables ? [variables] : []),
      });
    }),
    hosts: each(hosts, "host", inventory.hosts, (name) => {
      const own = inventory.hosts.get(name)?.variables;
      const layers = [...inventory.groupLayers(name), ...(own ? [own] : [])];
      return mapping({ groups: [...inventory.groupsOf(name)], ...describeVariables(layers) });
    }),
  });
}

/** `origins` go from the lowest precedence to the highest. */
function describeVariables(layers: readonly Layer[]): { variables: Mapping; origins: Mapping } {
  const names = [...new Set(layers.flatMap((layer) => [...layer.keys()]))].sort();
  const definitions = (name: string): Variable[] => layers.flatMap((layer) => layer.get(name) ?? []);
  const shown = (name: string): Value =>
    isSecretName(name)
      ? REDACTED
      : blended(definitions(name).map(({ value, replaces }) => ({ value: withoutSecrets(value), replaces })));
  return {
    variables: new Map(names.map((name) => [name, shown(name)])),
    origins: new Map(names.map((name) => [name, definitions(name).map(({ origin }) => origin())])),
  };
}

/** A call's arguments may hold a secret, and so may an address. */
function withoutSecrets(value: Value): Value {
  if (typeof value === "string") return withoutAddressPasswords(value);
  const call = child(value, "Fn::Call") ?? child(value, "Fn::Deferred");
  if (call !== undefined) return `(a call of ${Array.isArray(call) ? call[0] : call})`;
  return isContainer(value) ? rewriteEntries(value, withoutSecrets) : value;
}
