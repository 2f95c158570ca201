import type { Asking } from "../../../../plugin-api/asks.js";
import { host } from "../../asks.js";
import { CallError } from "../../contract.js";

/** The text of each part of the probe's output. It is empty for a part that the host does not have. */
export type Parts = (name: string) => string;

// A resolver waits five seconds before it tries its second name server.
const DNS_SECONDS = 6;

// A host may have neither file, but one that is there must be read. All that follows is optional.
const OS_RELEASE = `
for file in /etc/os-release /usr/lib/os-release; do
  if [ -e "$file" ]; then cat "$file" || exit; break; fi
done`;

// Not every host has the timeout program, so a watcher ends a query that DNS does not answer.
const NAMES = `
exec 2>/dev/null
part() { printf '\\n@@%s\\n' "$1"; }
has() { command -v "$1" >/dev/null; }
name=$(uname -n)
part name; printf '%s\\n' "$name"
part kernel; uname -r
case $name in *.*) ;; *)
  part canonical
  if has hostname; then hostname -f & else getent ahosts "$name" & fi
  query=$!
  { trap 'kill $!; exit' TERM; sleep ${DNS_SECONDS} & wait $!; kill -9 $query; } >/dev/null &
  watcher=$!
  wait $query
  kill $watcher
  part resolver; cat /etc/resolv.conf
esac`;

const LINUX = `
part debian; cat /etc/debian_version
part memory; cat /proc/meminfo
part processors; grep -E '^(processor|physical id|core id)' /proc/cpuinfo
part ip
if ip addr show; then
  part routes4; ip -o -4 route show default
  part routes6; ip -o -6 route show default
else
  part fib; grep -B1 '/32 host LOCAL' /proc/net/fib_trie
  part if_inet6; cat /proc/net/if_inet6
  part proc4; head -n 1000 /proc/net/route
  part proc6; grep '^0\\{32\\} 00 ' /proc/net/ipv6_route
  part links; grep . /sys/class/net/*/address /sys/class/net/*/mtu
fi`;

const BSD = `
part sysctl; sysctl hw.memsize hw.logicalcpu hw.physicalcpu hw.packages hw.physmem hw.ncpu
part ifconfig; ifconfig -a
part get4; route -n get -inet default
part get6; route -n get -inet6 default`;

/** Reads all that the facts are made from, in one round trip. */
export function* probe(kernel: string): Asking<Parts> {
  const script = `${OS_RELEASE}${NAMES}${kernel === "Linux" ? LINUX : BSD}\nexit 0`;
  const result = yield* host.probe(["sh", "-c", script]);
  if (result.rc !== 0) throw new CallError("cannot read os-release", { detail: result.err.trim() || undefined });
  const pieces = `\n@@release\n${result.out}`.split(/\n@@(\w+)\n/);
  const parts = new Map(pieces.flatMap((name, at) => (at % 2 === 1 ? [[name, pieces[at + 1] ?? ""] as const] : [])));
  return (name) => parts.get(name)?.trim() ?? "";
}
