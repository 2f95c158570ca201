import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Workspace } from "../../host/project.js";
import type { PlaybookEvent } from "../../playbooks/run/events.js";

const DEFAULT_LOG = "/var/log/jetp/jetp.log";

/** Appends Jet's events as JSON lines. As in Jet, a log that cannot be written is left out. */
export function jetLog(
  { directory, variables, clock }: Workspace,
  isPlanning: boolean,
): (event: PlaybookEvent) => void {
  const file = resolve(directory, variables.JET_LOG || DEFAULT_LOG);
  let isWritable = true;
  let run: string | undefined;
  let where: { playbook?: string; play?: string; role?: string; task?: string } = {};

  function append(event: string, details: object = {}): void {
    if (!isWritable) return;
    try {
      run ??= randomUUID();
      appendFileSync(file, `${JSON.stringify({ event, now: new Date(clock.now()), run, ...where, ...details })}\n`);
    } catch {
      isWritable = false;
    }
  }

  return (event) => {
    if (event.event === "play" && event.batch === 1) {
      const { playbook, play } = event;
      const isNew = playbook !== where.playbook;
      where = { playbook };
      if (isNew) append("PLAYBOOK_START");
      where = { playbook, play };
      append("PLAY_START");
    } else if (event.event === "task") {
      const isNew = event.role !== undefined && event.role !== where.role;
      where = { ...where, role: event.role, task: undefined };
      if (isNew) append("ROLE_START");
      where.task = event.task;
      append("TASK_START");
    } else if (event.event === "result") {
      const { host, item, status, errors = [] } = event;
      const failed = errors.some(({ code }) => code === "unreachable") ? "HOST_CONNECT_FAILED" : "TASK_FAILED";
      const name = status === "failed" ? failed : isPlanning ? "TASK_CHECK_STATUS" : "TASK_STATUS";
      append(name, { host, item, status, error: errors[0]?.message });
    } else if (event.event === "recap") {
      where = {};
      append("SUMMARY", { hosts: event.hosts, failed: event.failed, pending: event.pending });
    }
  };
}
