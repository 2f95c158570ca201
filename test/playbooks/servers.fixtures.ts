import { play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { startServers } from "../support/servers.js";

/** A project whose hosts are real servers. It logs in as admin, and its plays use sudo unless `sudo` is false. */
export async function onServers(context, names = ["web1"]) {
  const servers = await startServers(context, names);
  const made = project({ "inventory/groups/web": { hosts: names } });
  function commandLine(command, tasks, { more = "", sudo = true, args = [] } = {}) {
    made.write({ "site.yml": play(tasks, `${sudo ? "sudo: root\n" : ""}${more}`) });
    return [command, "site.yml", "-i", "inventory", "--ssh-config", servers.sshConfig, "--user", "admin", ...args];
  }
  // A real server takes real time, which a test clock would skip.
  const run = (...args) => runEvents(made, commandLine(...args), { ownProcess: true });
  return { made, servers, commandLine, run };
}
