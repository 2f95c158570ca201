import { expect, test } from "vitest";
import { freePort } from "../support/loopback-sshd.mjs";
import { runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { startSshd } from "../support/sshd.js";

test("another host's facts are gathered over SSH, and one that is down fails only the task that reads it", async (context) => {
  const server = await startSshd(context);
  const made = project({
    "inventory/groups/lb": { hosts: ["lb1"] },
    "inventory/groups/web": { hosts: ["web1", "web2"] },
    "inventory/host_vars/lb1": { jet_ssh_hostname: "localhost" },
    "inventory/host_vars/web2": { jet_ssh_hostname: "127.0.0.1", jet_ssh_port: await freePort() },
    "site.yml": `- name: Balancer
  groups: [lb]
  tasks:
    - !echo { msg: "{{ hostvars.web1.jet_os_type }} {{ groups.web }}" }
    - !echo { msg: "{{ default hostvars.web2.jet_os_type 'none' }}" }
`,
  });
  const args = ["apply", "site.yml", "-i", "inventory", "--ssh-config", server.sshConfig, "--limit-hosts", "lb1"];
  const { echoed, results, recap } = await runEvents(made, args);
  expect(echoed).toEqual(["Linux [web1, web2, ]"]);
  expect(results[1].errors).toMatchObject([
    { code: "unknown-fact", message: expect.stringMatching(/facts of web2 could not be gathered[\s\S]*refused/) },
  ]);
  expect(recap.failed).toEqual(["lb1"]);
});
