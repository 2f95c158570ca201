import { failure } from "../../diagnostics/diagnostic.js";
import { mapping } from "../../documents/value.js";
import type { HostTarget, SessionOptions, SudoOptions } from "../connections/target.js";
import { render, type Template } from "../handlebars/index.js";
import { LOCALHOST } from "../inventory/inventory.js";
import { dataLayer } from "../variables/layer.js";
import { VariableScope } from "../variables/scope.js";

/** The host that a task acts on, and the user that it acts as. */
export interface TaskDestination {
  readonly target: HostTarget;
  readonly sessionOptions: SessionOptions;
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

export function sudoOptions(user: string | undefined, template: Template | undefined): SudoOptions | undefined {
  if (user === undefined) return undefined;
  return { user, template: template && sudoRenderer(template) };
}

function sudoRenderer(template: Template): NonNullable<SudoOptions["template"]> {
  const refuse = (): never => {
    throw failure("bad-play", "A sudo_template cannot call functions.", {
      hint: "Use only jet_sudo_user and jet_command.",
    });
  };
  return async (user: string, command: string): Promise<string> => {
    const layer = dataLayer(mapping({ jet_sudo_user: user, jet_command: command }), "sudo");
    const services = { facts: new Map(), calls: refuse, resolve: refuse, onReveal: refuse };
    return (await render(template, new VariableScope([layer], services))) as string;
  };
}
