import type { Asking, RunResult } from "../../../plugin-api/asks.js";
import { quote } from "../../connections/quote.js";
import { host } from "../asks.js";
import { renderScript } from "../commands/script.js";
import { builtIn, CallError, text } from "../contract.js";
import { type NoReply, waiting } from "./asks.js";
import { inSeconds, seconds } from "./seconds.js";

/** Prints a text that differs at each boot: on Linux, on macOS, or on a BSD. */
const BOOT_ID =
  "cat /proc/sys/kernel/random/boot_id 2>/dev/null || sysctl -n kern.bootsessionuuid 2>/dev/null || sysctl -n kern.boottime";
/** `ufw limit` shuts out an address that connects six times in 30 seconds. */
const MAX_PAUSE_SECONDS = 7;
/** A greater exit status means a signal, as when the host is going down. */
const MAX_OWN_STATUS = 128;

const withSbin = (script: string): string => `PATH="$PATH:/usr/local/sbin:/usr/sbin:/sbin"\n${script}`;

/** BusyBox has no shutdown. */
const defaultCommand = (msg: string): string =>
  `if command -v shutdown >/dev/null; then shutdown -r -- now ${quote(msg)}; else reboot; fi`;

interface Reboot {
  readonly timeout: number;
  readonly before: number;
  readonly after: number;
  readonly msg: string;
  readonly command: string | undefined;
  readonly test: string | undefined;
  /** The boot ID when an earlier attempt gave the command. */
  orderedAt?: string;
}

const bootIdIn = ({ rc, out }: RunResult): string | undefined => (rc === 0 && out.trim()) || undefined;

function* readBootId(): Asking<string> {
  // Unlike shell text, a program first waits for a package manager that was left running.
  const result = yield* host.probe(["sh", "-c", BOOT_ID]);
  const id = bootIdIn(result);
  if (id === undefined)
    throw new CallError("cannot read the host's boot ID", { detail: result.err.trim() || undefined });
  return id;
}

/** Whether the reboot that an earlier attempt or an interrupted run ordered has happened. */
function* hasRebooted({ orderedAt }: Reboot, bootId: string): Asking<boolean> {
  return (orderedAt ?? (yield* waiting.lastCheckpoint()) ?? bootId) !== bootId;
}

function* order({ command, msg, timeout }: Reboot): Asking<void> {
  const result = yield* waiting.tryShell(withSbin(command ?? defaultCommand(msg)), timeout);
  if ("reason" in result || result.rc === 0 || result.rc > MAX_OWN_STATUS) return;
  throw new CallError(`the reboot command exited with ${result.rc}`, {
    detail: result.out.trim() || undefined,
    hint: "Rebooting usually needs root, so check the task's `sudo`.",
  });
}

/** Runs `script` until `accepts` its result. Gives the last answer if the time runs out first. */
function* poll(
  script: string,
  deadline: number,
  accepts: (result: RunResult) => boolean,
): Asking<RunResult | NoReply | undefined> {
  let last: RunResult | NoReply | undefined;
  for (let tries = 1; ; tries++) {
    const answer = yield* waiting.tryShell(withSbin(script), Math.max(1, deadline - (yield* waiting.now())));
    if ("rc" in answer && accepts(answer)) return undefined;
    // An attempt that the deadline cut short says less than the one before.
    if (last === undefined || !("isLate" in answer && answer.isLate)) last = answer;
    const left = deadline - (yield* waiting.now());
    if (left <= 0) return last;
    yield* waiting.pause(Math.min(tries, MAX_PAUSE_SECONDS, left));
  }
}

