import { expect, test } from "vitest";
import { osFacts } from "../../src/playbooks/modules/control/facts/os.js";
import { binFirst, wrap } from "../support/alternate-root.js";
import { play, runEvents } from "../support/playbooks.js";
import { project } from "../support/project.js";
import { factsOf } from "./facts.fixtures.js";
import { echoLookup, levels } from "./lookups.cases.js";

const printing = (text) => `cat <<'END'\n${text}\nEND`;
const named = (name) => `if [ "$1" = -n ]; then echo ${name}; else exec "$real" "$@"; fi`;

function scripted(scripts, files = {}) {
  const made = project(files);
  wrap(made, scripts);
  return made;
}

test("macOS is read from ifconfig, route and sysctl", async () => {
  const made = scripted({
    uname: "case $1 in -n) echo mini.local ;; -r) echo 23.4.0 ;; *) echo Darwin arm64 ;; esac",
    sysctl: `${printing("hw.memsize: 17179869184\nhw.logicalcpu: 8\nhw.physicalcpu: 4\nhw.packages: 1\nhw.physmem: 2147483648")}`,
    route: `[ "$3" = -inet ] || exit 1\n${printing("   route to: default\n    gateway: 192.0.2.1\n  interface: en0")}`,
    ifconfig: printing(`lo0: flags=8049<UP,LOOPBACK,RUNNING,MULTICAST> mtu 16384
\tinet 127.0.0.1 netmask 0xff000000
\tinet6 ::1 prefixlen 128
gif0: flags=8010<POINTOPOINT,MULTICAST> mtu 1280
en0: flags=8863<UP,BROADCAST,SMART,RUNNING,SIMPLEX,MULTICAST> mtu 1500
\tether 02:00:00:00:00:07
\tinet6 fe80::7%en0 prefixlen 64 secured scopeid 0x4
\tinet 192.0.2.7 netmask 0xffffff80 broadcast 192.0.2.127`),
  });
  expect(await factsOf(made, binFirst(made))).toMatchObject({
    jet_os_type: "MacOS",
    jet_fqdn: "mini.local",
    jet_hostname: "mini",
    jet_memtotal_mb: 16384,
    jet_processor_count: 1,
    jet_processor_cores: 4,
    jet_processor_vcpus: 8,
    jet_all_ipv4_addresses: ["192.0.2.7"],
    jet_all_ipv6_addresses: ["fe80::7"],
    jet_default_ipv4: { address: "192.0.2.7", gateway: "192.0.2.1", netmask: "255.255.255.128", prefix: 25, mtu: 1500 },
    networking: { primary: "en0", mac: "02:00:00:00:00:07", domain: "local" },
    os: { family: "Darwin", release: { major: "23" } },
  });
});

test("a resolver that never answers does not hold up the facts", async () => {
  // The watcher's wait ends at once, and the query would never end.
  const made = scripted({ uname: named("web1"), hostname: "exec tail -f /dev/null", sleep: "exit 0" });
  expect(await factsOf(made, binFirst(made))).toMatchObject({
    jet_hostname: "web1",
    jet_fqdn: expect.stringMatching(/^web1/),
  });
});

test("Puppet's shapes are gathered for a lookup, and replace no variable", async () => {
  const made = scripted(
    { uname: named("web1"), hostname: "echo web1.example.com" },
    {
      "hiera.yaml": levels("%{facts.networking.fqdn}.yaml"),
      "data/web1.example.com.yaml": "v: '%{::domain} %{memory}'",
      "site.yml": play(
        `${echoLookup("v")}- !facts\n- !echo {msg: "{{ memory }} {{ jet_domain }}"}`,
        "defaults: {memory: 2G}",
      ),
    },
  );
  const { echoed, stderr } = await runEvents(made, "plan site.yml", { env: binFirst(made) });
  expect(echoed, stderr).toEqual(["example.com 2G", "2G example.com"]);
});

test("the check of names knows the variables of !facts", async () => {
  const validate = (tasks) => project({ "site.yml": play(tasks) }).run("validate site.yml");
  const use = '- !echo {msg: "{{ jet_default_ipv4.address }}"}';
  expect(await validate(`- !facts\n${use}`)).toMatchObject({ code: 0 });
  expect(await validate(use)).toMatchObject({ code: 1, stderr: expect.stringContaining("Put a !facts task before") });
  expect(await validate('- !facts\n- !echo {msg: "{{ networking.ip }}"}')).toMatchObject({ code: 1 });
});

test.for([
  ['ID=ubuntu\nID_LIKE=debian\nVERSION_ID="22.04"', "Ubuntu", "Debian", "22.04"],
  ['ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.3"', "Rocky", "RedHat", "9"],
  ['ID="sles"\nID_LIKE="suse"\nVERSION_ID="15.5"', "SLES", "Suse", "15"],
  ["ID=alpine\nVERSION_ID=3.19.1", "Alpine", "Alpine", "3"],
])("os-release gives facter's names: %#", ([release, name, family, major]) => {
  const { os } = osFacts((part) => (part === "release" ? release : ""), "Linux", "x86_64");
  expect(os).toMatchObject({ name, family, release: { major } });
});
