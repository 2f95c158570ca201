import { resolve } from "node:path";
import { type Diagnostic, failure } from "../../diagnostics/diagnostic.js";
import type { Value } from "../../documents/value.js";
import { homeFolder } from "../../host/home.js";
import type { HostTarget } from "../connections/target.js";
import { LOCALHOST } from "../inventory/inventory.js";
import { ADDRESS_NAMES, SSH_NAMES, SSH_VARIABLES } from "../inventory/ssh-variables.js";
import { readShape } from "../language/files.js";
import type { Play } from "../language/model.js";
import type { RunContext } from "../run/context.js";
import type { HostState } from "../run/host-state.js";
import type { VariableScope } from "../variables/scope.js";
import { TaskScopes } from "./task-scopes.js";

const LOGIN_NAMES = ["jet_ssh_user", "jet_ssh_private_key_file", "jet_ssh_key_comment"];

interface CachedTarget {
  readonly target: Promise<HostTarget>;
  /** The host's `addressChanges` when the target was worked out. */
  readonly changes: number;
}

const targets = new WeakMap<Play, Map<HostState, CachedTarget>>();

function cachedTarget(host: HostState, play: Play, run: RunContext): CachedTarget {
  const known = targets.get(play) ?? new Map<HostState, CachedTarget>();
  targets.set(play, known);
  if (!known.has(host)) {
    known.set(host, { target: findTarget(host, play, run), changes: host.addressChanges });
    if (host.addressChanges > 0 && !run.inventory.isLocal) {
      const message = "This play reaches the host by the jet_ssh_ variables that an earlier task set.";
      run.emit({ event: "diagnostic", host: host.name, diagnostic: { severity: "note", code: "notice", message } });
    }
  }
  return known.get(host) as CachedTarget;
}

/** The host's address, which is fixed for the whole of a play. */
export const targetOf = (host: HostState, play: Play, run: RunContext): Promise<HostTarget> =>
  cachedTarget(host, play, run).target;

/** Throws if a task of this play has given the host another address, since the task could be meant for either. */
export async function requireSameAddress(host: HostState, play: Play, run: RunContext): Promise<void> {
  const { target, changes } = cachedTarget(host, play, run);
  if (changes === host.addressChanges) return;
  const [{ ssh: before }, { ssh: after }] = [await target, await findTarget(host, play, run)];
  const changed = (["hostname", "port", "user"] as const).find((part) => before?.[part] !== after?.[part]);
  if (changed === undefined) return;
  throw failure(
    "bad-variables",
    `A task has changed jet_ssh_${changed}, but this play keeps ${host.name} where it was.`,
    {
      hint: "Start a new play after that task, to act at the new address. To act at the old one, put that task last.",
    },
  );
}

/** Explains why `localhost` was tried by SSH. It may have inherited a port that was meant for other hosts. */
export function withSshHint(found: Diagnostic, { ssh }: HostTarget): Diagnostic {
  if (found.code !== "unreachable" || ssh?.hostname !== LOCALHOST) return found;
  const reason = "localhost is reached by SSH, as it has a port, user or key. If this machine is meant, give it none.";
  return { ...found, hint: [found.hint, reason].filter(Boolean).join(" ") };
}

/** A host's variables beat the play's keys, which beat the flags. */
async function findTarget(host: HostState, play: Play, run: RunContext): Promise<HostTarget> {
  const { name } = host;
  if (run.inventory.isLocal) return { name, ssh: undefined };
  const scopes = new TaskScopes(run, host, play, undefined, (diagnostic) =>
    run.emit({ event: "diagnostic", host: name, diagnostic }),
  );
  const scope = scopes.scope();
  const read = (keys: readonly string[]) => readSshVariables(keys, name, scope, scopes);
  // An address that all hosts share, such as a lookup, is not meant for the one called localhost.
  const isNamed = name === LOCALHOST && !host.hasOwn("jet_ssh_hostname");
  const place = await read(isNamed ? ["jet_ssh_port"] : ["jet_ssh_hostname", "jet_ssh_port"]);
  const { jet_ssh_hostname: hostname = name, jet_ssh_port: port = play.sshPort ?? run.settings.port } = place;
  if (hostname === LOCALHOST && port === undefined && !hasOwnLogin(host, play)) {
    if (!isNamed) requireLocalMeant(name, scope, run);
    return { name, ssh: undefined };
  }
  const given = await read(SSH_NAMES.filter((key) => key !== "jet_ssh_hostname"));
  const { variables, directory } = host.functionContext.workspace;
  const keyFile = given.jet_ssh_private_key_file?.replace(/^~(?=\/)/, () => homeFolder(variables) ?? "~");
  return {
    name,
    ssh: {
      hostname,
      user: given.jet_ssh_user ?? play.sshUser ?? run.settings.user,
      port,
      keyFile: keyFile && resolve(directory, keyFile),
      passphrase: given.jet_ssh_private_key_passphrase ?? (variables.JET_SSH_PRIVATE_KEY_PASSPHRASE || undefined),
      keyComment: given.jet_ssh_key_comment ?? (variables.JET_SSH_KEY_COMMENT || undefined),
    },
  };
}

async function readSshVariables(keys: readonly string[], host: string, scope: VariableScope, scopes: TaskScopes) {
  const values = new Map<string, Value>();
  for (const key of keys.filter((one) => scope.has(one))) {
    const value = scopes.reveal(await scope.resolveDeferreds(await scope.raw(key)));
    if (ADDRESS_NAMES.includes(key) && (value === null || value === "")) {
      throw failure("bad-variables", `${key} (${scope.definitions(key).at(-1)?.origin()}) is empty for ${host}.`, {
        hint: "Give it a value, or remove it to use the default.",
      });
    }
    const isPort = key === "jet_ssh_port" && typeof value === "string" && /^\d+$/.test(value);
    values.set(key, isPort ? Number(value) : value);
  }
  return readShape(values, SSH_VARIABLES, { code: "bad-variables", subject: `The host ${host}`, place: {} });
}

/** Whether the host has its own user or key. Those that `localhost` only inherits are meant for the other hosts. */
function hasOwnLogin(host: HostState, play: Play): boolean {
  const withAddress = host.layers(play).filter((layer) => host.name !== LOCALHOST && layer.has("jet_ssh_hostname"));
  return LOGIN_NAMES.some((key) => host.hasOwn(key) || withAddress.some((layer) => layer.has(key)));
}

/** Refuses `localhost` as an address from a task's result or a stack's output, where it may mean another machine. */
function requireLocalMeant(host: string, scope: VariableScope, { inventory, settings }: RunContext): void {
  const variable = scope.definitions("jet_ssh_hostname").at(-1);
  const ofInventory = [...inventory.groupLayers(host), inventory.hosts.get(host)?.variables];
  if (variable === undefined || variable.isAuthored || settings.allowsLocalDelegation) return;
  if (ofInventory.some((layer) => layer?.get("jet_ssh_hostname") === variable)) return;
  throw failure(
    "inventory",
    `The address of ${host} is localhost (from ${variable.origin()}), which means this machine.`,
    {
      hint: "Correct the address or, if this machine is meant, pass --allow-localhost-delegation.",
    },
  );
}
