import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { onHost } from "../support/playbooks.js";
import { requireProgram, requireRoot } from "../support/prerequisites.js";
import { project } from "../support/project.js";
import { busyBoxPath, firstOnPath, which } from "./connections/fixtures.js";
import { factsOf } from "./facts.fixtures.js";

/** A host with a name and a network of its own. It has two default routes, and its first address is not theirs. */
const SETUP = `
hostname web1
mount --bind hosts /etc/hosts
mount --bind /dev/null /etc/resolv.conf
mount -t sysfs sysfs /sys
ip link set lo up
ip link add back address 02:00:00:00:00:01 type veth peer name front address 02:00:00:00:00:02
for link in back front; do ip link set $link addrgenmode none mtu 1400; ip link set $link up; done
ip addr add 198.51.100.5/25 dev back
ip addr add 192.0.2.7/24 dev front
ip addr add 192.0.2.8/24 dev front
ip addr add 2001:db8::7/64 dev front nodad
ip route add default via 198.51.100.1 metric 200
ip route add default via 192.0.2.1 metric 100
ip -6 route add default via 2001:db8::1`;

function isolated(context) {
  requireRoot(context);
  requireProgram(context, "ip", "iproute2");
  const made = project({ setup: SETUP, hosts: "127.0.0.1 localhost\n192.0.2.7 web1.example.com web1\n" });
  const inside = (command) =>
    `cd ${made.directory}; PATH=${process.env.PATH} exec unshare -mnu sh -ec '. ./setup; ${command}'`;
  const hide =
    "for ip in /usr/sbin/ip /usr/bin/ip /sbin/ip /bin/ip; do [ ! -e $ip ] || mount --bind /dev/null $ip; done;";
  const factsWith = (path, hidesIp) =>
    factsOf(made, { PATH: firstOnPath({ sh: [inside(`${hidesIp ? hide : ""} PATH=${path} exec sh`)] }) });
  return { inside, factsWith };
}

test.for(["iproute2", "no ip", "BusyBox", "BusyBox with no ip or hostname"])(
  "addresses and names: %s",
  async (kind, context) => {
    const { factsWith } = isolated(context);
    const omitted = kind.includes("no ip") ? ["ip", "hostname"] : [];
    const path = kind.startsWith("BusyBox") ? busyBoxPath(context, omitted) : process.env.PATH;
    const getent = firstOnPath({ getent: [`exec ${which("getent")} "$@"`] }).split(":")[0];
    const facts = await factsWith(`${path}:${getent}`, omitted.length > 0);
    expect(facts.jet_all_ipv4_addresses.toSorted()).toEqual(["192.0.2.7", "192.0.2.8", "198.51.100.5"]);
    const link = { interface: "front", macaddress: "02:00:00:00:00:02", mtu: 1400 };
    expect(facts).toMatchObject({
      jet_hostname: "web1",
      jet_domain: "example.com",
      jet_fqdn: "web1.example.com",
      jet_all_ipv6_addresses: ["2001:db8::7"],
      jet_default_ipv4: { address: "192.0.2.7", gateway: "192.0.2.1", netmask: "255.255.255.0", prefix: 24, ...link },
      jet_default_ipv6: { address: "2001:db8::7", gateway: "2001:db8::1", prefix: 64, ...link },
      jet_memtotal_mb: expect.any(Number),
      jet_processor_vcpus: expect.any(Number),
      networking: { interfaces: { back: { ip: "198.51.100.5", netmask: "255.255.255.128" } } },
    });
  },
);

test("each fact in Puppet's shape is what facter says", async (context) => {
  requireProgram(context, "facter", "facter");
  const { inside, factsWith } = isolated(context);
  const { networking, memory, processors, os, kernel, kernelrelease } = await factsWith(process.env.PATH);
  const ours = { networking, memory, processors, os, kernel, kernelrelease };
  const theirs = execFileSync("sh", ["-c", inside(`facter --json ${Object.keys(ours).join(" ")}`)], { stdio: "pipe" });
  memory.system.available_bytes = expect.any(Number);
  expect(Object.keys(networking.interfaces)).toEqual(expect.arrayContaining(["lo", "back", "front"]));
  expect(JSON.parse(theirs)).toMatchObject(ours);
});

test("facts are gathered over SSH", async (context) => {
  const { run } = await onHost(context, "ssh");
  const { echoed } = await run("plan", '- !facts\n- !echo {msg: "{{ jet_kernel }} {{ gt jet_memtotal_mb 0 }}"}');
  expect(echoed).toEqual([`${execFileSync("uname", ["-r"]).toString().trim()} true`]);
});
