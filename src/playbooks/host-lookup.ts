import { failure } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import { suggest } from "../diagnostics/suggest.js";
import { type Mapping, mapping, type Value } from "../documents/value.js";
import { type Frame, roleCaller } from "../functions/frame.js";
import type { LoadedPlugin } from "../host/plugins.js";
import { ALL } from "./inventory/inventory.js";
import type { Play, RoleUse } from "./language/model.js";
import { readPlaybooks } from "./language/playbook.js";
import { ReadContext } from "./language/read-context.js";
import { HostState } from "./run/host-state.js";
import type { PlaybookJob } from "./run/job.js";
import { lookupSite } from "./tasks/lookup-site.js";
import { Calls } from "./variables/calls.js";
import { dataLayer, type Layer, NO_VARIABLES } from "./variables/layer.js";
import { layersOfPlay } from "./variables/lookup-views.js";
import { taskScope } from "./variables/role-scope.js";
import type { ScopeServices } from "./variables/scope.js";

interface Viewpoint {
  /** May be left out if the inventory has one host. */
  readonly host: string | undefined;
  readonly role: string | undefined;
  /** Stand in for those of the host, which is not reached. */
  readonly facts: Mapping;
}

const NO_PLAY: Pick<Play, "playbook" | "defaults" | "vars"> = { playbook: "", defaults: NO_VARIABLES, vars: [] };

/** Runs `work` as if the first task of a play, or of a role in it, made the call on a host. */
export async function asHost(
  job: PlaybookJob,
  viewpoint: Viewpoint,
  report: Report,
  work: (frame: Frame) => Promise<Value>,
): Promise<Value> {
  const { inventory } = job;
  const names = [...inventory.hosts.keys()];
  const name = viewpoint.host ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined || !inventory.hosts.has(name)) {
    throw failure("inventory", name === undefined ? "No host is named." : `The inventory has no host called ${name}.`, {
      hint:
        (name && suggest(name, inventory.isLocal ? [] : names)) ?? "Pass --inventory, and one of its hosts as --host.",
    });
  }
  const { play, use } = await findPlay(job, name, viewpoint.role, report);
  const host = new HostState(name, inventory, job.functionContext, job.extraVariables, { started: 0 });
  host.addFacts(viewpoint.facts);
  const groupNames = inventory
    .groupsOf(name)
    .filter((group) => group !== ALL)
    .sort();
  const builtIns = dataLayer(mapping({ inventory_hostname: name, group_names: groupNames }), "the inventory");
  const layers = (ofRole: RoleUse | undefined): Layer[] => {
    const own = host.layers(play, ofRole);
    return [new Map([...builtIns].filter(([key]) => !own.some((layer) => layer.has(key)))), ...own];
  };
  const plugin = use?.role.plugin;
  // As in a run, a shared role has its plugin's grants, and the user's calls do not see its data.
  const callsOf = (author: LoadedPlugin | undefined): Calls => {
    const site = lookupSite(name, inventory, play, author === plugin ? use : undefined);
    return new Calls(host.functionContext, (found) => report.add([found]), site, notGathered, roleCaller(author));
  };
  const services = (author: LoadedPlugin | undefined): ScopeServices => ({
    facts: host.functionContext.facts,
    calls: async () => callsOf(author),
    resolve: async (deferred) => deferred,
    onReveal: () => {},
  });
  const scope = taskScope({
    use,
    item: undefined,
    layers,
    ofPlay: () => layersOfPlay(name, inventory, play, job.extraVariables),
    services,
    viewServices: () => services(undefined),
  });
  return callsOf(plugin).within(() => ({}), { scope, readers: [] }, work);
}

/** The first play that runs on the host, and has the role. */
async function findPlay(
  { playbooks, paths, inventory, functionContext }: PlaybookJob,
  host: string,
  role: string | undefined,
  report: Report,
): Promise<{ play: Play; use?: RoleUse | undefined }> {
  if (playbooks.length === 0 && role === undefined) return { play: NO_PLAY as Play };
  if (playbooks.length === 0)
    throw failure("bad-flag", "--role needs --playbook.", { hint: "Name the playbook that uses the role." });
  const all = await readPlaybooks(playbooks, paths, new ReadContext(functionContext, report));
  report.throwIfFailed();
  const plays = all.filter(({ groups }) => groups.some(({ name }) => inventory.groupsOf(host).includes(name)));
  const [first] = plays;
  if (first === undefined)
    throw failure("inventory", `No play of ${playbooks[0]} runs on ${host}.`, {
      hint: "Check --host and --inventory.",
    });
  if (role === undefined) return { play: first };
  const uses = plays.flatMap((play) => play.steps.flatMap(({ use }) => (use ? [{ play, use }] : [])));
  const found = uses.find(({ use }) => use.role.name === role);
  if (found !== undefined) return found;
  throw failure("unknown-role", `No play of ${playbooks[0]} runs the role ${role} on ${host}.`, {
    hint: suggest(role, new Set(uses.map(({ use }) => use.role.name))),
  });
}

async function notGathered(): Promise<Mapping> {
  throw failure("unknown-fact", "This needs a fact of the host, and the lookup command reaches no host.", {
    hint: "Pass --facts, with a file such as facter --json prints.",
  });
}
