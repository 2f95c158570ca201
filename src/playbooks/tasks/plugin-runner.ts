import { failure, KombustionError } from "../../diagnostics/diagnostic.js";
import { revealed } from "../../documents/secrets.js";
import { isMapping, isNumeric, type Mapping, scalarText, toJson } from "../../documents/value.js";
import { valueStats } from "../../documents/value-stats.js";
import { FatalError } from "../../functions/call-budget.js";
import type { Frame } from "../../functions/frame.js";
import type { Commands } from "../../functions/machine.js";
import type { PluginMember } from "../../functions/member.js";
import { PluginSession } from "../../functions/plugin-session.js";
import type { WorkerCall } from "../../host/runtime/protocol.js";
import type { PluginCallResult } from "../../host/runtime/running-plugin.js";
import { encodeValue } from "../../host/runtime/wire.js";
import type { Verdict } from "../../plugin-api/module.js";
import type { Mismatch } from "../../schemas/check.js";
import { declaredTypeFaults } from "../../schemas/declared-type.js";
import { typesOfPlugin } from "../../schemas/puppet/aliases.js";
import type { Host } from "../connections/host.js";
import { othersMayRead } from "../connections/public-file.js";
import { describeMismatches } from "../language/files.js";
import type { Task } from "../language/model.js";
import { refuseExposedSecret } from "../modules/files/plan-checks.js";
import type { PredictedChanges } from "../run/predicted-changes.js";
import { AccessLog } from "./access-log.js";
import { writeRefusal } from "./built-in-runner.js";
import { addsLines } from "./file-privacy.js";
import { HostMachine } from "./host-machine.js";
import { mayShowPrivateFile } from "./private-diff.js";
import type { ModuleRunner } from "./state-machine.js";

const declarationOf = ({ plugin, key }: PluginMember) => plugin.running.description.modules[key];

function workFor({ key }: PluginMember, keys: Mapping, method?: string, fields: readonly string[] = []): WorkerCall {
  return { kind: "module", name: key, method, task: encodeValue(keys), fields };
}

/** Checks `keys` against the module's declared type. None of the plugin's code is run. */
export async function mismatchesFor(module: PluginMember, keys: Mapping, frame: Frame): Promise<Mismatch[]> {
  const { properties = true, methods = [] } = declarationOf(module) ?? {};
  const faults = [
    ...(methods.includes("query") ? [] : ["It has no query."]),
    ...declaredTypeFaults(properties, "properties", typesOfPlugin(module.plugin.running.description)),
  ];
  if (faults.length > 0) {
    throw failure("plugin-invalid", `The module ${module.name} cannot be used. ${faults.join(" ")}`, {
      hint: `Correct it in the plugin ${module.plugin.label}.`,
    });
  }
  return (await new PluginSession(module.plugin, module.name, frame, { args: [] }).run(workFor(module, keys)))
    .mismatches;
}

/** Lets a test stand between a module and its host. */
interface ModuleProbe {
  accessLog(isSecret: () => boolean): AccessLog;
  onRefusedWrite(path: string): void;
}

/** Sets `secrecy.isSecret` once the module has seen a secret. From then on, none of its output may be shown. */
export function pluginRunner(
  task: Pick<Task, "tag" | "module" | "place" | "keys">,
  keys: Mapping,
  host: Host,
  frame: Frame,
  secrecy: { isSecret: boolean; readonly predicted: PredictedChanges | undefined },
  probe?: ModuleProbe,
): ModuleRunner {
  const module = task.module as PluginMember;
  let session: PluginSession | undefined;
  const hasSeenSecret = (): boolean => secrecy.isSecret || session?.isSecret === true;
  const accessLog = probe?.accessLog(hasSeenSecret) ?? new AccessLog(hasSeenSecret);
  const { stat, read, run, write } = new HostMachine((work) => work(host), accessLog);

  function call(method: string, fields: readonly string[], commands: Commands): Promise<PluginCallResult> {
    const inner = { ...frame, isSecret: session?.isSecret === true };
    session = new PluginSession(module.plugin, module.name, inner, { args: [keys], host: commands });
    return session.run(workFor(module, keys, method, fields)).finally(() => {
      secrecy.isSecret ||= session?.isSecret === true;
    });
  }

  /** Learns the file's mode by running the step up to its first write or command, which is not carried out. */
  async function modeToWrite({ need, fields = [] }: Verdict): Promise<number | undefined> {
    let wanted: number | undefined;
    const stop = async (): Promise<never> => {
      throw new FatalError(failure("ask-refused", writeRefusal(need)).diagnostics);
    };
    const note = (_path: string, _content: string, mode?: number): Promise<never> => {
      wanted ??= mode;
      return stop();
    };
    await call(need, fields, { stat, read, run: stop, write: note }).catch((error) => {
      // The apply will report the step's own failure.
      if (!(error instanceof KombustionError)) throw error;
    });
    return wanted;
  }

  return {
    name: module.name,
    notes: accessLog.notes,
    has: (method) => declarationOf(module)?.methods.includes(method) === true,
    async perform(method, fields, mayWrite) {
      const refuse = async (path: string): Promise<never> => {
        probe?.onRefusedWrite(path);
        throw failure("ask-refused", `ask.write was refused: ${writeRefusal(method)}.`, {
          hint: "Write in create, modify, remove or execute.",
        });
      };
      if (method === "query") accessLog.clear();
      accessLog.isChanging = mayWrite;
      const taskResult = await call(method, fields, { stat, read, run, write: mayWrite ? write : refuse }).finally(
        () => {
          if (accessLog.conflict !== undefined) throw accessLog.conflict;
        },
      );
      if (taskResult.status !== "done") {
        const about = { code: "bad-task", subject: `!${task.tag}`, place: task.place };
        throw new KombustionError(describeMismatches(taskResult.mismatches, task.keys, about));
      }
      const result = taskResult.result ?? null;
      if (valueStats(result).deferred) {
        throw failure("module-contract", `${module.name}: ${method} gave a Deferred.`, {
          hint: "A module is on its host already: ask for the value.",
        });
      }
      secrecy.isSecret ||= valueStats(result).sensitive;
      return toJson(revealed(result));
    },
    async isPrivate(verdict) {
      const { diff = "" } = verdict;
      if (await mayShowPrivateFile(diff, accessLog, host, secrecy.predicted)) return true;
      if (typeof diff === "string" && accessLog.files.size === 0) return false;
      const mode = (verdict.need === "passive" ? undefined : await modeToWrite(verdict)) ?? modeAmong(keys);
      const { isSecret, predicted } = secrecy;
      const isExtended = typeof diff === "object" && accessLog.hasRead(diff.path) && addsLines(diff.before, diff.after);
      if (isSecret && isExtended && mode === undefined && predicted)
        refuseExposedSecret(diff.path as string, predicted);
      return mode !== undefined && !othersMayRead(mode);
    },
  };
}

/** The task's `mode` or `attributes.mode`, which is how modules take one. */
function modeAmong(keys: Mapping): number | undefined {
  const attributes = keys.get("attributes");
  const mode = keys.get("mode") ?? (isMapping(attributes) ? attributes.get("mode") : undefined);
  const text = isNumeric(mode) ? scalarText(mode) : mode;
  const octal = typeof text === "string" ? /^(?:0o)?([0-7]+)$/.exec(text)?.[1] : undefined;
  const asOctal = octal === undefined ? undefined : Number.parseInt(octal, 8);
  // A bare number such as 416 may be decimal or octal, so only the bits that both readings allow count.
  return typeof mode === "number" ? mode & (asOctal ?? mode) : asOctal;
}
