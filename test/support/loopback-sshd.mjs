// A real sshd on loopback, with keys and configuration of its own. Plain JavaScript, so benchmarks can use it.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { findTool, howToGet } from "../../scripts/fetch-tools.mjs";

// One sshd listens on at most 16 addresses.
const ADDRESSES_EACH = 16;

/** The machine cannot run an sshd, for want of `what`. */
export class Unavailable extends Error {
  constructor(what, remedy) {
    super(`needs ${what}: ${remedy}`);
    Object.assign(this, { what, remedy });
  }
}

export function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

/** Writes a key pair, and gives the public key. */
export function makeKey(path, { passphrase = "", comment = "test" } = {}) {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-C", comment, "-f", path]);
  return readFileSync(`${path}.pub`, "utf8");
}

/** A command prefix that runs `setup` in a mount namespace of its own first. Only root can use it. */
export const inMountNamespace = (setup) => ["unshare", "-m", "sh", "-ec", `${setup}\nexec "$@"`, "sh"];

/** As root, sshd wants an empty folder such as /run/sshd. If that is missing, only this sshd gets to see one. */
function withPrivilegeSeparation(sshd, config, folder) {
  const { stderr } = spawnSync(sshd, ["-t", "-f", config], { encoding: "utf8" });
  const missing = /Missing privilege separation directory: (\S+)/.exec(stderr)?.[1];
  if (missing === undefined) return [];
  if (spawnSync("unshare", ["-m", "true"]).status !== 0) throw new Unavailable(missing, `mkdir ${missing}`);
  const parent = dirname(missing);
  if (parent === "/run") return inMountNamespace(`mount -t tmpfs -o mode=755 none /run; mkdir ${missing}`);
  mkdirSync(join(folder, "layer", missing.slice(parent.length)), { recursive: true, mode: 0o755 });
  return inMountNamespace(`mount -t overlay -o lowerdir=${folder}/layer:${parent} none ${parent}`);
}

function listen([program, ...args], count, children, log) {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  return new Promise((resolve, reject) => {
    let text = "";
    child.on("error", reject).on("exit", () => reject(new Error(`sshd ended: ${text}`)));
    child.stderr.setEncoding("utf8").on("data", (more) => {
      log.push(more);
      if (text.split("Server listening").length > count) return;
      text += more;
      if (text.split("Server listening").length > count) resolve();
    });
  });
}

async function end(child) {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  await new Promise((resolve) => child.once("exit", resolve).kill());
  child.stderr.destroy();
}

/**
 * Every host name leads to this server through `sshConfig`. A session's HOME is `home`, an empty folder.
 *
 * - `env`: variables for the remote session, such as PATH.
 * - `wrap`: a command prefix for sshd, such as `["unshare", "-m"]` or `inMountNamespace(…)`.
 * - `jump`: another of these servers to go through, which may have a `jump` of its own.
 * - `addresses`: listens on 127.0.0.1 to 127.0.0.N.
 * - `serverConfig`, `clientConfig`: lines that come first in each file, and so win.
 */
export async function launchSshd({
  env = {},
  wrap = [],
  jump,
  addresses = 1,
  serverConfig = "",
  clientConfig = "",
} = {}) {
  const sshd = findTool("sshd");
  if (sshd === undefined) throw new Unavailable("sshd", `apt-get install openssh-server, or ${howToGet("sshd")}`);
  if (spawnSync("ssh", ["-V"]).status !== 0) throw new Unavailable("ssh", "apt-get install openssh-client");

  const folder = realpathSync(mkdtempSync(join(tmpdir(), "kombustion-sshd-")));
  const [home, keyFile, knownHosts, authorizedKeys, sshConfig] = [
    "home",
    "key",
    "known_hosts",
    "authorized_keys",
    "ssh_config",
  ].map((name) => join(folder, name));
  const children = [];
  const log = [];
  const stop = async () => {
    await Promise.all(children.map(end));
    rmSync(folder, { recursive: true, force: true });
  };

  async function serve(port) {
    const variables = Object.entries({ HOME: home, ...env }).map(([name, value]) => JSON.stringify(`${name}=${value}`));
    const config = join(folder, "sshd_config");
    const lines = [
      serverConfig,
      `Port ${port}`,
      `HostKey ${folder}/host_key`,
      `AuthorizedKeysFile ${authorizedKeys}`,
      `SetEnv ${variables.join(" ")}`,
      "PidFile none",
      "StrictModes no",
      "PermitUserRC no",
      "PermitRootLogin yes",
      "PasswordAuthentication no",
      "KbdInteractiveAuthentication no",
      "Subsystem sftp internal-sftp",
    ];
    writeFileSync(config, `${lines.join("\n")}\n`);
    // Newer versions shut out an address after a few failed logins, which tests make on purpose.
    const lenient = spawnSync(sshd, ["-T", "-f", config], { encoding: "utf8" }).stdout.includes("persourcepenalties")
      ? ["-o", "PerSourcePenalties=no"]
      : [];
    const command = [
      ...withPrivilegeSeparation(sshd, config, folder),
      ...wrap,
      sshd,
      "-D",
      "-e",
      "-f",
      config,
      ...lenient,
    ];
    const all = Array.from({ length: addresses }, (_, index) => `-oListenAddress=127.0.0.${index + 1}`);
    while (all.length > 0) {
      const some = all.splice(0, ADDRESSES_EACH);
      await listen([...command, ...some], some.length, children, log);
    }
    return port;
  }

  try {
    // Other users log in too.
    chmodSync(folder, 0o755);
    mkdirSync(home);
    writeFileSync(authorizedKeys, makeKey(keyFile), { mode: 0o644 });
    const hostKey = makeKey(join(folder, "host_key"));
    // Another process may take the port first.
    const port = await serve(await freePort()).catch(async (error) => {
      if (!/Address already in use/.test(error.message)) throw error;
      return serve(await freePort());
    });

    const alias = `sshd-${port}`;
    writeFileSync(knownHosts, `${alias} ${hostKey}`);
    const settings = [
      `Port ${port}`,
      `HostKeyAlias ${alias}`,
      `UserKnownHostsFile ${knownHosts}`,
      `IdentityFile ${keyFile}`,
      `ProxyJump ${jump?.alias ?? "none"}`,
      "GlobalKnownHostsFile /dev/null",
      "IdentitiesOnly yes",
      "UpdateHostKeys no",
      // The default key exchange takes several times as long.
      "KexAlgorithms curve25519-sha256",
    ].join("\n  ");
    const asJumpHost = `${jump?.asJumpHost ?? ""}Host ${alias}\n  HostName 127.0.0.1\n  ${settings}\n`;
    const client = `${clientConfig}\n${jump?.asJumpHost ?? ""}Host * !127.*\n  HostName 127.0.0.1\nHost *\n  ${settings}\n`;
    writeFileSync(sshConfig, client);
    const user = userInfo().username;
    return {
      port,
      sshConfig,
      user,
      home,
      folder,
      keyFile,
      knownHosts,
      authorizedKeys,
      alias,
      asJumpHost,
      log: () => log.join(""),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