function* awaitBoot({ timeout }: Reboot, oldId: string, deadline: number): Asking<void> {
  const last = yield* poll(BOOT_ID, deadline, (result) => (bootIdIn(result) ?? oldId) !== oldId);
  if (last === undefined) return;
  if ("rc" in last) {
    throw new CallError(`the host has not rebooted after ${inSeconds(timeout)}, as its boot ID is the same`, {
      hint: "Check what holds up its shutdown, or raise reboot_timeout. It may still reboot later.",
    });
  }
  throw new CallError(`the host has not come back after ${inSeconds(timeout)}`, {
    code: "unreachable",
    detail: last.isLate ? undefined : last.reason,
    hint: "Look at its console, or raise reboot_timeout.",
  });
}

function* awaitTest({ test, timeout }: Reboot, deadline: number): Asking<void> {
  const last = test === undefined ? undefined : yield* poll(test, deadline, ({ rc }) => rc === 0);
  if (last === undefined) return;
  throw new CallError(`the host has rebooted, but test_command has not succeeded after ${inSeconds(timeout)}`, {
    detail: "rc" in last ? `It exited with ${last.rc}.\n${last.out}`.trim() : last.reason,
  });
}

export const reboot = builtIn({
  description:
    "Reboots the host, every time, and waits until it is back. It refuses the machine that runs the playbook.",
  waits: true,
  unrendered: ["reboot_command", "test_command"],
  properties: {
    type: "object",
    additionalProperties: false,
    properties: {
      reboot_timeout: {
        ...seconds("The seconds for the host to go down, come back and pass test_command. The delays are extra."),
        minimum: 1,
        default: 600,
      },
      pre_reboot_delay: { ...seconds("The seconds between msg and the reboot."), default: 0 },
      post_reboot_delay: { ...seconds("The seconds between the command and the first look at the host."), default: 0 },
      test_command: text("Shell text that is tried until it succeeds, once the host is back."),
      reboot_command: text("Shell text to run in place of shutdown -r now."),
      msg: { ...text("Shown to the users who are logged in."), default: "Reboot by Kombustion" },
    },
  },
  async prepare(given, task): Promise<Reboot> {
    const script = (key: string) => (task.written(key) === undefined ? undefined : renderScript(task, key));
    return {
      timeout: given.reboot_timeout,
      before: given.pre_reboot_delay,
      after: given.post_reboot_delay,
      msg: given.msg,
      command: await script("reboot_command"),
      test: await script("test_command"),
    };
  },
  *query(task) {
    const bootId = (yield* waiting.isLocal()) ? undefined : yield* readBootId();
    // Most containers have the boot ID of the machine that they run on, so this also covers a controller in one.
    if (bootId === undefined || bootId === bootIdIn(yield* waiting.controllerShell(withSbin(BOOT_ID)))) {
      throw new CallError("the host is the machine that runs this playbook, or shares its kernel", {
        hint: "Run the playbook from another machine, or leave this host out with with.condition.",
      });
    }
    const steps = [`reboot: ${task.command ?? "shutdown -r now"}`, task.test && `test: ${task.test}`];
    if (yield* hasRebooted(task, bootId))
      steps.push("The host has rebooted since. Only a new change reboots it again.");
    return { need: "execute", diff: steps.filter(Boolean).join("\n") };
  },
  *execute(task) {
    const bootId = yield* readBootId();
    const isDone = yield* hasRebooted(task, bootId);
    if (!isDone && task.before > 0) {
      yield* host.attempt(["wall"], { input: `${task.msg} (in ${inSeconds(task.before)})\n` });
      yield* waiting.pause(task.before);
    }
    const start = yield* waiting.now();
    const deadline = start + task.after + task.timeout;
    if (!isDone) {
      task.orderedAt = bootId;
      yield* waiting.checkpoint(bootId);
      yield* order(task);
      yield* waiting.pause(task.after);
      yield* awaitBoot(task, bootId, deadline);
    }
    yield* awaitTest(task, deadline);
    yield* waiting.refreshFacts();
    const took = Math.round((yield* waiting.now()) - start);
    return { message: isDone ? "had already rebooted, as ordered before" : `back after ${inSeconds(took)}` };
  },
});
