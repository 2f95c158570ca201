import { GuestFault } from "./serialise.js";

type MemberDefinition = Record<string, unknown>;
type MemberDefinitions = Record<string, MemberDefinition | undefined>;

export interface PluginDefinition {
  prefix?: unknown;
  description?: unknown;
  examples?: unknown;
  types?: unknown;
  parsers?: MemberDefinitions;
  functions?: MemberDefinitions;
  backends?: MemberDefinitions;
  modules?: MemberDefinitions;
  steps?: MemberDefinitions;
}

const refuse = (message: string): never => {
  throw new GuestFault("bad-plugin", message);
};

const each = (members: MemberDefinitions, describe: (member: MemberDefinition, name: string) => unknown): unknown =>
  Object.fromEntries(Object.entries(members).map(([name, member]) => [name, describe(member ?? {}, name)]));

/**
 * Describes a plugin as data for the host. Its functions cannot leave the sandbox, so their presence is checked here.
 */
export function describePlugin(plugin: PluginDefinition): unknown {
  const {
    prefix,
    description,
    examples,
    parsers = {},
    functions = {},
    backends = {},
    modules = {},
    steps = {},
  } = plugin;
  if (prefix === undefined) refuse("Its default export must be definePlugin({ prefix: …, … }).");
  for (const name of ["function", "backend"]) {
    if (name in plugin) refuse(`It has the key ${name}, which should be ${name}s.`);
  }
  for (const [name, parser] of Object.entries(parsers)) {
    if (typeof parser?.parse !== "function") refuse(`parsers.${name} has no parse function.`);
  }
  return {
    prefix,
    description,
    examples,
    types: plugin.types,
    parsers,
    steps: each(steps, (declared) => ({ ...declared, runs: typeof declared.run === "function" })),
    modules: each(modules, describeModule),
    functions: each(functions, describeFunction),
    backends: each(backends, describeBackend),
  };
}

function describeFunction(declared: MemberDefinition, name: string): unknown {
  if (!Array.isArray(declared.dispatch)) refuse(`functions.${name} must be { dispatch: [{ params, run }] }.`);
  const dispatch = (declared.dispatch as (MemberDefinition | undefined)[]).map((signature, at) => {
    const run = signature?.run;
    if (typeof run !== "function") return refuse(`functions.${name}.dispatch[${at}] has no run function.`);
    return { ...signature, params: signature?.params ?? Array.from({ length: run.length }, () => ({})) };
  });
  return { ...declared, dispatch };
}

function describeBackend(declared: MemberDefinition, name: string): unknown {
  const methods = ["data_hash", "lookup_key"].filter((method) => typeof declared[method] === "function");
  if (methods.length === 0) refuse(`backends.${name} has no data_hash or lookup_key function.`);
  return { description: declared.description, methods };
}

function describeModule(declared: MemberDefinition): unknown {
  const steps = ["query", "create", "modify", "remove", "execute", "passive"];
  return { ...declared, methods: steps.filter((method) => typeof declared[method] === "function") };
}
