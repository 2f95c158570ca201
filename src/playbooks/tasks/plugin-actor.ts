import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { revealed } from "../../documents/secrets.js";
import { survey } from "../../documents/survey.js";
import { type Mapping, toJson } from "../../documents/value.js";
import type { Member } from "../../functions/catalogue.js";
import type { Frame } from "../../functions/frame.js";
import type { Commands } from "../../functions/machine.js";
import { PluginSession } from "../../functions/plugin-session.js";
import type { Work } from "../../host/runtime/protocol.js";
import { encodeValue } from "../../host/runtime/wire.js";
import type { Mismatch } from "../../schemas/check.js";
import { declaredTypeFaults } from "../../schemas/declared-type.js";
import type { Host } from "../connections/host.js";
import { describeMismatches } from "../language/files.js";
import type { Task } from "../language/model.js";
import { writeRefusal } from "./built-in-actor.js";
import { HostMachine } from "./host-machine.js";
import type { Actor } from "./state-machine.js";

const declarationOf = ({ plugin, key }: Member) => plugin.running.description.modules[key];

function workFor({ key }: Member, keys: Mapping, method?: string, fields: readonly string[] = []): Work {
  return { kind: "module", name: key, method, task: encodeValue(keys), fields };
}

/** How `keys` miss the module's type. None of the plugin's code is run. */
export async function mismatchesFor(module: Member, keys: Mapping, frame: Frame): Promise<Mismatch[]> {
  const { properties = true, methods = [] } = declarationOf(module) ?? {};
  const faults = [
    ...(methods.includes("query") ? [] : ["It has no query."]),
    ...declaredTypeFaults(properties, "properties"),
  ];
  if (faults.length > 0) {
    throw failure("plugin-invalid", `The module ${module.name} cannot be used. ${faults.join(" ")}`, {
      hint: `Correct it in the plugin ${module.plugin.label}.`,
    });
  }
  return (await new PluginSession(module.plugin, module.name, frame, { args: [] }).run(workFor(module, keys)))
    .mismatches;
}

/** `secrecy.isSecret` is set once the module has seen a secret, after which nothing that it says may be shown. */
export function pluginActor(
  task: Task,
  keys: Mapping,
  host: Host,
  frame: Frame,
  secrecy: { isSecret: boolean; readonly showsPrivateFiles: boolean },
): Actor {
  const module = task.module as Member;
  const machine = new HostMachine((work) => work(host));
  let hasSeenSecret = false;
  return {
    name: module.name,
    has: (method) => declarationOf(module)?.methods.includes(method) === true,
    async perform(method, fields, mayWrite) {
      const refuse = async (): Promise<never> => {
        throw failure("ask-refused", `ask.write was refused: ${writeRefusal(method)}.`, {
          hint: "Write in create, modify, remove or execute.",
        });
      };
      const { stat, read, run, write } = machine;
      const commands: Commands = { stat, read, run, write: mayWrite ? write : refuse };
      const given = { args: [keys], host: commands };
      const session = new PluginSession(module.plugin, module.name, { ...frame, isSecret: hasSeenSecret }, given);
      const outcome = await session.run(workFor(module, keys, method, fields)).finally(() => {
        hasSeenSecret ||= session.isSecret;
        secrecy.isSecret ||= hasSeenSecret;
      });
      if (outcome.status !== "done") {
        const about = { code: "bad-task", subject: `!${task.tag}`, place: task.place };
        throw new KombustionError(describeMismatches(outcome.mismatches, task.keys, about));
      }
      const result = outcome.result ?? null;
      if (survey(result).deferred) {
        throw failure("module-contract", `${module.name}: ${method} gave a Deferred.`, {
          hint: "A module is on its host already: ask for the value.",
        });
      }
      secrecy.isSecret ||= survey(result).sensitive;
      return toJson(revealed(result));
    },
  };
}
