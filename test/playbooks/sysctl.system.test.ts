import { expect, test } from "vitest";
import { failure, IGNORE_ERRORS, task } from "../support/alternate-root.js";
import { requireProgram } from "../support/prerequisites.js";
import { namespacedHost } from "./namespaced-host.fixtures.js";

// Only parameters under net are set, as those alone belong to the test's network namespace.
const FILE = "/etc/sysctl.d/99-kombustion.conf";
const TTL = "net.ipv4.ip_default_ttl";
const RANGE = "net.ipv4.ip_local_port_range";
const sysctl = (key, value, keys = {}) => task("sysctl", { key, value, ...keys });

async function kernel(context) {
  const host = await namespacedHost(context);
  const live = (key) => host.inside(`cat /proc/sys/${key.replaceAll(".", "/")}`);
  const snapshot = () => [live(TTL), live(RANGE), host.inside("grep -rs '' /etc/sysctl.d /etc/sysctl.conf || true")];
  return { ...host, live, snapshot, converge: (tasks) => host.converge(tasks, { snapshot }) };
}

test("parameters are set now and for the next boot, each with an exact plan, and are removed", async (context) => {
  const { converge, inside, live } = await kernel(context);
  const tasks = `- !sysctl { name: ${TTL}, value: 70 }
- !sysctl { name: "{{ item.key }}", value: "{{ item.value }}", with: { items: [{ key: net.ipv4.ip_no_pmtu_disc, value: true }] } }
- !sysctl { name: Widen the range, key: ${RANGE}, value: "2000   60000" }`;
  const { diff } = await converge(tasks);
  expect(diff).toBe(`key: ${RANGE}\nrunning kernel: 32768 60999 -> 2000   60000\n${FILE}: (none) -> 2000   60000`);
  expect([live(TTL), live(RANGE)]).toEqual(["70", "2000\t60000"]);
  expect(inside(`cat ${FILE}`)).toBe(`${TTL} = 70\nnet.ipv4.ip_no_pmtu_disc = 1\n${RANGE} = 2000   60000`);

  inside("echo 64 >/proc/sys/net/ipv4/ip_default_ttl");
  expect(await converge(sysctl(TTL, 70))).toMatchObject({ fields: ["value"] });
  expect(await converge(sysctl(TTL, 71, { sysctl_set: false }))).toMatchObject({ fields: ["file"] });
  expect(await converge(task("sysctl", { key: TTL, remove: true }))).toMatchObject({ status: "removed" });
  expect([live(TTL), inside(`cat ${FILE}`).includes(TTL)]).toEqual(["70", false]);
});

test("other lines stay and are not applied, and a link to the file stays", async (context) => {
  const { converge, inside, live } = await kernel(context);
  const others = `# caf\xe9\r\n${RANGE}=3000 4000\nno.such = 1\n`;
  inside(`mkdir /etc/sysctl.d; ln -s ../sysctl.conf /etc/sysctl.d/99-sysctl.conf
    printf '# caf\\351\\r\\n${RANGE}=3000 4000\\nno.such = 1\\n${TTL}=1\\n -net/ipv4/ip_default_ttl = 2' >/etc/sysctl.conf`);
  await converge(sysctl(TTL, 80, { sysctl_file: "/etc/sysctl.d/99-sysctl.conf", reload: true }));
  expect(inside("test -h /etc/sysctl.d/99-sysctl.conf; cat /etc/sysctl.conf")).toBe(`${others}-${TTL} = 80`);
  expect([live(TTL), live(RANGE)]).toEqual(["80", "32768\t60999"]);
});

test("an unknown key or a refused value changes nothing", async (context) => {
  const { run, snapshot, converge, inside } = await kernel(context);
  await converge(sysctl(TTL, 70));
  const before = snapshot();
  const tasks = [
    ["net.ipv4.no_such", 1],
    [TTL, 999],
    [TTL, "71 72"],
    ["net.ipv4.tcp_rmem", "8192 x y"],
    [TTL, 72, { sysctl_file: "/etc/no/such.conf" }],
    ["net.ipv4.route.flush", 1],
  ].map(([key, value, keys]) => sysctl(key, value, { ...keys, ...IGNORE_ERRORS }));
  const rmem = inside("cat /proc/sys/net/ipv4/tcp_rmem");
  expect((await run("apply", tasks.join(""))).results).toMatchObject(
    ["no such parameter", "refused", "the kernel", "the kernel", "does not exist", "an action"].map(failure),
  );
  expect([snapshot(), inside("cat /proc/sys/net/ipv4/tcp_rmem")]).toEqual([before, rmem]);
  for (const key of ["Enable forwarding", "net/../../etc/passwd", "net.ipv4.conf.*.rp_filter"])
    expect((await run("plan", task("sysctl", { name: key, value: 1 }))).stderr).toContain("not the name of a kernel");
  await converge(sysctl("net.later.key", 1, { ignoreerrors: true }));
  expect(inside(`cat ${FILE}`)).toContain("net.later.key = 1");
});

test("a file that would win at boot is refused, unless it agrees, is hidden or loses its line", async (context) => {
  const { plan, converge, inside } = await kernel(context);
  inside(
    `mkdir /etc/sysctl.d /run/sysctl.d; echo '${TTL} = 9' | tee /etc/sysctl.d/10-early.conf /run/sysctl.d/zz.conf`,
  );
  expect(await plan(sysctl(TTL, 70))).toMatchObject(failure("another value at boot.\n/run/sysctl.d/zz.conf"));
  expect(await plan(sysctl(TTL, 9))).toMatchObject({ status: "modified" });
  inside(`ln -s /dev/null /etc/sysctl.d/zz.conf; echo '${TTL} = 8' >/etc/sysctl.conf`);
  expect(await plan(sysctl(TTL, 70))).toMatchObject(failure("/etc/sysctl.conf"));
  await converge(task("sysctl", { key: TTL, remove: true, sysctl_file: "/etc/sysctl.conf" }) + sysctl(TTL, 70));
  expect((await plan(sysctl(TTL, 70, { sysctl_file: "/etc/sysctl.d/mine" }))).message).toContain("read at boot");
});

test("an interface's name may have dots, and systemd reads the line", async (context) => {
  requireProgram(context, "ip", "iproute2");
  requireProgram(context, "systemctl", "systemd");
  const { converge, plan, inside } = await kernel(context);
  const path = "/proc/sys/net/ipv4/conf/eth0.100/arp_ignore";
  inside("ip link set lo name eth0.100");
  await converge(sysctl("net.ipv4.conf.eth0.100.arp_ignore", 2));
  for (const key of ["net.ipv4.conf.eth0/100.arp_ignore", "net/ipv4/conf/eth0.100/arp_ignore"])
    expect(await plan(sysctl(key, 2))).toMatchObject({ status: "matched" });
  expect(inside(`echo 0 >${path}; /lib/systemd/systemd-sysctl --prefix=/net/ipv4/conf ${FILE}; cat ${path}`)).toBe("2");
});

test("a value that only root may read is kept out of the plan and of a public file", async (context) => {
  const { converge, plan, inside } = await kernel(context);
  const secret = (keys) => sysctl("net.ipv4.tcp_fastopen_key", "0badc0de-00000001-00000002-00000003", keys);
  await converge(sysctl(TTL, 70));
  expect(await plan(secret())).toMatchObject(failure("anyone on the host may read"));
  const { diff } = await converge(secret({ sysctl_file: "/etc/sysctl.d/key.conf" }));
  expect([diff.includes("0badc0de"), inside("stat -c %a /etc/sysctl.d/key.conf")]).toEqual([false, "600"]);
});
