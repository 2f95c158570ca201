import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { makeKey } from "./loopback-sshd.mjs";
import { lacking, requireProgram, requireRoot } from "./prerequisites.js";

const SCRIPT = fileURLToPath(new URL("servers.sh", import.meta.url));

/**
 * Servers for one test. Each is a container with systemd and sshd, which sees this machine's files through an overlay in
 * memory. They share a private network, which has no way out. Root and `admin`, who may use sudo, can log in.
 */
export async function startServers(context, names) {
  requireRoot(context);
  requireProgram(context, "systemd-nspawn", "systemd-container");
  requireProgram(context, "sshd", "openssh-server");
  requireProgram(context, "ip", "iproute2");
  requireProgram(context, "busybox", "busybox");
  if (spawnSync("unshare", ["-mnpf", "true"]).status !== 0) lacking(context, "namespaces", "run as root, on Linux");

  const folder = realpathSync(mkdtempSync(join(tmpdir(), "kombustion-servers-")));
  const [sshConfig, key, knownHosts] = ["ssh_config", "key", "known_hosts"].map((name) => join(folder, name));
  makeKey(key);
  writeFileSync(knownHosts, `server ${makeKey(join(folder, "host_key"))}`);
  mkdirSync(join(folder, "memory"));

  // The script stops its servers when its input closes, so they do not outlive a test process that is killed.
  const child = spawn("unshare", ["--mount", "--net", "bash", SCRIPT, folder, ...names], { detached: true });
  const ended = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  context.onTestFinished(async () => {
    child.stdin.end();
    await ended;
    rmSync(folder, { recursive: true, force: true });
  });
  await Promise.race([
    once(createInterface(child.stdout), "line"),
    ended.then(() => Promise.reject(new Error(`The servers did not start: ${log}`))),
  ]);

  const addresses = Object.fromEntries(names.map((name, index) => [name, `10.0.0.${index + 11}`]));
  const settings = [
    ...names.map((name) => `Host ${name}\n  HostName ${addresses[name]}`),
    "Host *",
    `  ProxyCommand nsenter --net=/proc/${child.pid}/ns/net busybox nc %h %p`,
    "  HostKeyAlias server",
    `  UserKnownHostsFile ${knownHosts}`,
    `  IdentityFile ${key}`,
    "  GlobalKnownHostsFile /dev/null",
    "  IdentitiesOnly yes",
    "  KexAlgorithms curve25519-sha256",
  ];
  writeFileSync(sshConfig, `${settings.join("\n")}\n`);

  return {
    sshConfig,
    addresses,
    /** Runs shell text on a server as root, and gives what it prints. It throws if that fails. */
    sh(name, script) {
      const { status, stdout, stderr } = spawnSync("ssh", ["-F", sshConfig, `root@${name}`, "sh -e"], {
        input: script,
        encoding: "utf8",
      });
      if (status !== 0) throw new Error(`On ${name}, exit ${status}: ${stdout}${stderr}`);
      return stdout.trimEnd();
    },
    /** How often a server has been started. */
    boots: (name) => readFileSync(join(folder, `${name}.boots`), "utf8").length,
  };
}
