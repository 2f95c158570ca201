import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readlinkSync } from "node:fs";
import { expect } from "vitest";
import { onHost } from "../support/playbooks.js";
import { lacking, requireProgram, requireRoot } from "../support/prerequisites.js";

// Changes to /etc stay in memory, and the machine's own files of kernel parameters are hidden.
const SETUP = `
for folder in /home /run /var/log /var/mail /usr/lib/sysctl.d /usr/local/lib/sysctl.d; do
  [ ! -d $folder ] || mount -t tmpfs -o mode=755 none $folder
done
mkdir /run/etc /run/work /run/sshd
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work none /etc
rm -rf /etc/sysctl.d /etc/sysctl.conf
echo ready
read -r line`;

/** `onHost`, over SSH, for a host with an /etc, a /home and a network of its own. `inside` runs shell text there. */
export async function namespacedHost(context) {
  requireRoot(context);
  requireProgram(context, "nsenter", "util-linux");
  if (spawnSync("unshare", ["--mount", "--net", "true"]).status !== 0)
    lacking(context, "mount and network namespaces", "give the container CAP_SYS_ADMIN");
  const holder = spawn("unshare", ["--mount", "--net", "sh", "-ec", SETUP], { stdio: ["pipe", "pipe", "inherit"] });
  context.onTestFinished(() => void holder.kill());
  const [said] = await Promise.race([once(holder.stdout, "data"), once(holder, "exit")]);
  expect(String(said)).toBe("ready\n");
  const enter = ["--target", String(holder.pid), "--mount", "--net"];
  const serverConfig = `ForceCommand nsenter ${enter.join(" ")} sh -c "$SSH_ORIGINAL_COMMAND"`;
  const host = await onHost(context, "ssh", {
    sshd: { serverConfig },
    env: (made) => ({ PATH: `${made.path("bin")}:${process.env.PATH}` }),
  });
  chmodSync(host.made.base, 0o755);

  // Nothing is applied unless a task really runs in those namespaces.
  const links = ["mnt", "net"].map((kind) => readlinkSync(`/proc/${holder.pid}/ns/${kind}`));
  expect(links[1]).not.toBe(readlinkSync("/proc/self/ns/net"));
  const seen = await host.apply(
    '- !shell { cmd: "readlink /proc/self/ns/mnt /proc/self/ns/net", save: seen }\n- !echo { msg: "{{ seen.out }}" }',
  );
  expect(seen.message).toBe(links.join("\n"));

  function inside(script) {
    const { status, stdout, stderr } = spawnSync("nsenter", [...enter, "sh", "-ec", script], { encoding: "latin1" });
    if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${stdout}${stderr}`);
    return stdout.trim();
  }
  return { ...host, inside, inMounts: ["nsenter", "--target", String(holder.pid), "--mount"] };
}
