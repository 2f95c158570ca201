import { failure } from "../../diagnostics/diagnostic.js";
import { child, type Value } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import type { LoadedPlugin } from "../../host/plugins.js";
import { lacksGrant } from "../../host/runtime/asks.js";
import type { RoleUse } from "../language/model.js";
import { isSecretName, type Layer, NO_VARIABLES, type Variable } from "./layer.js";
import { LookupViews, type ViewSource } from "./lookup-views.js";
import { unlessDefined } from "./role-variables.js";
import { type ScopeServices, type ScopeViews, VariableScope } from "./scope.js";

interface ScopeInput extends ViewSource {
  readonly use: RoleUse | undefined;
  /** The variables of one task, such as `item`. */
  readonly item: Layer | undefined;
  layers(use: RoleUse | undefined, item?: Layer): Layer[];
  /** With a plugin, calls have its grants. Without one, they have the user's authority. */
  services(plugin: LoadedPlugin | undefined): ScopeServices;
}

/** The scope of a task, in a role or not. */
export function taskScope(input: ScopeInput): VariableScope {
  const { use, item } = input;
  if (use?.role.plugin !== undefined) return roleScope(use.role.plugin, use, input);
  const layers = input.layers(use, item);
  return new VariableScope(layers, { ...input.services(undefined), views: new LookupViews(layers, input) });
}

/**
 * The scope of a shared role's task. Each variable is evaluated as its author's: the role's with the plugin's grants, and
 * the project's with the user's authority, in a scope of their own that the role cannot override.
 */
function roleScope(plugin: LoadedPlugin, written: RoleUse, input: ScopeInput): VariableScope {
  const { item, layers, services } = input;
  // `password: !Var password` hands over the variable of that name.
  const vars = new Map([...written.vars].filter(([name, { value }]) => child(value, "Fn::Var") !== name));
  const use = { ...written, vars };
  const ofProject = layers({ ...use, role: { ...use.role, plugin: undefined, defaults: NO_VARIABLES } });
  const ofUser = new LookupViews(ofProject, input);
  // Any layer that is added to a task of the role, such as an item, is the role's work.
  const views: ScopeViews = { get: (view) => ofUser.get(view), withLayer: () => views };
  const evaluated = (scope: VariableScope, { value, isAuthored }: Variable, readers: readonly string[]) =>
    isAuthored ? scope.evaluate(value, readers) : Promise.resolve(value);

  const project: VariableScope = new VariableScope([unlessDefined(use.role.defaults, ofProject), ...ofProject], {
    ...services(undefined),
    views,
    evaluateElsewhere: (_, variable, readers) => variable.author && evaluated(role, variable, readers),
  });

  async function given(name: string, variable: Variable, readers: readonly string[]): Promise<Value> {
    const value = await evaluated(project, variable, readers);
    if (written.vars.has(name) || plugin.grants.includes("secrets")) return value;
    const { sensitive, deferred } = valueStats(value);
    if (!sensitive && !deferred && !isSecretName(name)) return value;
    throw failure("ask-refused", lacksGrant(`Reading ${name}, which holds a secret,`, "secrets"), {
      hint: `To hand over this one alone, add ${name}: !Var ${name} to the vars of the role's entry.`,
    });
  }

  const role: VariableScope = new VariableScope(layers(use, item), {
    ...services(plugin),
    views,
    evaluateElsewhere(name, variable, readers) {
      const isForeign = variable.author !== plugin && ofProject.some((layer) => layer.get(name) === variable);
      return isForeign ? given(name, variable, readers) : undefined;
    },
  });
  return role;
}
