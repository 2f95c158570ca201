import type { Asking } from "../../plugin-api/asks.js";
import type { Verdict } from "../../plugin-api/module.js";
import { exitFailure, host } from "./asks.js";
import { builtIn, CallError, flag, text } from "./contract.js";
import { type Difference, difference, modifying, uncertainInPlan } from "./differences.js";
import { findUnitFile, MISSING, unitFileState } from "./systemd-units.js";

const DISABLED = ["disabled", "linked", "linked-runtime", "masked", "masked-runtime"];
const RUNNING = ["active", "reloading", "refreshing"];
const STOPPED = ["inactive", "failed", "unknown"];

function* activeState(service: string): Asking<string> {
  const result = yield* host.probe(["systemctl", "is-active", "--", service]);
  if (result.out.trim() === "") throw exitFailure("systemctl", result);
  return result.out.trim();
}

const DAEMON_RELOAD: Difference = { field: "daemon-reload", diff: "unit files: changed on disk -> reloaded" };

/** The unit as systemd has loaded it. A stale one would start as it was before its file changed. */
function* loadedUnit(service: string): Asking<{ isStale: boolean; canReload: boolean }> {
  // Where systemd does not answer this, the start fails too, and says why.
  const { out } = yield* host.probe(["systemctl", "show", "--property=NeedDaemonReload,CanReload", "--", service]);
  return { isStale: /^NeedDaemonReload=yes$/m.test(out), canReload: !/^CanReload=no$/m.test(out) };
}

function enabling(state: string, enabled: boolean | undefined, isAliased: boolean): Difference[] {
  if (enabled === undefined || (enabled ? state === "enabled" : DISABLED.includes(state))) return [];
  // An alias that an administrator linked makes a disabled unit indirect.
  const isDisabledBehindAlias = enabled && isAliased && state === "indirect";
  if (!isDisabledBehindAlias && !["enabled", "enabled-runtime", "alias", ...DISABLED].includes(state)) {
    throw new CallError(`the unit is ${state}, so it cannot be enabled or disabled`, { hint: "Leave `enabled` out." });
  }
  return [{ ...difference("boot", state, enabled ? "enabled" : "disabled"), field: enabled ? "enable" : "disable" }];
}

function starting(state: string, { started, restart, reload }: ServiceParams): Difference[] {
  const step = (field: string, goal: string): Difference[] => [{ ...difference("state", state, goal), field }];
  if (restart && !STOPPED.includes(state)) return step("restart", "restarted");
  if (reload && RUNNING.includes(state)) return step("reload", "reloaded");
  // A unit that is still starting may have read its old configuration already.
  if (reload && state === "activating") return [...step("start", "active"), ...step("reload", "reloaded")];
  if (restart || reload || started) return RUNNING.includes(state) ? [] : step("start", "active");
  return started === false && !STOPPED.includes(state) ? step("stop", "inactive") : [];
}

interface ServiceParams {
  readonly service?: string;
  readonly enabled?: boolean;
  readonly started?: boolean;
  readonly restart: boolean;
  readonly reload: boolean;
  readonly daemon_reload: boolean;
}

/** The steps for the unit, each named by its systemctl command. `isReread` is true just after a daemon-reload. */
function* stepsFor(service: string, params: ServiceParams, isReread = false): Asking<Difference[]> {
  const { enabled, started, restart, reload } = params;
  const willReread = params.daemon_reload && !isReread;
  const { name, state: file } = yield* findUnitFile(service);
  // An image that is not booted has unit files, but no activity to ask about.
  const active = restart || reload || started !== undefined ? yield* activeState(service) : "inactive";
  // A unit whose file is gone may still be running.
  if (file === MISSING && (enabled !== undefined || STOPPED.includes(active))) {
    // A generator may make the unit, as for a line in /etc/fstab. Such a unit cannot be enabled.
    if (willReread && enabled === undefined) return [DAEMON_RELOAD, ...starting(active, params)];
    throw new CallError("there is no such unit", { detail: service });
  }
  const steps = [...enabling(file, enabled, name !== service), ...starting(active, params)];
  const has = (...verbs: string[]): boolean => steps.some(({ field }) => verbs.includes(field));
  if (file.startsWith("masked") && steps.some(({ field }) => field !== "stop")) {
    throw new CallError("the unit is masked", { hint: "Undo that with systemctl unmask." });
  }
  if (!willReread && !has("start", "restart", "reload")) return steps;
  const { isStale, canReload } = yield* loadedUnit(name);
  if (isStale && !isReread) return [DAEMON_RELOAD, ...steps];
  if (has("reload") && !canReload) {
    throw new CallError("the unit cannot reload", {
      detail: name,
      hint: "Use `restart: true`, or give the unit an ExecReload.",
    });
  }
  return steps;
}

function* query(params: ServiceParams): Asking<Verdict> {
  const steps = params.service === undefined ? [] : yield* stepsFor(params.service, params);
  return steps.length === 0 && params.daemon_reload ? { need: "passive" } : modifying(steps);
}

const systemctl = (...args: string[]): Asking<string> => host.change(["systemctl", "--no-ask-password", ...args]);

export const sdService = builtIn({
  description: "Enables, disables, starts, stops, restarts or reloads a systemd unit.",
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      service: {
        ...text("One unit, with no wildcards. Without a suffix it is a service. Only daemon_reload needs none."),
        pattern: "^[^\\s*?[\\]]+$",
      },
      enabled: { type: "boolean", description: "Whether it starts at boot. Left alone if not given." },
      started: { type: "boolean", description: "Whether it runs now. Left alone if not given." },
      restart: flag("Restart it if it is running, and start it if not.", false),
      reload: flag("Have it reread its configuration if it is running, and start it if not.", false),
      daemon_reload: flag(
        "First have systemd reread all unit files. It is a change if this unit's had changed.",
        false,
      ),
    },
  },
  isCheck: () => false,
  check({ service, enabled, started, restart, reload, daemon_reload: rereads }) {
    if (service === undefined && (!rereads || restart || reload || (enabled ?? started) !== undefined))
      throw new CallError("`service` is required", { hint: "Name the unit. Only `daemon_reload: true` needs none." });
    if (restart && reload) throw new CallError("`restart` contradicts `reload`", { hint: "Keep one of the two." });
    if ((restart || reload) && started === false)
      throw new CallError(`\`${restart ? "restart" : "reload"}\` contradicts \`started: false\``);
  },
  prepare: async (given, { predicted }) => ({ ...given, isPlanning: predicted !== undefined }),
  query: (task) => uncertainInPlan(query(task)),
  *passive({ isPlanning }) {
    if (!isPlanning) yield* systemctl(DAEMON_RELOAD.field);
    return { message: isPlanning ? "systemd rereads its unit files at apply, which counts as no change" : undefined };
  },
  *modify(params, fields) {
    const service = params.service as string;
    let verbs = fields;
    if (params.daemon_reload || fields.includes(DAEMON_RELOAD.field)) {
      yield* systemctl(DAEMON_RELOAD.field);
      verbs = (yield* stepsFor(service, params, true)).map(({ field }) => field);
    }
    // systemd refuses to enable some aliases, and disabling a unit removes its aliases.
    const { name } = yield* findUnitFile(service);
    for (const verb of verbs) {
      yield* systemctl(verb, "--", name);
      // A link under /run keeps it enabled until the next boot.
      if (verb === "disable" && (yield* unitFileState(name)) === "enabled-runtime") {
        yield* systemctl("disable", "--runtime", "--", name);
      }
    }
  },
});
