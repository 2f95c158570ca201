import type { Exposure } from "../exposure.js";
import type { Resources } from "../review.js";
import { isWritten, shown, texts } from "../text.js";
import { branches, type Fields } from "../values.js";

type Span = readonly [first: number, last: number];

/** What may be open to everyone. */
export interface Allowance {
  readonly ports: readonly Span[];
  readonly icmp: boolean;
}

/** What a rule lets through. It is `closed` if the allowance covers it. */
export interface Traffic {
  readonly text: string;
  readonly exposure: Exposure;
  readonly remedy?: string;
}

const LAST_PORT = 65_535;
const WITH_PORTS = /^(tcp|udp|6|17)$/i;
const ICMP = /^(icmp|icmpv6|1|58)$/i;

export function readPorts(written: readonly (number | string)[]): Span[] {
  const spans = written.map((one): Span => {
    const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(String(one)) ?? [];
    if (Number(first) <= Number(last) && Number(last) <= LAST_PORT) return [Number(first), Number(last)];
    throw new Error(`AllowedPorts has ${one}. Write a port up to ${LAST_PORT}, or a range such as 8000-8100.`);
  });
  return spans.sort((left, right) => left[0] - right[0]);
}

export function trafficOf(rule: Fields, allowance: Allowance, resources: Resources): Traffic[] {
  const valuesOf = (name: string, unset: number): string[] =>
    branches(rule[name]).flatMap((value) => texts(value ?? unset, resources));
  return valuesOf("IpProtocol", -1).flatMap((protocol): Traffic[] => {
    if (ICMP.test(protocol))
      return [{ text: "ICMP", exposure: allowance.icmp ? "closed" : "open", remedy: "set AllowIcmp" }];
    // EC2 ignores the ports of any other protocol.
    if (isWritten(protocol) && !WITH_PORTS.test(protocol))
      return [{ text: /^(-1|all)$/i.test(protocol) ? "all traffic" : `protocol ${protocol}`, exposure: "open" }];
    return valuesOf("FromPort", 0).flatMap((from) =>
      valuesOf("ToPort", LAST_PORT).map((to) => ({
        text: shown(from === to ? `port ${from}` : `ports ${from}-${to}`),
        exposure: exposureOf(protocol, from, to, allowance),
        remedy: "add to AllowedPorts",
      })),
    );
  });
}

function exposureOf(protocol: string, from: string, to: string, { ports, icmp }: Allowance): Exposure {
  if (!isWritten(protocol) && icmp) return "unknown";
  if (!isWritten(from + to)) return ports.length > 0 ? "unknown" : "open";
  if (!covers(ports, Number(from), Number(to))) return "open";
  return isWritten(protocol) ? "closed" : "unknown";
}

/** The spans are sorted, so several that touch can cover one range. */
function covers(spans: readonly Span[], from: number, to: number): boolean {
  const uncovered = spans.reduce((next, [first, last]) => (first <= next && next <= last ? last + 1 : next), from);
  return from <= to && uncovered > to;
}
