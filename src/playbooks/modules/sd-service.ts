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

const RELOAD: Difference = { field: "daemon-reload", diff: "unit files: changed on disk -> reloaded" };

/** Whether systemd would start the unit as it was before its file changed. */
function* isStale(service: string): Asking<boolean> {
  // Where systemd does not answer this, the start fails too, and says why.
  const { out } = yield* host.probe(["systemctl", "show", "--property=NeedDaemonReload", "--", service]);
  return /^NeedDaemonReload=yes$/m.test(out);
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

function starting(state: string, started: boolean | undefined, restart: boolean): Difference[] {
  const step = (field: string, goal: string): Difference[] => [{ ...difference("state", state, goal), field }];
  if (restart && !STOPPED.includes(state)) return step("restart", "restarted");
  if (restart || started) return RUNNING.includes(state) ? [] : step("start", "active");
  return started === false && !STOPPED.includes(state) ? step("stop", "inactive") : [];
}

interface ServiceParams {
  readonly service: string;
  readonly enabled?: boolean;
  readonly started?: boolean;
  readonly restart: boolean;
}

function* query({ service, enabled, started, restart }: ServiceParams): Asking<Verdict> {
  const { name, state: file } = yield* findUnitFile(service);
  // An image that is not booted has unit files, but no activity to ask about.
  const active = restart || started !== undefined ? yield* activeState(service) : "inactive";
  // A unit whose file is gone may still be running.
  if (file === MISSING && (enabled !== undefined || STOPPED.includes(active))) {
    throw new CallError("there is no such unit", { detail: service });
  }
  const steps = [...enabling(file, enabled, name !== service), ...starting(active, started, restart)];
  if (file.startsWith("masked") && steps.some(({ field }) => field !== "stop")) {
    throw new CallError("the unit is masked", { hint: "Undo that with systemctl unmask." });
  }
  const starts = steps.some(({ field }) => field === "start" || field === "restart");
  return modifying(starts && (yield* isStale(name)) ? [RELOAD, ...steps] : steps);
}

export const sdService = builtIn({
  description: "Enables, disables, starts, stops or restarts a systemd unit.",
  properties: {
    type: "object",
    additionalProperties: false,
    required: ["service"],
    properties: {
      service: {
        ...text("One unit, with no wildcards. Without a suffix it is a service."),
        pattern: "^[^\\s*?[\\]]+$",
      },
      enabled: { type: "boolean", description: "Whether it starts at boot. Left alone if not given." },
      started: { type: "boolean", description: "Whether it runs now. Left alone if not given." },
      restart: flag("Restart it if it is running, and start it if not.", false),
    },
  },
  check({ started, restart }) {
    if (restart && started === false) throw new CallError("`restart` contradicts `started: false`");
  },
  query: (task) => uncertainInPlan(query(task)),
  *modify({ service }, fields) {
    // systemd refuses to enable some aliases, and disabling a unit removes its aliases.
    const { name } = yield* findUnitFile(service);
    const systemctl = (...command: string[]): Asking<string> =>
      host.change(["systemctl", "--no-ask-password", ...command, "--", name]);
    for (const verb of fields) {
      yield* verb === RELOAD.field ? host.change(["systemctl", "--no-ask-password", verb]) : systemctl(verb);
      // A link under /run keeps it enabled until the next boot.
      if (verb === "disable" && (yield* unitFileState(name)) === "enabled-runtime") {
        yield* systemctl("disable", "--runtime");
      }
    }
  },
});
