import { isIP } from "node:net";
import { type Binding, type DefaultRoute, ipv4Network, type NetworkInterface, readNetwork } from "./interfaces.js";
import type { Parts } from "./probe.js";

type Version = 4 | 6;

const isLoopback = ({ address }: Binding): boolean => address === "::1" || address.startsWith("127.");
const isLinkLocal = ({ address }: Binding): boolean => /^(fe[89ab].:|169\.254\.)/.test(address);

/** The interface's addresses of one version, with the best one to reach the host by first. */
function bindingsOf({ bindings }: NetworkInterface, version: Version): Binding[] {
  const rank = (one: Binding): number => (isLinkLocal(one) ? 2 : one.isFleeting ? 1 : 0);
  return bindings.filter(({ address }) => isIP(address) === version).sort((left, right) => rank(left) - rank(right));
}

const subnetOf = ({ address, prefix }: Binding) =>
  isIP(address) === 4 ? { netmask: ipv4Network("255.255.255.255", prefix), network: ipv4Network(address, prefix) } : {};

/** The address that traffic on the default route comes from. */
function defaultOf(interfaces: readonly NetworkInterface[], route: DefaultRoute | undefined, version: Version) {
  if (route === undefined) return undefined;
  const { device, gateway, source } = route;
  const link = interfaces.find(({ name }) => name === device);
  const all = interfaces.flatMap((one) => bindingsOf(one, version)).filter((one) => !isLoopback(one));
  const own = link === undefined ? [] : bindingsOf(link, version);
  const isBesideGateway = ({ address, prefix }: Binding): boolean =>
    version === 4 && gateway !== undefined && ipv4Network(address, prefix) === ipv4Network(gateway, prefix);
  const binding =
    all.find(({ address }) => address === source) ??
    own.find(isBesideGateway) ??
    own[0] ??
    interfaces.filter(({ name }) => name === "").flatMap((one) => bindingsOf(one, version))[0] ??
    all.find((one) => !isLinkLocal(one));
  if (binding === undefined) return undefined;
  const { address, prefix } = binding;
  return { address, prefix, ...subnetOf(binding), gateway, interface: device, macaddress: link?.mac, mtu: link?.mtu };
}

/** As facter does, takes the domain from the host's own name, or else from the resolver, or else from its settings. */
function namesOf(parts: Parts): { hostname: string; domain: string; fqdn: string } {
  const [hostname = "", ...rest] = parts("name").split(".");
  const canonical = (parts("canonical").split("\n")[0] as string)
    .split(/\s+/)
    .find((word) => word.includes(".") && !isIP(word) && !/^localhost\d?\./.test(word));
  const setting = (key: string) => new RegExp(`^${key}\\s+([\\w-][\\w.-]*)`, "m").exec(parts("resolver"))?.[1];
  const suffix = rest.join(".") || (setting("domain") ?? setting("search"));
  const fqdn = (canonical ?? (suffix ? `${hostname}.${suffix}` : hostname)).replace(/\.$/, "");
  return { hostname, domain: fqdn.split(".").slice(1).join("."), fqdn };
}

export function networkFacts(parts: Parts) {
  const { hostname, domain, fqdn } = namesOf(parts);
  const { interfaces, route4, route6 } = readNetwork(parts);
  const [ipv4, ipv6] = [defaultOf(interfaces, route4, 4), defaultOf(interfaces, route6, 6)];
  const addresses = (version: Version): string[] => {
    const bindings = interfaces.flatMap((one) => bindingsOf(one, version)).filter((one) => !isLoopback(one));
    return [...new Set(bindings.map(({ address }) => address))];
  };
  const named = interfaces.filter(({ name }) => name !== "");
  // With no default route, facter takes the first interface that has an address of use.
  const primary =
    named.find(({ name }) => name === (ipv4 ?? ipv6)?.interface) ??
    named.find(({ bindings }) => bindings.some((one) => !isLoopback(one) && !isLinkLocal(one)));
  const {
    bindings: _,
    bindings6: __,
    ...ofPrimary
  } = primary === undefined ? describe(NO_INTERFACE) : describe(primary);
  return {
    jet_hostname: hostname,
    jet_domain: domain,
    jet_fqdn: fqdn,
    jet_default_ipv4: ipv4 ?? {},
    jet_default_ipv6: ipv6 ?? {},
    jet_all_ipv4_addresses: addresses(4),
    jet_all_ipv6_addresses: addresses(6),
    networking: {
      hostname,
      domain,
      fqdn,
      primary: primary?.name,
      ...ofPrimary,
      ...(ipv4 && { ip: ipv4.address, ...subnetOf(ipv4) }),
      ...(ipv6 && { ip6: ipv6.address }),
      interfaces: Object.fromEntries(named.map((one) => [one.name, describe(one)])),
    },
  };
}

const NO_INTERFACE: NetworkInterface = { name: "", mac: undefined, mtu: undefined, bindings: [] };

/** An interface in facter's shape. */
function describe(link: NetworkInterface) {
  const [bindings, bindings6] = ([4, 6] as const).map((version) => {
    const found = bindingsOf(link, version).map((one) => ({ address: one.address, ...subnetOf(one) }));
    return found.length === 0 ? undefined : found;
  });
  const { address: ip, ...subnet } = bindings?.[0] ?? {};
  return { ip, ...subnet, ip6: bindings6?.[0]?.address, mac: link.mac, mtu: link.mtu, bindings, bindings6 };
}
