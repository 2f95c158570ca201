import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findTool } from "../scripts/fetch-tools.mjs";
import { launchSshd, Unavailable } from "../test/support/loopback-sshd.mjs";
import { BIN, execute } from "./measure.mjs";

const WORKLOAD = fileURLToPath(new URL("../../shared/bench/playbook-workload.mjs", import.meta.url));
const MOST_HOSTS = 200;
// One run of these takes from ten seconds to minutes.
const FEW_ROUNDS = 3;

const contents = (folder) =>
  readdirSync(folder, { recursive: true })
    .sort()
    .map((name) => {
      const found = statSync(join(folder, name));
      return [name, found.mode, found.isFile() && readFileSync(join(folder, name), "utf8")];
    });

function skipped(reason) {
  console.error(`The playbook benchmarks are skipped: ${reason}.`);
  return {};
}

export async function prepare(scratch, cleanUps) {
  const ansible = findTool("ansible-playbook");
  if (!existsSync(WORKLOAD)) return skipped("they need ../shared/bench/playbook-workload.mjs");
  if (ansible === undefined) return skipped("apt-get install ansible-core");
  const server = await launchSshd({ addresses: MOST_HOSTS }).catch((error) => {
    if (!(error instanceof Unavailable)) throw error;
    return error;
  });
  if (server instanceof Unavailable) return skipped(server.remedy);
  cleanUps.push(server.stop);

  /** With no `hosts`, it is local. The first run of each side makes the files, and the timed ones find them made. */
  async function sides(hosts) {
    const cwd = join(scratch, `hosts-${hosts ?? "local"}`);
    const env = { HOME: scratch, LC_ALL: "C.UTF-8" };
    await execute([process.execPath, WORKLOAD, cwd, String(hosts ?? 1), String(server.port)], { cwd: scratch, env });
    const rootOf = (side) => JSON.stringify({ root: join(cwd, side) });
    const remote =
      hosts === undefined ? ["-i", "localhost"] : ["-i", "jet/inventory", "--ssh-config", server.sshConfig];
    const ours = {
      cwd,
      env,
      command: [process.execPath, BIN, "apply", "jet/play.yml", "--extra-vars", rootOf("ours"), ...remote],
    };
    const theirs = {
      cwd: join(cwd, "ansible"),
      env: { ...env, ANSIBLE_SSH_COMMON_ARGS: `-F ${server.sshConfig}`, ANSIBLE_REMOTE_TMP: join(cwd, "tmp") },
      command: [ansible, "-i", hosts === undefined ? "local.ini" : "ssh.ini", "play.yml", "-e", rootOf("theirs")],
    };
    const converged = (pattern) => (stdout) => assert.equal(stdout.match(pattern)?.length, hosts ?? 1);
    return {
      ours: { ...ours, setUp: () => execute(ours.command, ours), check: converged(/ 5 executed, 35 matched$/gm) },
      theirs: {
        ...theirs,
        rounds: FEW_ROUNDS,
        async setUp() {
          for (const side of [ours, theirs]) await execute(side.command, side);
          assert.deepEqual(contents(join(cwd, "ours")), contents(join(cwd, "theirs")));
        },
        check: converged(/ok=40 +changed=5 +unreachable=0 +failed=0/g),
      },
    };
  }

  const cases = {};
  for (const [label, hosts, faster] of [
    ["local", undefined, 60],
    ["1 host", 1, 20],
    ["10 hosts", 10, 20],
  ]) {
    const { ours, theirs } = await sides(hosts);
    const peer = `playbook, ${label}, ansible-playbook`;
    cases[peer] = theirs;
    cases[`playbook, ${label}, apply`] = {
      ...ours,
      target: { faster, than: peer, ratio: hosts === undefined ? 10 : undefined },
    };
  }
  cases[`playbook, ${MOST_HOSTS} hosts, apply`] = {
    ...(await sides(MOST_HOSTS)).ours,
    rounds: 1,
    target: { megabytes: 500 },
  };
  return cases;
}
