import type { Report } from "../../diagnostics/report.js";
import { inventoriesNear } from "../inventory/nearby.js";
import type { Play } from "../language/model.js";
import type { PlaybookJob } from "./job.js";
import { namesSetBy, variablesOf } from "./ssh-names.js";

/** Refuses the job if anything suggests that it was meant for other hosts. */
export function checkImplicitLocalhost(plays: readonly Play[], job: PlaybookJob, report: Report): void {
  if (job.implicitLocalhost === undefined || report.failed) return;
  const { flags, entry } = job.implicitLocalhost;
  const [inventory] = inventoriesNear(job.playbooks, job.functionContext.workspace.directory);
  const evidence =
    (inventory && `there is an inventory at ${inventory}`) ??
    (flags[0] && `${flags[0]} is for SSH`) ??
    sshSettingIn(plays, job);
  if (evidence === undefined) return;
  const path = inventory ?? "PATH";
  report.error("no-hosts", `No hosts are named, so ${job.playbooks[0]} would run on this machine, but ${evidence}.`, {
    ...entry,
    hint: entry
      ? `Give the entry Hosts, or Inventory: ${path}. For this machine, write Inventory: localhost.`
      : `Choose the hosts with -i ${path}, or this machine with -i localhost.`,
  });
}

function sshSettingIn(plays: readonly Play[], { extraVariables }: PlaybookJob): string | undefined {
  for (const { name, sshUser, sshPort } of plays)
    if ((sshUser ?? sshPort) !== undefined) return `the play ${name} has ${sshUser ? "ssh_user" : "ssh_port"}`;
  const names = [
    ...[...extraVariables, ...plays.flatMap(variablesOf)].flatMap((layer) => [...layer.keys()]),
    ...plays.flatMap(({ steps }) => steps.flatMap(({ task }) => namesSetBy(task))),
  ];
  const variable = names.find((name) => name.startsWith("jet_ssh_"));
  return variable && `the variable ${variable} is for SSH`;
}
