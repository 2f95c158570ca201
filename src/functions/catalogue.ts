import { failure, KombustionError } from "../diagnostics/diagnostic.js";
import { nearest, suggest } from "../diagnostics/suggest.js";
import type { LoadedPlugin } from "../host/plugins.js";
import type { CallBudget } from "./call-budget.js";
import type { FunctionContext } from "./context.js";
import { CORE_FUNCTIONS } from "./core/index.js";
import type { Callee, Caller, Catalogue } from "./frame.js";
import { grantRefusal } from "./grants.js";
import type { MemberKind, PluginMember } from "./member.js";

/** The core functions, and the members of the project's plugins. */
export class ProjectCatalogue implements Catalogue {
  constructor(
    private readonly context: FunctionContext,
    private readonly budget: CallBudget,
  ) {}

  async find(name: string, caller: Caller | undefined): Promise<Callee> {
    const core = CORE_FUNCTIONS.get(name);
    if (core !== undefined) return { name, core };
    const isCorelike = !name.includes("::") && nearest(name, CORE_FUNCTIONS.keys(), 2);
    if (isCorelike) throw unknown("function", name, `Did you mean ${isCorelike}?`);
    return this.findMember("functions", name, caller?.plugin);
  }

  async findMember(section: MemberKind, name: string, asker?: LoadedPlugin): Promise<PluginMember> {
    const plugins = await this.#plugins();
    const under = (namespace: string, plugin: LoadedPlugin): PluginMember | undefined => {
      const key = name.slice(namespace.length + 2);
      const has =
        name.startsWith(`${namespace.toLowerCase()}::`) && Object.hasOwn(plugin.running.description[section], key);
      return has ? { name: `${plugin.prefix.toLowerCase()}::${key}`, plugin, key } : undefined;
    };
    const byAlias = (plugin: LoadedPlugin): PluginMember | undefined => under(plugin.prefix, plugin);
    const byOwnPrefix = (plugin: LoadedPlugin): PluginMember | undefined =>
      under(plugin.running.description.prefix, plugin);
    const first = (find: typeof byAlias): PluginMember | undefined => plugins.map(find).find(Boolean);
    // A plugin's code cannot know the aliases that a manifest gives to it or to others.
    const found = asker === undefined ? first(byAlias) : (byOwnPrefix(asker) ?? first(byAlias) ?? first(byOwnPrefix));
    if (found !== undefined) return found;
    const known = plugins.flatMap(({ prefix, running }) =>
      Object.keys(running.description[section]).map((key) => `${prefix.toLowerCase()}::${key}`),
    );
    const meant = first(byOwnPrefix)?.name ?? known.find((one) => one.endsWith(`::${name}`));
    const hint = meant ? `Did you mean ${meant}?` : name.includes("::") ? suggest(name, known) : undefined;
    const otherwise = name.includes("::") ? "Add its plugin with kombustion add." : OTHER_NAMES[section];
    const [, prefix, shipped] = /^(kombustion::(host|network|policy|serverless|storage))::/.exec(name) ?? [];
    const isAbsent = shipped && !plugins.some(({ running }) => running.description.prefix.toLowerCase() === prefix);
    throw unknown(
      section.slice(0, -1),
      name,
      isAbsent ? `Run kombustion add kombustion:${shipped}.` : (hint ?? otherwise),
    );
  }

  async #plugins(): Promise<readonly LoadedPlugin[]> {
    try {
      return await this.context.plugins();
    } catch (error) {
      throw error instanceof KombustionError ? this.budget.stop(error.diagnostics) : error;
    }
  }
}

const OTHER_NAMES: Record<MemberKind, string> = {
  functions: "kombustion docs functions lists them all.",
  backends: "Use data_hash with yaml_data or json_data, or a plugin's backend, such as acme::vault.",
  modules: "kombustion docs modules lists them all.",
  steps: "Use cue, or a plugin's step, such as acme::name.",
};

function unknown(what: string, name: string, hint: string): KombustionError {
  return failure(`unknown-${what}`, `There is no ${what} called ${name}.`, { hint });
}

/**
 * Throws unless `caller`, or the user if there is none, may use the function. `when` says whether it is being called
 * now, called while a Deferred is resolved, or turned into a Deferred.
 */
export function checkPermitted(
  callee: Callee,
  caller: Caller | undefined,
  when: "now" | "deferred" | "deferring",
): void {
  const { name } = callee;
  if (when === "deferring" && caller?.isRole && !caller.grants.includes("secrets"))
    throw grantRefusal(`Deferring ${name}`, "secrets");
  if (!("core" in callee)) {
    if (caller === undefined || caller.plugin === callee.plugin || caller.grants.length > 0) return;
    const theirs = callee.plugin.grants.map((grant) => `"${grant}"`).join(", ");
    const message = `${name} is another plugin's${theirs && `, granted ${theirs}`}. A plugin with no grant may call only its own functions and pure core ones.`;
    throw failure("ask-refused", message);
  }
  const { grant, when: allowed } = callee.core;
  // The grant that lets a plugin return a Deferred covers the functions that exist for that purpose.
  const isCovered = when === "deferring" && allowed === "deferred";
  // Without the grant, a role's lookup sees only the role's own data.
  const isOwnData = name === "lookup" && caller?.isRole === true;
  if (caller !== undefined && grant !== undefined && !caller.grants.includes(grant) && !isCovered && !isOwnData) {
    throw grantRefusal(`Calling ${name}`, grant);
  }
  if (allowed === "deferred" && when === "now") {
    throw failure("deferred-only", `${name} can be called only when applying, since its answer can change.`, {
      hint: `Defer it: !Deferred [${name}, …].${name === "read_file" ? " For a file of the project, call file instead." : ""}`,
    });
  }
  if (allowed === "now" && when === "deferring") {
    throw failure("bad-deferred", `${name} is a statement, and cannot be deferred.`, { hint: "Use !Call." });
  }
}
