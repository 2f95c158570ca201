import { resolve } from "node:path";
import { failure } from "../../diagnostics/diagnostic.js";
import { mapping, type Value } from "../../documents/value.js";
import { homeFolder } from "../../host/home.js";
import type { Access, Elevation, Target } from "../connections/target.js";
import { render, type Template } from "../handlebars/index.js";
import { LOCALHOST } from "../inventory/inventory.js";
import { readShape } from "../language/files.js";
import type { Play } from "../language/model.js";
import { NAME } from "../language/names.js";
import type { RunContext } from "../run/context.js";
import type { HostState } from "../run/host-state.js";
import { dataLayer } from "../variables/layer.js";
import { VariableScope } from "../variables/scope.js";
import { TaskScopes } from "./task-scopes.js";

/** Where a task acts, and as whom. */
export interface Reach {
  readonly target: Target;
  readonly access: Access;
}

const SSH_VARIABLES = {
  type: "object",
  properties: {
    ...{ jet_ssh_hostname: NAME, jet_ssh_user: NAME, jet_ssh_private_key_file: NAME, jet_ssh_key_comment: NAME },
    jet_ssh_port: { type: "integer", minimum: 1, maximum: 65535 },
    jet_ssh_private_key_passphrase: { type: "string" },
  },
} as const;

const targets = new WeakMap<Play, Map<HostState, Promise<Target>>>();

/** A host's variables beat the play's keys, which beat the flags. */
export function targetOf(host: HostState, play: Play, run: RunContext): Promise<Target> {
  const known = targets.get(play) ?? new Map<HostState, Promise<Target>>();
  targets.set(play, known);
  if (!known.has(host)) known.set(host, findTarget(host, play, run));
  return known.get(host) as Promise<Target>;
}

async function findTarget(host: HostState, play: Play, run: RunContext): Promise<Target> {
  const { name } = host;
  if (name === LOCALHOST) return { name, ssh: undefined };
  const scopes = new TaskScopes(run, host, play, undefined, () => {});
  const scope = scopes.scope();
  const values = new Map<string, Value>();
  for (const key of Object.keys(SSH_VARIABLES.properties))
    if (scope.has(key)) values.set(key, scopes.reveal(await scope.settled(await scope.raw(key))));
  const port = values.get("jet_ssh_port");
  if (typeof port === "string" && /^\d+$/.test(port)) values.set("jet_ssh_port", Number(port));
  const given = readShape(values, SSH_VARIABLES, { code: "bad-variables", subject: `The host ${name}`, place: {} });
  const { variables, directory } = host.surroundings.workspace;
  const { jet_ssh_hostname: hostname = name, jet_ssh_private_key_file: keyFile } = given;
  if (hostname === LOCALHOST) return { name, ssh: undefined };
  return {
    name,
    ssh: {
      hostname,
      user: given.jet_ssh_user ?? play.sshUser ?? run.settings.user,
      port: given.jet_ssh_port ?? play.sshPort ?? run.settings.port,
      keyFile:
        keyFile &&
        resolve(
          directory,
          keyFile.replace(/^~(?=\/)/, () => homeFolder(variables) ?? "~"),
        ),
      passphrase: given.jet_ssh_private_key_passphrase ?? (variables.JET_SSH_PRIVATE_KEY_PASSPHRASE || undefined),
      keyComment: given.jet_ssh_key_comment ?? (variables.JET_SSH_KEY_COMMENT || undefined),
    },
  };
}

/** Throws unless a task of `from` may act on `name`. */
export function checkDelegate(name: string, from: string, isKnown: boolean, isLocalAllowed: boolean | undefined): void {
  if (name === LOCALHOST && from !== LOCALHOST && !isLocalAllowed) {
    throw failure("delegation", "This task would run on the controller, for another host.", {
      hint: "Pass --allow-localhost-delegation if that is what you want.",
    });
  }
  if (name !== LOCALHOST && !isKnown)
    throw failure("delegation", `The task is delegated to ${name}, which is not in the inventory.`, {
      hint: "Add it to a group.",
    });
}

export function elevation(user: string | undefined, template: Template | undefined): Elevation | undefined {
  if (user === undefined) return undefined;
  return { user, template: template && wrappers(template) };
}

const renderers = new WeakMap<Template, NonNullable<Elevation["template"]>>();

/** One function for each template, by which a connection knows a shell that it has already started. */
function wrappers(template: Template): NonNullable<Elevation["template"]> {
  const refuse = (): never => {
    throw failure("bad-play", "A sudo_template cannot call functions.", {
      hint: "Use only jet_sudo_user and jet_command.",
    });
  };
  const wrap = async (user: string, command: string): Promise<string> => {
    const layer = dataLayer(mapping({ jet_sudo_user: user, jet_command: command }), "sudo");
    const reader = { facts: new Map(), calls: refuse, resolve: refuse, onReveal: refuse };
    return (await render(template, new VariableScope([layer], reader))) as string;
  };
  if (!renderers.has(template)) renderers.set(template, wrap);
  return renderers.get(template) as typeof wrap;
}
